from fractions import Fraction

import dimod
import numpy as np
import pytest

import qubo_place as qp
from tests.oracles import ground_energy, random_model


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_bqm_is_minimised_or_maximised_in_its_own_labels(vartype):
    bqm = random_model(10, vartype=vartype).relabel_variables({0: "a", 1: (1, 2)})
    lowest, highest = qp.solve(bqm, seed=0), qp.solve(bqm, seed=0, maximize=True)
    assert lowest.cost == pytest.approx(ground_energy(bqm)) == bqm.energy(dict(lowest.solution))
    assert highest.cost == pytest.approx(-ground_energy(-bqm))


def cqm_of(objective, *constraints):
    cqm = dimod.CQM()
    cqm.add_variables("BINARY", "xy" if isinstance(objective, list) else "")
    cqm.set_objective(objective)
    for constraint in constraints:
        comparison, options = constraint if isinstance(constraint, tuple) else (constraint, {})
        cqm.add_constraint(comparison, **options)
    return cqm


X, Y, Z = dimod.Binaries("xyz")


def test_a_sum_bounded_on_both_sides_is_an_equality():
    model = qp.formulate(cqm_of(X + 2 * Y + 3 * Z, X + Y + Z <= 1, X + Y + Z >= 1))
    assert model.to_bqm(1) == X + 2 * Y + 3 * Z + (X + Y + Z - 1) ** 2


def test_a_quadratic_equality_is_kept():
    result = qp.solve(cqm_of(X + Y + Z, X * Y + Y * Z == 1), maximize=True, seed=0, rounds=30)
    assert result.cost == 2
    assert result.model.decode(dimod.ExactSolver().sample(result.model.to_bqm()).truncate(1))[0].cost == 2


@pytest.mark.parametrize(("weight", "cost"), [(0.5, -2), (4, -1)])
def test_a_soft_row_keeps_its_weight(weight, cost):
    assert qp.solve(cqm_of(-X - Y - Z, (X + Y + Z <= 1, {"weight": weight})), seed=0, rounds=30).cost == cost


@pytest.mark.parametrize("integers", ["binary", "one-hot", "domain-wall"])
def test_spins_and_integers_agree_with_dimods_enumeration(integers):
    n, m, s = (
        dimod.Integer("n", lower_bound=-2, upper_bound=4),
        dimod.Integer(7, upper_bound=5),
        dimod.Spin((1, 2)),
    )
    cqm = cqm_of(n * n - 3 * n * s - 2 * m + X, n + 2 * m <= 7, m - 3 * X + s <= 2)
    result = qp.solve(cqm, integers=integers, seed=0, rounds=60)
    assert cqm.check_feasible(dict(result.solution))
    assert (
        result.cost == dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible).first.energy
    )


def test_open_bounds_are_derived_from_the_rows_or_refused_by_name():
    n, m = dimod.Integers("nm")
    assert (
        qp.solve(cqm_of(3 * n + 2 * m, 2 * n + m <= 9, m <= 4), maximize=True, seed=0, rounds=60).cost == 15
    )
    with pytest.raises(qp.InputError, match="'m' is unbounded"):
        qp.solve(cqm_of(n + m, n <= 3), "qubo")
    with pytest.raises(qp.InputError, match="'level' is unbounded"):
        qp.solve(cqm_of(X + dimod.Real("level")), "qubo")
    with pytest.raises(qp.InputError, match="bias of 'y' is nan"):
        qp.solve(cqm_of([("x", 1), ("y", np.nan)]))


def test_rows_are_grouped_by_role_whatever_their_order():
    rows = [
        (X + Y == 1, {"label": "pick_0"}),
        (Y + Z == 1, {"label": "pick_1"}),
        (X - Y <= 0, {"label": ("needs", 0)}),
        (2 * X + 3 * Y + 4 * Z <= 6, {"label": "limit[a]"}),
        (X + Y + Z >= 1, {"label": "limit[b]"}),
        Z - Y <= 0,
        X - Z <= 0,
    ]
    forward, backward = qp.formulate(cqm_of(X + Z, *rows)), qp.formulate(cqm_of(Z + X, *rows[::-1]))
    assert sorted(forward.families) == ["limit_at_least_one", "limit_at_most", "needs", "pick"]
    assert forward.to_bqm() == backward.to_bqm()


def test_fractions_are_converted():
    model = qp.Model()
    x = model.binary("x", 2)
    model.minimize(Fraction(1, 3) * x[0] + np.float32(0.5) * x[1])
    model.constrain(one=x.sum() == Fraction(1))
    assert qp.solve(model, multipliers={"one": Fraction(2)}, search=False, seed=0).cost == pytest.approx(
        1 / 3
    )
