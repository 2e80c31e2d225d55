import dimod
import pytest

import qubo_place as qp


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_maximised_export_comes_back():
    cqm, (a, b) = dimod.CQM(), dimod.Binaries("ab")
    cqm.set_objective(3 * a + 2 * b)
    cqm.add_constraint(a + b <= 1)
    qp.export(cqm, "model.coo", maximize=True, seed=0, rounds=10)
    assert qp.decode(cqm, [[0, 0], [1, 0], [0, 1], [1, 1]], "model.coo").cost == 3
