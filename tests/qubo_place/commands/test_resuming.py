from concurrent.futures import Executor, Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import dimod
import numpy as np
import pytest

import qubo_place as qp
from tests.fakes import Coin

ONES = dimod.BQM({"a": -1, "b": -1}, {}, 0, "BINARY")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
