from concurrent.futures import ThreadPoolExecutor

import dimod
import numpy as np
import pytest
from distributed import LocalCluster

import qubo_place as qp
from qubo_place.workers import pool
from tests.fakes import Coin, Traveller
from tests.oracles import same_rows

ONES = dimod.BQM({"a": -1, "b": -2}, {}, 0, "BINARY")
PROBLEM = qp.KMedian.from_points(np.random.default_rng(0).uniform(0, 1, (12, 2)), 3)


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


def test_a_model_travels_to_each_worker_once(cluster, tmp_path):
    with cluster.get_client() as client:
        qp.compare(ONES, Traveller(log=tmp_path / "log"), seeds=12, rounds=1, workers=client.get_executor())
    processes = (tmp_path / "log").read_text().split()
    assert 1 <= len(processes) == len(set(processes)) <= 2


def test_a_plain_executor_is_sent_a_model_no_more_often_than_it_has_workers(threads, monkeypatch):
    carried, run = [], pool._on_worker
    monkeypatch.setattr(
        pool,
        "_on_worker",
        lambda digest, packed, *rest: carried.append(bool(packed)) or run(digest, packed, *rest),
    )
    qp.compare(ONES, Coin(), seeds=10, rounds=1, workers=threads)
    assert (sum(carried), len(carried)) == (2, 20)


def test_reads_and_grids_on_workers_equal_those_drawn_here(threads, cluster):
    options = {"seed": 3, "rounds": 3, "num_reads": 150, "stop_early": False}
    here = qp.solve(PROBLEM, "compact", **options)
    grid = {"onehot": [0.1, 1], "cover": [0.2, 0.5, 2]}
    for workers in (threads, cluster.scheduler_address):
        assert same_rows(here.sampleset, qp.solve(PROBLEM, "compact", workers=workers, **options).sampleset)
        assert (
            qp.tune(PROBLEM, grid=grid, seed=1, workers=workers).rows()
            == qp.tune(PROBLEM, grid=grid, seed=1).rows()
        )
    one, two = (
        qp.solve(PROBLEM, "compact", "neal", workers=workers, num_sweeps=3, **options).sampleset
        for workers in (threads, 1)
    )
    assert same_rows(one, two)
    assert not np.array_equal(one.record.sample[:64], one.record.sample[64:128])
