"""Finished work survives signals, damaged caches, lost workers and resumed comparisons."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import Executor, Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

import dimod
import numpy as np
import pytest

import qubo_place as qp
from qubo_place.cli import main
from tests.fakes import Coin

ROOT = Path(__file__).parents[2]
POINTS = str(ROOT / "examples" / "points.csv")
SOLVE = ["solve", POINTS, "-k", "4", "--seed", "0"]
ONES = dimod.BQM({"a": -1, "b": -1}, {}, 0, "BINARY")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | variables
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


def test_ctrl_c_before_any_solution_keeps_an_earlier_result():
    Path("result.json").write_text("earlier")
    sampler = f"tests.fakes:Signaller(ending={signal.SIGINT}, at=1)"
    assert main([*SOLVE, "--sampler", sampler, "--out", "result.json"]) == 130
    assert Path("result.json").read_text() == "earlier"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_queues_signal_writes_the_best_so_far(ending):
    sampler = f"tests.fakes:Signaller(ending={ending}, at=3)"
    assert python("-m", "qubo_place", *SOLVE, "--sampler", sampler, "--out", "result.json").returncode == 130
    result = json.loads(Path("result.json").read_text())
    assert (result["interrupted"], len(result["history"]), result["cost"] > 5.36) == (True, 2, True)


def test_a_fraction_for_a_count_is_one_line(capsys):
    assert main([*SOLVE, "--option", "num_sweeps=1e3"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "num_sweeps" in line


@pytest.mark.parametrize("name", ["samplers.py", "penalties.py"])
def test_a_file_that_hides_our_package_is_named(name):
    Path(name).write_text("")
    ended = python("-m", "qubo_place", *SOLVE)
    assert (ended.returncode, len(ended.stderr.splitlines()), name in ended.stderr) == (2, 1, True)


class TestTheKernelCache:
    @pytest.fixture(autouse=True)
    def kernel_with_a_helper(self, in_scratch_folder):
        self.write_helper(1)
        Path("outer.py").write_text(
            "from helper import step\nfrom samplers.compiler import kernel\n"
            "@kernel\ndef run():\n    return step()\nprint(run(), len(run.stats.cache_hits))\n"
        )
        assert self.run() == "1 0"

    def write_helper(self, value):
        Path("helper.py").write_text(
            f"from samplers.compiler import inline\n@inline\ndef step():\n    return {value}\n"
        )

    def run(self):
        return python("-c", "import outer", NUMBA_CACHE_DIR="cache").stdout.strip()

    def test_is_used_until_an_inlined_helper_changes(self):
        assert self.run() == "1 1"
        self.write_helper(2)
        assert self.run() == "2 0"

    @pytest.mark.parametrize(("suffix", "length"), [("nbi", 0), ("nbc", 40)])
    def test_is_made_again_when_it_is_cut_short(self, suffix, length):
        (file,) = Path("cache").rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:length])
        assert [self.run(), self.run()] == ["1 0", "1 1"]

    def test_is_done_without_when_it_cannot_be_written(self):
        (file,) = Path("cache").rglob("*.nbi")
        file.unlink()
        file.mkdir()
        assert self.run() == "1 0"


class Configured(Coin):
    def __init__(self, **options):
        super().__init__()
        self.options = options


def constant_weights(model, _start, weight):
    while True:
        yield qp.Multipliers(dict.fromkeys(model.families, weight))


@pytest.mark.parametrize(
    "settings",
    [
        lambda value: {"samplers": Configured(depth=value)},
        lambda value: {"search": partial(constant_weights, weight=value)},
    ],
)
def test_another_configurations_runs_are_never_resumed(settings):
    def compare(value):
        return qp.compare(ONES, **settings(value), seeds=1, rounds=1, workers=1, runs="runs.jsonl")

    assert (compare(1).resumed, compare(1).resumed) == (0, 2)
    with pytest.raises(qp.InputError, match="cannot be mixed"):
        compare(2)


def test_compare_passes_sweeps_to_a_method_that_takes_them():
    cities = qp.TSP.from_points(np.random.default_rng(0).random((200, 2)))
    run = qp.compare(cities, methods="anneal", seeds=1, num_sweeps=2, workers=1).to_dict()["runs"][0]
    assert (
        run["cost"]
        == qp.solve(cities, "anneal", seed=0, num_sweeps=2).cost
        != qp.solve(cities, "anneal", seed=0).cost
    )


def test_a_lost_worker_is_a_failed_row_that_is_run_again_later():
    class Broken(Executor):
        def submit(self, *_):
            future = Future()
            future.set_exception(BrokenProcessPool("killed"))
            return future

    compare = partial(qp.compare, ONES, seeds=1, rounds=1, runs="runs.jsonl")
    assert "worker was lost" in compare(workers=Broken()).rows()[0]["error"]
    assert compare(workers=1).rows()[0]["failed"] == 0


def test_one_off_work_is_no_hang():
    sampler = Coin(fault="prepare", pause=0)
    assert qp.compare(ONES, sampler, seeds=2, rounds=1, workers=1, timeout=0.5).rows()[0]["failed"] == 0


def test_a_maximised_export_comes_back():
    cqm, (a, b) = dimod.CQM(), dimod.Binaries("ab")
    cqm.set_objective(3 * a + 2 * b)
    cqm.add_constraint(a + b <= 1)
    qp.export(cqm, "model.coo", maximize=True, seed=0, rounds=10)
    assert qp.decode(cqm, [[0, 0], [1, 0], [0, 1], [1, 1]], "model.coo").cost == 3


def long_row():
    model = qp.Model()
    model.constrain(room=np.arange(5000) @ model.binary("x", 5000) <= 10**6)
    return model


def many_rows():
    cqm = dimod.CQM()
    cqm.add_variables("BINARY", 2)
    for _ in range(30_000):
        cqm.add_constraint_from_iterable([(0, 1), (1, 1)], ">=", 1)
    return cqm


def points(count):
    return np.random.default_rng(0).random((count, 2))


@pytest.mark.parametrize(
    ("build", "method"),
    [
        (lambda: qp.KMedian.from_points(points(1400), 10), "milp"),
        (lambda: qp.TSP.from_points(points(10**6)), "anneal"),
        (long_row, "qubo"),
        (many_rows, "qubo"),
    ],
)
def test_a_limit_too_short_for_a_first_answer_is_refused_with_the_time_needed(build, method):
    with pytest.raises(qp.InputError, match=r"takes about [\d.]+ s, and the time limit is 1 s"):
        qp.solve(build(), method, time_limit=1)


def test_a_size_limit_is_named_before_the_time():
    with pytest.raises(qp.InputError, match="200 cities at most"):
        qp.solve(qp.TSP.from_points(points(500)), "qubo", time_limit=1)
