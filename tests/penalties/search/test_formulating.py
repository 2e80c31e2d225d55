"""What the price search makes of a model, and whether its account of that rebuilds the same QUBO."""

import itertools
import json

import dimod
import neal
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import qubo_place as qp
from tests.oracles import shortest_tour


def assignment(size=14, seed=0):
    costs, model = np.random.default_rng(seed).integers(1, 100, (size, size)), qp.Model()
    x = model.binary("x", (size, size))
    model.minimize((costs * x).sum())
    model.constrain(worker=x.sum(axis=1) == 1, job=x.sum(axis=0) == 1)
    return model, costs[linear_sum_assignment(costs)].sum()


def knapsack(size=120):
    rng, model = np.random.default_rng(1), qp.Model()
    sizes, x = rng.integers(5, 50, size), model.binary("x", size)
    values, room = sizes + rng.integers(0, 30, size), int(sizes.sum() // 2)
    model.maximize(values @ x)
    model.constrain(room=sizes @ x <= room)
    best = np.zeros(room + 1)
    for own, value in zip(sizes, values, strict=True):
        best[own:] = np.maximum(best[own:], best[:-own] + value)
    return model, best[-1]


def tour(size=9):
    points, model = np.random.default_rng(2).uniform(0, 100, (size, 2)), qp.Model()
    distances, x = np.linalg.norm(points[:, None] - points, axis=2), model.binary("x", (size, size))
    model.minimize((x * (distances @ x[:, np.roll(np.arange(size), 1)])).sum())
    model.constrain(city=x.sum(axis=1) == 1, position=x.sum(axis=0) == 1)
    return model, shortest_tour(distances)


@pytest.mark.parametrize("sampler", ["metropolis", "neal"])
@pytest.mark.parametrize("case", [assignment, knapsack, tour])
def test_saved_multipliers_rebuild_the_qubo_that_was_sampled(case, sampler, tmp_path):
    model, optimum = case()
    result = qp.solve(model, "qubo", sampler, seed=0, rounds=60)
    assert result.sampled_cost == pytest.approx(optimum, rel=0.002)
    qp.save_multipliers(result.multipliers, tmp_path / "tuned.json")
    assert json.loads((tmp_path / "tuned.json").read_text())["format_version"] == 2
    rebuilt = qp.formulate(model, inequalities="prices")
    bqm = rebuilt.to_bqm(qp.load_multipliers(tmp_path / "tuned.json"))
    assert bqm.energies(result.sampleset) == pytest.approx(result.sampleset.record.energy)
    assert rebuilt.decode(result.sampleset)[0].cost == pytest.approx(result.sampled_cost)
    again = neal.Neal().sample(bqm, num_reads=200, beta_range=result.multipliers.beta_range, seed=0)
    assert rebuilt.decode(again)[0].cost == pytest.approx(optimum, rel=0.02)


def test_left_out_bits_are_counted_and_not_exported(tmp_path):
    model, optimum = knapsack()
    result = qp.solve(model, "qubo", seed=0, rounds=60, max_bits=30)
    assert (result.qubo_size.bits, result.qubo_size.sampled_bits) == (120, 30)
    assert "30 bits (of 120), 435 couplings" in str(result)
    about = qp.export(result, tmp_path / "model.bqm")
    bqm = dimod.BQM.from_file((tmp_path / "model.bqm").read_bytes())
    sampleset = neal.Neal().sample(bqm, num_reads=300, beta_range=about["multipliers"]["beta_range"], seed=0)
    assert bqm.num_variables == 30
    assert qp.decode(model, sampleset, tmp_path / "model.bqm").sampled_cost == pytest.approx(
        optimum, rel=0.005
    )


def test_an_export_is_tuned_for_fresh_reads_and_single_flips(tmp_path):
    model, optimum = tour()
    usual, portable = (qp.tune(model, seed=0, rounds=60, portable=own) for own in (False, True))
    assert any(entry.carried for entry in usual.history)
    assert not any(entry.carried or entry.exchanges for entry in portable.history)
    about = qp.export(model, tmp_path / "tour.bqm", seed=0, rounds=60)
    assert about["multipliers"] == portable.multipliers.to_dict()
    assert portable.model.decode(portable.result.sampleset)[3].cost < 1.05 * optimum


def test_soft_rows_that_are_plain_sums_or_squares_get_no_bits():
    model = qp.Model()
    x = model.binary("x", 4)
    model.add_family("wish", x[0] + x[1] <= 0, soft=2)
    model.add_family("hours", x.sum() == 3, soft=5, penalty="quadratic")
    bits = np.array(list(itertools.product([0, 1], repeat=4)))
    costs = 2 * bits[:, :2].sum(axis=1) + 5 * (bits.sum(axis=1) - 3) ** 2
    assert qp.formulate(model).to_bqm().energies((bits, range(4))) == pytest.approx(costs)


def test_an_encoding_is_chosen_for_integers_and_changed_where_it_fails():
    model = qp.Model()
    start = model.integer("start", 2, high=100)
    model.minimize(start.sum())
    model.constrain(order=start[0] + 37 <= start[1])
    result = qp.solve(model, "qubo", seed=0)
    assert (result.cost, result.multipliers.integers) == (37, "steps")
    assert (
        qp.formulate(model, inequalities="prices").to_bqm(result.multipliers).num_variables
        == result.model.size
    )
    model.constrain(odd=6 * start[0] + 10 * start[1] == 402, other=start[1] - start[0] == 38)
    failed = qp.solve(model, "qubo", seed=0, rounds=100)
    assert (failed.cost, failed.multipliers.integers, len(failed.history)) == (None, "binary", 100)


def test_noise_gets_no_credit_from_the_formulation():
    model, _ = assignment()
    assert qp.solve(model, "qubo", "random", seed=0, rounds=60).sampled_cost is None


def test_offsets_leave_every_feasible_energy_at_its_cost():
    model, _ = tour(5)
    tuned = qp.tune(model, seed=0, rounds=10)
    assert tuned.multipliers.shaping["offset_sizes"].any()
    bits = np.eye(5, dtype=np.int8)[list(itertools.permutations(range(5)))].reshape(-1, 25)
    energies, plain = (
        tuned.model.to_bqm(own).energies((bits, range(25))) for own in (tuned.multipliers, 1.0)
    )
    assert energies == pytest.approx(plain)


def test_exchanges_are_reported_and_can_be_turned_off():
    model, _ = assignment(6)
    results = [
        qp.solve(model, "qubo", sampler, seed=0, rounds=5, **options)
        for sampler, options in ((None, {}), (None, {"exchanges": False}), ("neal", {}))
    ]
    assert [(own.exchanges, "exchanges" in str(own)) for own in results] == [
        (True, True),
        *[(False, False)] * 2,
    ]
    comparison = qp.compare(
        model, ["metropolis", "metropolis(exchanges=False)"], seeds=1, rounds=3, workers=1
    )
    assert [row["exchanges"] for row in comparison.rows()][:2] == [True, False]
    assert "metropolis used exchange moves" in str(comparison)


def test_a_long_row_is_not_multiplied_out():
    costs, model = np.random.default_rng(0).integers(1, 100, 12_000), qp.Model()
    x = model.binary("x", 12_000)
    model.minimize(costs @ x + x[0] * x[1])
    model.constrain(count=x.sum() == 3000)
    result = qp.solve(model, "qubo", seed=0, rounds=12, num_sweeps=30)
    assert result.sampled_cost < 1.2 * np.sort(costs)[:3000].sum()
    assert (result.qubo_size.couplings, result.qubo_size.counted) == (12_000 * 11_999 // 2, False)
    with pytest.raises(ValueError, match="couplings"):
        result.model.to_bqm(result.multipliers)


def test_plain_weights_are_the_whole_penalty_and_carry_over():
    tuned = qp.tune(assignment(8)[0], search="weights", seed=0, rounds=30)
    assert tuned.model.to_bqm(dict(tuned.multipliers)) == tuned.model.to_bqm(tuned.multipliers)
    assert "Prices" not in str(tuned)
    other, optimum = assignment(8, seed=5)
    carried = qp.solve(other, multipliers=dict(tuned.multipliers), search=False, seed=0)
    assert carried.sampled_cost < 1.05 * optimum


def test_the_summary_the_table_and_the_report_show_the_prices(tmp_path):
    tuned = qp.tune(assignment(6)[0], seed=0, rounds=20)
    prices = tuned.multipliers.prices["job"]
    assert f"job {prices.min():.4g} to {prices.max():.4g}" in str(tuned)
    assert prices.min() in [row["least price job"] for row in tuned.rows()]
    tuned.report(tmp_path / "page.html")
    assert all(repr(price) in (tmp_path / "page.html").read_text() for price in prices.tolist())


@pytest.mark.parametrize(("step", "grid", "best"), [(None, "0.01", 2.33), (0.25, "0.25", 2.25)])
def test_a_continuous_variable_lies_on_a_stated_grid(step, grid, best):
    model = qp.Model()
    amount, made = model.continuous("amount", high=5), model.binary("made")
    model.maximize(amount - made)
    model.constrain(setup=amount <= 5 * made, stock=3 * amount <= 7)
    result = qp.solve(model, "qubo", seed=0, continuous_step=step)
    assert (result.solution["amount"], result.cost) == pytest.approx((best, best - 1))
    assert f"on a grid of {grid}" in str(result)


def test_a_grid_proves_nothing():
    model = qp.Model()
    model.constrain(narrow=model.continuous("amount", high=1).between(0.995, 0.996))
    result = qp.solve(model, "qubo", seed=0, rounds=5, continuous_step=0.3)
    assert (result.cost, result.infeasible) == (None, False)
