"""Optimal, proven and infeasible are never said on the strength of a tolerance."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qubo_place as qp


def exact_optimum(distances, k, demands, capacities):
    """Try every assignment, in Python's own integers."""
    costs = [
        sum(row[site] for row, site in zip(distances, sites, strict=True))
        for sites in itertools.product(range(len(capacities)), repeat=len(demands))
        if len(set(sites)) <= k
        and all(
            sum(demand for demand, own in zip(demands, sites, strict=True) if own == site) <= room
            for site, room in enumerate(capacities)
        )
    ]
    return min(costs, default=None)


def test_demands_of_one_beside_ten_million():
    distances = [[27, 23, 14, 25], [24, 22, 7, 23], [13, 13, 25, 3]]
    rules = {"demands": [1, 10**7, 10**7], "capacities": [20000000, 10000001, 20000001, 20000001]}
    result = qp.solve(qp.KMedian(distances, k=2, **rules), "milp")
    assert (result.cost, result.gap) == (24, 0)


@given(seed=st.integers(0, 10**6))
def test_milp_is_right_at_any_ratio_of_demands(seed):
    rng = np.random.default_rng(seed)
    large = 10 ** int(rng.integers(3, 11))
    distances = rng.integers(1, 30, (4, 4)).tolist()
    demands = rng.choice([1, 2, large, large + 1], 4).tolist()
    capacities = (large * rng.integers(1, 4, 4) + rng.integers(0, 3, 4)).tolist()
    optimum = exact_optimum(distances, 2, demands, capacities)
    try:
        problem = qp.KMedian(distances, 2, demands=demands, capacities=capacities)
    except qp.InputError:
        assert optimum is None
        return
    result = qp.solve(problem, "milp")
    assert result.cost == optimum
    assert result.gap == 0 or "proved that no solution" in result.diagnosis


@pytest.mark.parametrize("method", ["random", "anneal", "milp", "compact"])
@pytest.mark.parametrize("seed", range(6))
def test_a_gap_of_zero_is_a_proof_among_huge_costs(method, seed):
    distances = 2 * 10**10 + np.random.default_rng(seed).integers(0, 30, (10, 8))
    optimum = min(int(distances[:, sites].min(axis=1).sum()) for sites in itertools.combinations(range(8), 3))
    options = {"random": {"guesses": 2}, "compact": {"rounds": 1, "num_reads": 1, "polish": False}}.get(
        method, {}
    )
    result = qp.solve(qp.KMedian(distances, 3), method, seed=seed, **options)
    assert result.lower_bound is None or result.lower_bound <= optimum
    assert result.gap != 0 or result.cost == optimum
