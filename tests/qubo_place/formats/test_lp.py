"""LP files, as their writers spell them."""

import itertools

import dimod
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qubo_place as qp
from tests.paths import DATA

FILES = DATA / "lp"


def optimum(problem):
    """Enumerate the bits, so that no search stands between the reader and the test."""
    model = problem.formulate(inequalities="prices")
    bqm = model.to_bqm(1.0)
    solutions = model.decode(dimod.ExactSolver().sample(bqm))
    return solutions[0].cost if solutions else None


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("sos", 7),
        ("variable_on_right", 8),
        ("fixed_constant", 23),
        ("bracket_names", 13),
        ("range_row", 13),
        ("keyword_names", 13),
        ("minus_bracket", 9),
        ("rounded_thirds", 3),
    ],
)
def test_awkward_syntax(name, cost):
    assert qp.solve(qp.read(FILES / f"{name}.lp"), seed=0, rounds=30).cost == cost


def knapsack_optimum(extended):
    def cost(a, b, c, d, n):
        rows = [
            3 * a + 4 * b + c + 2 * d + 2 * n <= 10.5,
            a + d <= 1,
            n <= 3 * b,
            c == d,
            1 <= a + b + c + d <= 3,
        ]
        if extended:
            rows += [not a or n <= 0, not (a and c), b * n <= 2]
        return 7 * a + 6 * b + 2 * c + 5 * d + 4 * n + 10 - 9 * b * c * extended if all(rows) else -np.inf

    return max(itertools.starmap(cost, itertools.product(*[(0, 1)] * 4, range(-1, 4))))


@pytest.mark.parametrize(
    "name",
    ["gurobi", "cplex", "docplex", "pyomo", "pulp", "highs", "scip"]
    + [f"{writer}_extended" for writer in ("gurobi", "cplex", "docplex")],
)
def test_each_writers_file_is_the_same_model(name):
    left_out = 10 if name == "pulp" else 0  # PuLP does not write the objective's constant
    assert optimum(qp.read(FILES / f"{name}.lp")) == knapsack_optimum("extended" in name) - left_out


def test_zimpl_writes_its_constant_as_a_fixed_variable(read):
    text = (
        "Minimize\n cost:  +7 __ObjOffset@d2 -3 x#1 -2 x#2 + [ + 8 x#1 * x#2 ] / 2\nSubject to\nBounds\n"
        " 0 <= x#1 <= 1\n 0 <= x#2 <= 1\n __ObjOffset@d2 = 1\nGeneral\n x#1\n x#2\nEnd\n"
    )
    assert optimum(read(text, "a.lp")) == 4


@given(seed=st.integers(0, 10**6))
def test_what_dimod_writes_has_dimods_own_optimum(tmp_path_factory, seed):
    rng, cqm = np.random.default_rng(seed), dimod.CQM()
    variables = [dimod.Binary("a"), dimod.Binary("b_1"), dimod.Integer("n", lower_bound=-1, upper_bound=2)]

    def expression():
        linear = sum(rng.integers(1, 9) / 2 * rng.choice([-1, 1]) * variable for variable in variables)
        return linear + int(rng.integers(-2, 3)) * variables[0] * variables[2] + int(rng.integers(-2, 3))

    cqm.set_objective(expression())
    for row in range(rng.integers(3)):
        cqm.add_constraint(
            expression(), str(rng.choice(["<=", ">=", "=="])), int(rng.integers(-3, 4)), f"r{row}"
        )
    path = tmp_path_factory.getbasetemp() / "dimod.lp"
    path.write_text(dimod.lp.dumps(cqm))
    record = dimod.ExactCQMSolver().sample_cqm(cqm).record
    assert optimum(qp.read(path)) == min(record.energy[record.is_feasible], default=None)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (" a + b <= 1\n a + + <= 2", 5),
        (" a + b 3 <= 1", 4),
        (" a + b <= 1\nGeneral Constraints\n c = MAX ( a , b )", 5),
        (" a ^ 3 <= 1", 4),
    ],
)
def test_what_is_not_understood_is_refused_with_its_line(read, rows, line):
    with pytest.raises(qp.InputError, match=f"line {line}"):
        read(f"Maximize\n a + b\nSubject To\n{rows}\nBinary\n a b\nEnd\n", "a.lp")


def test_whole_numbered_rows_are_judged_exactly(read):
    text = (
        "Maximize\n a + b\nSubject To\n 500000000000 a + 500000000001 b <= 1000000000000\nBinary\n a b\nEnd\n"
    )
    assert optimum(read(text, "a.lp")) == 1
