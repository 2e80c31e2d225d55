import csv
import json
import math
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import dimod
import numpy as np
import pytest
from distributed import LocalCluster
from scipy import stats

import qubo_place as qp
from qubo_place.cli import main
from qubo_place.commands.comparing.entries import Contest, Entry
from qubo_place.commands.comparing.figures import Reference, success_interval, summarise
from qubo_place.methods.qubo import QuboSearch
from qubo_place.problems.model.posing import as_problem
from qubo_place.workers import sandbox
from tests.fakes import Coin
from tests.oracles import k_median_optimum
from tests.paths import ROOT

ONES = dimod.BQM({"a": -1, "b": -2}, {}, 0, "BINARY")
PROBLEM = qp.KMedian.from_points(np.random.default_rng(0).uniform(0, 1, (12, 2)), 3)


def outcomes(comparison):
    return [
        {key: run[key] for key in ("entry", "seed", "raw_cost", "solution", "feasible_reads", "error")}
        for run in comparison.runs
    ]


@pytest.fixture(scope="module")
def threads():
    """An executor whose sandboxes stay warm from test to test."""
    with ThreadPoolExecutor(2) as executor:
        yield executor


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as made:
        yield made


@pytest.mark.parametrize("trials", [1, 5, 20, 100])
def test_the_interval_covers_every_chance_at_its_stated_rate(trials):
    low, high = np.array([success_interval(successes, trials) for successes in range(trials + 1)]).T
    for chance in np.linspace(0, 1, 101):
        assert (
            stats.binom.pmf(range(trials + 1), trials, chance) @ ((low <= chance) & (chance <= high)) >= 0.95
        )
    assert trials < 100 or high[30] - low[30] < 0.19


def test_intervals_cover_a_sampler_of_known_chance_whatever_energies_it_claims():
    contest = Contest(
        "ones", as_problem(ONES), [Entry("coin", QuboSearch(sampler=Coin(0.3)))], time_limit=None
    )
    runs = [contest.run((0, seed)) | {"seconds": 2.0} for seed in range(1200)]
    rows = [summarise(runs[at : at + 20], Reference(-3, "given"), 1, 0) for at in range(0, 1200, 20)]
    truth = 2 * math.log(0.01) / math.log(0.7)
    assert {run["raw_cost"] for run in runs} == {0, -3}
    assert np.mean([row["success_low"] <= 0.3 <= row["success_high"] for row in rows]) >= 0.92
    assert np.mean([row["tts99_low"] <= truth <= (row["tts99_high"] or np.inf) for row in rows]) >= 0.92
    never = summarise([run for run in runs if not run["raw_cost"]][:10], Reference(-3, "given"), 1, 0)
    assert (never["tts99"], never["tts99_low"]) == (
        None,
        pytest.approx(2 * math.log(0.01) / (math.log(0.025) / 10)),
    )


def test_rows_files_and_references(threads, tmp_path):
    comparison = qp.compare(
        {"=points": PROBLEM, "ones": ONES},
        ["metropolis", "tabu(timeout=1)"],
        ["auto", "anneal"],
        seeds=2,
        rounds=9,
        num_sweeps=200,
        workers=threads,
    )
    frame = comparison.to_frame().set_index(["problem", "entry"])
    assert list(frame.loc["=points"].index) == [
        "assignment, metropolis",
        "assignment, tabu(timeout=1)",
        "anneal",
        "random guessing",
    ]
    assert comparison.references == {
        "=points": (pytest.approx(k_median_optimum(PROBLEM.distances, 3)), "proven"),
        "ones": (-3, "proven"),
    }
    first, guessing = frame.iloc[0], frame.loc["=points", "random guessing"]
    assert 0 < first["feasible"] <= first["feasible_onehot"] < 1
    assert first["reads"] == guessing["reads"] == 9 * 32
    assert (
        0
        < first["building_seconds"] + first["sampling_seconds"] + first["decoding_seconds"]
        < first["seconds"]
    )
    comparison.save(tmp_path / "rows.csv")
    comparison.save(tmp_path / "all.json")
    row = next(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert (row["problem"], row["seeds"], dimod.__version__ in row["machines"]) == ("'=points", "0 1", True)
    assert (
        json.loads((tmp_path / "all.json").read_text())["machines"][0]["versions"]["numpy"] == np.__version__
    )
    assert "a proven optimum" in str(comparison)


def test_a_fixed_bqm_is_the_same_for_all_and_a_given_reference_holds(threads):
    options = {"seeds": 1, "rounds": 2, "workers": threads, "fixed_bqm": True, "reference": 1.0}
    comparison = qp.compare(
        PROBLEM, {"one": "metropolis", "two": qp.MetropolisSampler()}, multipliers=[None, "sum"], **options
    )
    tuned, also_tuned, summed, *_ = comparison.rows()
    assert [row["entry"] for row in (tuned, also_tuned, summed)] == ["one, tuned", "two, tuned", "one, sum"]
    assert (
        tuned["best_raw_gap"]
        == also_tuned["best_raw_gap"]
        == comparison.runs[0]["raw_cost"] - 1
        < summed["best_raw_gap"]
    )
    assert tuned["reference_kind"] == "given"


def test_back_ends_that_raise_hang_or_abort_become_failed_rows(monkeypatch):
    monkeypatch.setattr(sandbox, "_STARTING", 60)
    samplers = {str(fault): Coin(1, fault) for fault in ("raise", "hang", "abort", None)}
    comparison = qp.compare(ONES, samplers, seeds=1, rounds=1, timeout=3, workers=1)
    raised, hung, aborted, sound, _ = comparison.rows()
    assert (raised["error"], hung["error"][:7]) == ("RuntimeError: <b>$broken$</b>", "It hung")
    assert "signal 6" in aborted["error"]
    assert (raised["failed"], sound["failed"], sound["success"]) == (1, 0, 1)


def test_results_are_the_same_on_every_executor_even_when_a_worker_is_killed(cluster, tmp_path):
    def run(workers, fault=None):
        log = tmp_path / f"{fault}.log"
        return outcomes(
            qp.compare(
                PROBLEM,
                {"coin": Coin(0.5, fault, log), "ours": "metropolis"},
                seeds=5,
                rounds=1,
                workers=workers,
            )
        )

    serial = run(1)
    assert not any(row["error"] for row in serial)
    assert len({str(row["solution"]) for row in serial}) > 1
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert run(processes) == serial
    assert run(1, "self") == serial
    assert run(cluster.scheduler_address, "worker") == serial
    assert all(len((tmp_path / f"{fault}.log").read_text().split()) > 5 for fault in ("self", "worker"))


def test_after_kill_9_no_finished_run_is_lost_or_repeated(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with ONES.to_file() as file:
        Path("ones.bqm").write_bytes(file.read())
    sampler = f"tests.fakes:Coin(log='{tmp_path / 'log'}', pause=0.2)"
    command = [
        "compare",
        "ones.bqm",
        "--samplers",
        sampler,
        "--seeds",
        "10",
        "--rounds",
        "1",
        "--workers",
        "1",
        "--json",
    ]
    first = subprocess.Popen(
        [sys.executable, "-m", "qubo_place", *command], env=os.environ | {"PYTHONPATH": str(ROOT)}
    )
    while not (files := list(Path().glob("*.runs.jsonl"))) or files[0].read_text().count("\n") < 4:
        assert first.poll() is None
        time.sleep(0.02)
    first.kill()
    first.wait()
    finished = files[0].read_text().splitlines()
    with files[0].open("a") as file:
        file.write('{"problem": "ones.b')
    assert main(command) == 0
    runs, calls = json.loads(capsys.readouterr().out)["runs"], Path("log").read_text().split()
    assert runs[: len(finished) - 1] == list(map(json.loads, finished[1:]))
    assert [run["seed"] for run in runs] == 2 * list(range(10))
    assert all(calls.count(seed) == 1 for seed in calls[: len(finished) - 1])


def test_runs_from_other_inputs_or_settings_are_refused(threads, tmp_path):
    path = tmp_path / "runs.jsonl"
    options = {
        "problems": ONES,
        "samplers": Coin(),
        "seeds": 2,
        "rounds": 1,
        "workers": threads,
        "runs": path,
    }
    qp.compare(**options)
    before = path.read_bytes()
    for change in ({"problems": ONES + 1}, {"samplers": Coin(0.9)}, {"rounds": 2}, {"cores": 2}):
        with pytest.raises(qp.InputError, match=f"other {next(iter(change))}"):
            qp.compare(**options | change)
    assert path.read_bytes() == before
    assert qp.compare(**options | {"seeds": 3}).resumed == 4
    path.write_text("my notes")
    with pytest.raises(qp.InputError, match="not a file of runs"):
        qp.compare(**options)
    assert path.read_text() == "my notes"


def test_ctrl_c_keeps_the_finished_runs(threads, tmp_path):
    def interrupt(record, done):
        raise KeyboardInterrupt

    with pytest.raises(qp.Interrupted) as caught:
        qp.compare(ONES, Coin(), rounds=1, workers=threads, on_run=interrupt)
    caught.value.result.report(tmp_path / "page.html")
    assert (len(caught.value.result.runs), "Interrupted" in (tmp_path / "page.html").read_text()) == (1, True)
