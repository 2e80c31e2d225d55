"""Each encoding against enumeration of the original variables, in plain Python."""

import itertools
import operator
from fractions import Fraction

import dimod
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import qubo_place as qp

SENSES = {"<=": operator.le, ">=": operator.ge, "==": operator.eq}
small = st.integers(-3, 3)
numbers = small | st.sampled_from([Fraction(1, 2), Fraction(-3, 10), Fraction(2, 3)])


def polynomial(terms, v):
    (a, b, c), (ab, bc) = terms
    return a * v[0] + b * v[1] + c * v[2] + ab * (v[0] * v[1]) + bc * (v[1] * v[2])


def polynomials(coefficients, products):
    return st.tuples(st.tuples(*[coefficients] * 3), st.tuples(*[small if products else st.just(0)] * 2))


def rows(products):
    return st.tuples(polynomials(numbers, products), st.sampled_from(list(SENSES)), numbers)


def all_states(penalties):
    assume(penalties.size <= 15)
    return dimod.ExactSolver().sample(penalties.to_bqm())


def check_against_enumeration(domain, objective, constraints, encoding="binary", maximize=False):
    model = qp.Model()
    v = model.integer(
        "v",
        3,
        low=[values[0] for values in domain],
        high=[values[-1] for values in domain],
        encoding=encoding,
    )
    (model.maximize if maximize else model.minimize)(polynomial(objective, v))
    model.constrain(
        **{
            f"row{at}": SENSES[sense](polynomial(terms, v), bound)
            for at, (terms, sense, bound) in enumerate(constraints)
        }
    )
    allowed = {
        point
        for point in itertools.product(*domain)
        if all(SENSES[sense](polynomial(terms, point), bound) for terms, sense, bound in constraints)
    }
    penalties = qp.formulate(model)
    assume(penalties.size)
    states = all_states(penalties)
    feasible = penalties.feasible(states)
    decoded = penalties.decode(feasible.truncate(400, sorted_by=None) if len(feasible) else feasible)
    seen = {tuple(solution["v"]) for solution in decoded}
    assert seen == allowed if len(feasible) <= 400 else seen <= allowed
    if allowed:
        best = (max if maximize else min)(polynomial(objective, point) for point in allowed)
        [ground] = penalties.decode(states.truncate(1))
        assert ground.cost == pytest.approx(best)
        assert states.first.energy == pytest.approx(-best if maximize else best, abs=1e-6)


@given(polynomials(small, True), st.lists(rows(False), min_size=1, max_size=2), st.booleans())
def test_linear_rows_over_bits(objective, constraints, maximize):
    check_against_enumeration([range(2)] * 3, objective, constraints, maximize=maximize)


@given(polynomials(small, True), st.lists(rows(True), min_size=1, max_size=2))
def test_quadratic_rows_over_bits(objective, constraints):
    check_against_enumeration([range(2)] * 3, objective, constraints)


@pytest.mark.parametrize("encoding", ["binary", "one-hot", "domain-wall"])
@given(
    objective=polynomials(small, True),
    row=st.tuples(polynomials(small, False), st.sampled_from(list(SENSES)), small),
)
def test_integers(encoding, objective, row):
    check_against_enumeration([range(-1, 2), range(2, 6), range(1, 2)], objective, [row], encoding)


@pytest.mark.parametrize("penalty", ["linear", "quadratic"])
@given(
    objective=polynomials(small, False),
    terms=polynomials(small, True),
    sense=st.sampled_from(list(SENSES)),
    bound=numbers,
)
def test_soft_rows_cost_their_weight(penalty, objective, terms, sense, bound):
    def cost(point):
        value = polynomial(terms, point)
        miss = 0 if SENSES[sense](value, bound) else abs(value - bound)
        return float(polynomial(objective, point) + 1.5 * miss ** (1 + (penalty == "quadratic")))

    model = qp.Model()
    v = model.binary("v", 3)
    model.minimize(polynomial(objective, v))
    model.add_family("wish", SENSES[sense](polynomial(terms, v), bound), soft=1.5, penalty=penalty)
    penalties = qp.formulate(model)
    states = all_states(penalties)
    for point in itertools.product(range(2), repeat=3):
        matching = (states.record.sample[:, [states.variables.index(at) for at in range(3)]] == point).all(
            axis=1
        )
        assert states.record.energy[matching].min() == pytest.approx(cost(point), abs=1e-6)
    assert all(
        solution.cost == pytest.approx(cost(solution["v"]))
        for solution in penalties.decode(states.truncate(20))
    )


@pytest.mark.parametrize("inequalities", ["prices", "unbalanced"])
@given(weights=st.tuples(*[st.integers(1, 9)] * 5), room=st.integers(1, 20))
def test_slack_free_inequalities_add_no_bit_and_penalise_every_violation(inequalities, weights, room):
    model = qp.Model()
    model.constrain(room=np.array(weights) @ model.binary("x", 5) <= room)
    penalties = qp.formulate(model, inequalities=inequalities)
    states = all_states(penalties)
    assert penalties.size == 5
    loads = states.record.sample[:, [states.variables.index(at) for at in range(5)]] @ weights
    assert (penalties.violations(states)["room"] == (loads > room)).all()
    assert (states.record.energy[loads > room] > 0).all()
    if inequalities == "prices":
        assert states.record.energy[loads == room] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        (lambda x: x[0] - x[1] <= 0, lambda a, b, c: a <= b),
        (lambda x: x[0] * x[1] == 0, lambda a, b, c: not (a and b)),
        (lambda x: x[0] * x[1] + 2 * x[1] * x[2] <= 0, lambda a, b, c: not (b and (a or c))),
        (lambda x: x.sum() <= 1, lambda *bits: sum(bits) <= 1),
        (lambda x: x.sum() >= 2, lambda *bits: sum(bits) >= 2),
        (lambda x: x[0] + x[1] >= 1, lambda a, b, c: a or b),
        (lambda x: [3, 4, 5] @ x <= 5, lambda *bits: sum(bits) <= 1),
        (lambda x: x.sum().between(1, 1), lambda *bits: sum(bits) == 1),
        (lambda x: x.sum().between(1, 2), lambda *bits: 1 <= sum(bits) <= 2),
    ],
)
def test_these_rows_are_exact_without_a_new_variable(constraint, holds):
    model = qp.Model()
    model.constrain(rule=constraint(model.binary("x", 3)))
    bqm = qp.formulate(model).to_bqm(1.0)
    assert list(bqm.variables) == [0, 1, 2]
    for bits in itertools.product(range(2), repeat=3):
        energy = bqm.energy(dict(enumerate(bits)))
        assert energy == 0 if holds(*bits) else energy >= 1


def test_feasibility_is_judged_on_fractions_as_they_are():
    model = qp.Model()
    x = model.binary("x", 3)
    model.maximize([1, 1, 1.5] @ x)
    model.constrain(room=[0.1, 0.2, 0.2 + 1e-9] @ x <= 0.3)
    assert qp.solve(model, seed=0, rounds=30).solution["x"].tolist() == [1, 1, 0]


def test_too_many_bits_or_couplings_are_refused():
    model = qp.Model()
    model.integer("n", high=10**9, encoding="one-hot")
    with pytest.raises(ValueError, match="binary encoding"):
        qp.formulate(model)
    model = qp.Model()
    model.constrain(long=model.binary("x", 20_000).sum() == 5)
    with pytest.raises(ValueError, match="couplings; the limit"):
        qp.formulate(model).to_bqm()


def test_slack_for_coefficients_without_a_common_unit_keeps_the_optimum_lowest():
    loads, values = np.sqrt([2, 3, 5, 7, 11]), np.array([3, 4, 5, 6, 8.5])
    model = qp.Model()
    x = model.binary("x", 5)
    model.maximize(values @ x)
    model.constrain(room=loads @ x <= 6.5)
    bqm = qp.formulate(model).to_bqm()
    for point in itertools.product(range(2), repeat=5):
        slack = bqm.copy()
        slack.fix_variables(enumerate(point))
        # Binary slack is set greedily, largest bit first, for as long as that leaves room.
        bits = dict.fromkeys(slack.variables, 0)
        sizes = {bit: bqm.get_quadratic(0, bit) for bit in bits}
        room = (6.5 - loads @ point) / 6.5 * sum(sizes.values())
        for bit in sorted(bits, key=sizes.get, reverse=True):
            bits[bit] = int(sizes[bit] <= room)
            room -= bits[bit] * sizes[bit]
        if loads @ point <= 6.5:
            assert slack.energy(bits) == pytest.approx(-values @ point, abs=0.01)
        else:
            assert slack.energy(bits) > 0
