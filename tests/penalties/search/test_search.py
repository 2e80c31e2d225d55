import itertools

import dimod
import numpy as np
import pytest

import qubo_place as qp

RNG = np.random.default_rng(1)
VALUES, LOADS = RNG.integers(1, 50, 14), RNG.integers(1, 30, (2, 14))
POINTS = np.array(list(itertools.product(range(2), repeat=14)))
BEST = (POINTS @ VALUES)[(POINTS @ LOADS.T <= 80).all(axis=1) & (POINTS[:, :4].sum(axis=1) == 2)].max()


def packing(scale=1.0):
    model = qp.Model()
    x = model.binary("x", 14)
    model.maximize(scale * VALUES @ x)
    model.constrain(room=LOADS @ x <= 80, two=x[:4].sum() == 2)
    return model


@pytest.mark.parametrize(
    ("search", "inequalities"),
    [("prices", None), ("prices", "slack"), ("prices", "unbalanced"), ("grow", None), ("bisect", None)],
)
def test_each_strategy_reaches_the_enumerated_optimum(search, inequalities):
    result = qp.solve(packing(), search=search, inequalities=inequalities, seed=0, rounds=80)
    assert result.sampled_cost == result.cost == BEST == VALUES @ result.solution["x"]
    assert len(result.history) == 80  # it does not stop at the first feasible sample


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_search_follows_the_units(scale):
    assert qp.solve(packing(scale), seed=0, rounds=40).sampled_cost == pytest.approx(BEST * scale)


def test_fixed_rules_match_a_hand_computation():
    model = qp.Model()
    x = model.binary("x", 3)
    model.minimize(2 * x[0] - 3 * x[1] + 4 * x[0] * x[1] - x[1] * x[2])
    model.constrain(one=2 * x.sum() == 2)
    # Flip bounds of the objective: setting 6, 1, 0; clearing -2, 4, 1. Of the penalty: 12 and 4.
    expected = {"sum": 10, "max": 4, "verma-lewis": 6, "momc": 6 / 4, "moc": 4 / 4, "dimod": 40}
    penalties = qp.formulate(model)
    assert {rule: penalties.rule_weights(rule)["one"] for rule in expected} == expected
    assert penalties.to_bqm("momc") == penalties.to_bqm({"one": 1.5})


def test_saved_multipliers_rebuild_the_bqm_that_was_sampled(tmp_path):
    result = qp.solve(packing(), seed=0, rounds=20)
    qp.save_multipliers(result.multipliers, tmp_path / "tuned.json")
    loaded = qp.load_multipliers(tmp_path / "tuned.json")
    bqm = qp.formulate(packing(), inequalities="prices").to_bqm(loaded)
    assert bqm == result.model.to_bqm(result.multipliers)
    dimod.testing.assert_sampleset_energies(result.sampleset, bqm)
    assert qp.solve(packing(), multipliers=loaded, search=False, seed=1).multipliers == loaded
    with pytest.raises(ValueError, match="inequalities='prices'"):
        qp.formulate(packing()).to_bqm(loaded)


def test_the_first_stored_format_opens(tmp_path):
    path = tmp_path / "tuned.json"
    path.write_text(
        '{"format_version": 1, "weights": {"a": 2.0}, "prices": {"a": [1.5]}, "extra_weights": {}, '
        '"shaping": {}, "beta_range": [1, 9], "inequalities": null}'
    )
    assert qp.load_multipliers(path) == qp.Multipliers({"a": 2}, {"a": np.array([1.5])}, beta_range=(1, 9))
    path.write_text('{"format_version": 3, "weights": {}}')
    with pytest.raises(qp.InputError, match="Upgrade"):
        qp.load_multipliers(path)


def test_a_strategy_of_ones_own_gets_feedback():
    shares = []

    def doubling(model, start):
        for weight in itertools.count(1):
            shares.append((yield qp.Multipliers({"two": 4.0**weight, "room": 1.0})).holds("two"))

    history = qp.solve(packing(), search=doubling, rounds=5, seed=0).history
    assert [entry.weights["two"] for entry in history] == [4, 16, 64, 256, 1024]
    assert shares == [1 - entry.failed["two"] for entry in history[:-1]]


def test_an_impossible_model_gets_no_cost_but_a_diagnosis():
    model = qp.Model()
    x = model.binary("x", 4)
    model.constrain(many=x.sum() >= 5, fine=x[0] <= x[1])
    result = qp.solve(model, seed=0)
    assert result.cost is result.sampled_cost is result.solution is None
    assert "no values within the bounds meet many" in str(result)
    assert len(result.model.feasible(result.sampleset)) == 0
    assert result.model.decode(result.sampleset) == []


def test_a_grid_tries_every_combination_and_names_the_failing_family():
    tuning = qp.tune(packing(), grid={"two": [0.01, 1e5], "room": [0.1, 1, 10]}, seed=0)
    assert [(row["weight two"], row["weight room"]) for row in tuning.rows()] == list(
        itertools.product([0.01, 1e5], [0.1, 1, 10])
    )
    assert all(row["failed two"] == 0 for row in tuning.rows()[3:])
    assert "two" in str(tuning).splitlines()[-1]
    assert np.asarray(tuning.plot().axes[0].images[0].get_array()).T.ravel().tolist() == [
        row["feasible"] for row in tuning.rows()
    ]


def test_of_rounds_that_tie_the_surest_one_gives_the_multipliers():
    def three_rounds(model, start):
        for weight in (0.6, 50.0, 0.6):
            yield qp.Multipliers({"one": weight}, beta_range=(1, 1))

    model = qp.Model()
    model.constrain(one=model.binary("x", 3).sum() == 1)
    assert qp.solve(model, search=three_rounds, rounds=3, seed=0, stop_early=False).multipliers["one"] == 50
