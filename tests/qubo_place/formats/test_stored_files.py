"""What release 0.2 stored still opens, whole."""

import json
import shutil
from pathlib import Path

import dimod
import neal
import pytest
from dimod.serialization import coo

import qubo_place as qp
from qubo_place.cli import main
from tests.paths import DATA

STORED = DATA / "release_0.2"
INPUTS = {"points": ["points.csv", "-k", "3"], "depots": ["depots.lp"]}

pytestmark = pytest.mark.parametrize("name", INPUTS)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def problem(name):
    return qp.read("points.csv", k=3) if name == "points" else qp.read("depots.lp")


def stored(file):
    return json.loads(Path(file).read_text())


def test_multipliers_rebuild_the_same_bqm(name):
    multipliers = qp.load_multipliers(f"{name}.multipliers.json")
    result = qp.solve(problem(name), multipliers=multipliers, search=False, rounds=1, seed=0)
    bqm = result.model.to_bqm(multipliers)
    bqm.relabel_variables_as_integers()
    assert coo.dumps(bqm) == Path(f"{name}.multipliers.coo").read_text()


def test_an_export_is_decoded(name):
    about, bqm = stored(f"{name}.coo.map.json"), coo.loads(Path(f"{name}.coo").read_text(), dimod.BINARY)
    if name == "points":
        samples = neal.Neal().sample(
            bqm, num_reads=300, seed=0, beta_range=about["multipliers"]["beta_range"]
        )
    else:
        samples = dimod.ExactSolver().sample(bqm)
    expected = 1.759636 if name == "points" else 54
    assert qp.decode(problem(name), samples, f"{name}.coo").cost == pytest.approx(expected)


def test_an_embedding_serves_the_hardware_rehearsal(name):
    sampler = qp.EmbeddedSampler("P3", f"{name}.embedding.json")
    assert qp.solve(problem(name), sampler=sampler, rounds=2, seed=0).num_reads


def test_runs_are_resumed_into_the_same_comparison(name):
    settings = "--samplers metropolis,tabu(timeout=1) --seeds 2 --rounds 3 --num-reads 8"
    main(["compare", *INPUTS[name], *settings.split(), "--runs", f"{name}.runs", "--out", "again.json"])
    before, again = stored(f"{name}.comparison.json"), stored("again.json")
    assert {key: again[key] for key in before} == before


def test_a_result_has_every_key_that_it_had(name, capsys):
    main(["solve", *INPUTS[name], "--seed", "0", "--rounds", "40", "--json"])
    before, now = stored(f"{name}.result.json"), json.loads(capsys.readouterr().out)
    assert before.keys() <= now.keys()
    assert before["format_version"] == now["format_version"]
    assert before["history"][0].keys() <= now["history"][0].keys()
