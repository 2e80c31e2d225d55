import dimod
import numpy as np
import pytest

import qubo_place as qp

WORDS = [
    "ant",
    "bee",
    "cat",
    "dog",
    "eel",
    "fox",
    "gnu",
    "hen",
    "ibis",
    "jay",
    "kiwi",
    "lynx",
    "mole",
    "newt",
]


def staffing(name):
    """Four people, four jobs, two budgets, and a limit on each of three pairs."""
    rng, cqm, rows = np.random.default_rng(0), dimod.CQM(), []
    x = np.array(list(dimod.Binaries(range(16)))).reshape(4, 4)
    cqm.set_objective((rng.integers(1, 20, (4, 4)) * x).sum())
    rows += [(f"person_{at}", x[at].sum() == 1) for at in range(4)]
    rows += [(f"job_{at}", x[:, at].sum() == 1) for at in range(4)]
    rows += [(f"budget_{at}", (rng.integers(2, 9, (4, 4)) * x).sum() <= 22) for at in range(2)]
    rows += [(f"apart_{at}", x[at, at] + x[at + 1, at + 1] <= 1) for at in range(3)]
    for at, (label, row) in enumerate(rows):
        cqm.add_constraint(row, label=name(at, label))
    return cqm


@pytest.mark.parametrize(
    "name", [lambda at, _: WORDS[at], lambda at, _: f"c{at}", lambda at, _: f"rule_{12 - at}"]
)
def test_labels_change_neither_the_families_nor_the_samples(name):
    named, other = (
        qp.solve(staffing(own), "qubo", seed=0, rounds=20) for own in (lambda _, label: label, name)
    )
    assert sorted(named.multipliers) == ["apart", "budget", "job", "person"]
    assert list(named.multipliers.values()) == list(other.multipliers.values())
    assert (named.sampleset.record.sample == other.sampleset.record.sample).all()


def test_rows_of_one_role_are_named_from_their_labels_and_take_weights_by_label():
    cqm = staffing(lambda _, label: {"budget_0": "money", "budget_1": "hours"}.get(label, label))
    assert "hours_and_money" in qp.formulate(cqm).families
    result = qp.solve(cqm, multipliers={"money": 3, "hours": 5}, search=False, seed=0)
    assert (result.multipliers["money"], result.multipliers["hours"]) == (3, 5)
