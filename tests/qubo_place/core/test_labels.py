"""Labels outrank positions."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import qubo_place as qp
from tests.oracles import great_circle

TABLE = pd.DataFrame({"X": [1, 9], "Y": [9, 1]}, index=["a", "b"])
TOWNS = pd.DataFrame({"lat": [59.91, 69.65], "lon": [10.75, 18.96]}, index=["Oslo", "Tromso"])


def best(problem):
    result = qp.solve(problem, "exhaustive")
    return [problem.site_names[site] for site in result.solution.medians], result.cost


@pytest.mark.parametrize("kind", [pd.Series, dict])
def test_weights_are_matched_by_label(kind):
    assert best(qp.KMedian(TABLE, k=1, weights=kind({"b": 100, "a": 1}))) == (["Y"], 109)
    assert best(qp.KMedian.from_graph(nx.path_graph(3), k=1, weights=kind({2: 100, 1: 1, 0: 1}))) == ([2], 3)


def test_capacities_and_demands_are_matched_by_label():
    rules = {"capacities": pd.Series({"Y": 1, "X": 5}), "demands": pd.Series({"b": 5, "a": 1})}
    assert qp.solve(qp.KMedian(TABLE, k=2, **rules), "milp").cost == 18


def test_labels_that_do_not_match_are_refused():
    with pytest.raises(qp.InputError, match="'b'"):
        qp.KMedian(TABLE, k=1, weights=pd.Series({"a": 1, "c": 2}))


@pytest.mark.parametrize("columns", [["lat", "lon"], ["lon", "lat"]])
@pytest.mark.parametrize("metric", [None, "great-circle"])
def test_a_frames_headers_tell_its_axes(columns, metric):
    expected = great_circle(*TOWNS.to_numpy()[:, None]).item()
    assert qp.KMedian.from_points(TOWNS[columns], 1, metric=metric).distances[0, 1] == pytest.approx(expected)
    assert qp.TSP.from_points(TOWNS[columns], metric=metric).visit(TOWNS.index).cost == pytest.approx(
        2 * expected
    )


def test_streets_with_a_length_are_not_counted_in_hops():
    streets = nx.MultiDiGraph()
    for one, other, length in [(0, 1, 30.0), (1, 2, 500.0)]:
        streets.add_edges_from([(one, other), (other, one)], length=length, osmid=7)
    assert best(qp.KMedian.from_graph(streets, k=1)) == ([1], 530)


def test_a_square_frames_columns_follow_its_rows():
    names = ["a", "b", "c"]
    flows, distances = (
        pd.DataFrame(table, names, names) for table in np.random.default_rng(0).integers(1, 9, (2, 3, 3))
    )
    assert (
        qp.TSP(flows[names[::-1]]).visit(names).cost
        == flows.loc["a", "b"] + flows.loc["b", "c"] + flows.loc["c", "a"]
    )
    assert qp.QAP(flows[names[::-1]], distances).assign(range(3)).cost == (flows * distances).sum().sum()


@pytest.mark.parametrize(
    "weigh", [lambda data, x: data @ x, lambda data, x: x @ data, lambda data, x: (data * x).sum()]
)
def test_series_in_two_orders_cannot_meet_the_same_variables(weigh):
    gain, price = pd.Series({"gold": 9, "tin": 1}), pd.Series({"tin": 5, "gold": 50})
    model = qp.Model()
    x = model.binary("x", 2)
    model.maximize(weigh(gain, x))
    with pytest.raises(ValueError, match="another order"):
        weigh(price, x)
    model.constrain(budget=weigh(price.reindex(gain.index), x) <= 10)
    result = qp.solve(model, seed=0, rounds=20)
    assert result.cost == 1
    assert dict(result.summary())["Values not 0"] == "x[tin] = 1"


def test_a_client_cannot_be_placed_at_a_closed_site():
    with pytest.raises(qp.InputError, match="not open"):
        qp.KMedian([[0, 9], [9, 0]], 1).place([0], np.array([0, 1]))
