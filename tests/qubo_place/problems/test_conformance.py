"""What every registered problem and each of its methods must do. The manual's example is among them."""

import json
import math
import pickle
from importlib import import_module
from pathlib import Path

import dimod
import numpy as np
import pytest

import qubo_place as qp
from qubo_place.cli import main
from qubo_place.core.inputs import FlowsAndDistances
from qubo_place.core.listing import Listing
from qubo_place.core.problem import digest_of
from qubo_place.core.registry import PROBLEMS, problem_class
from qubo_place.methods.stages import method_class, method_names
from tests import samples

import_module("examples.spacing")

POINTS = "points.csv", "x,y\n0,0\n3,0.5\n3,4\n0.5,4\n7,2\n"
GRAPH = "graph.edges", "a b 2\nb c 1\nc d 4\nd a 1\na c 3\nd e 2\n"
#: A file for each kind of input, and values for the options that have no default or whose default is trivial.
FILES = {
    qp.Places: POINTS,
    qp.Network: GRAPH,
    FlowsAndDistances: ("layout.dat", samples.QAPLIB),
    Listing: ("model.lp", samples.LP),
}
OPTIONS = {"k": 3, "spacing": 3.5}

pytestmark = pytest.mark.parametrize("name", PROBLEMS)


@pytest.fixture
def given(name, tmp_path, monkeypatch):
    """Write a file that the problem reads, and return it with the options."""
    monkeypatch.chdir(tmp_path)
    kind = problem_class(name)
    file, content = next(FILES[found] for found in FILES if found in kind.reads)
    Path(file).write_text(content)
    return file, {option: OPTIONS[option] for option in OPTIONS.keys() & kind.options.declared()}


@pytest.fixture
def problem(name, given):
    return qp.read(given[0], problem=name, **given[1])


@pytest.fixture
def optimum(problem):
    """Enumerate the QUBO's states. Each problem's own tests hold that to an oracle."""
    model = problem.formulate(problem.best_formulation(for_hardware=True))
    return model.decode(dimod.ExactSolver().sample(model.to_bqm(1.0)))[0].cost if model.size <= 16 else None


def test_it_is_described_and_fingerprinted(name, given, problem):
    assert problem.name == name
    assert "\n" not in problem.describe()
    assert digest_of(problem) == digest_of(
        pickle.loads(pickle.dumps(qp.read(given[0], problem=name, **given[1])))
    )


def test_every_method_repeats_and_gives_an_honest_account(name, problem, optimum):
    for method in method_names(problem):
        one, two = (qp.solve(problem, method, seed=1, num_threads=threads) for threads in (1, 2))
        assert json.dumps(one.to_dict()["solution"]) == json.dumps(two.to_dict()["solution"])
        assert math.isfinite(one.cost)
        assert problem.sign * one.cost <= problem.sign * one.raw_cost
        assert (one.sampled_cost is not None) == (one.method in problem.formulations)
        assert one.lower_bound is None or problem.sign * one.lower_bound <= problem.sign * one.cost
        assert optimum is None or method == "kmeans" or one.cost == pytest.approx(optimum)
        costs = problem.random_costs(50, np.random.default_rng(0))
        assert method == "kmeans" or (problem.sign * (costs - one.cost) > -1e-9).all()


def test_every_method_stops_on_a_target_and_keeps_its_best_on_ctrl_c(name, problem):
    for method in method_names(problem):
        cost = qp.solve(problem, method, seed=1, polish=method == "auto").raw_cost
        if (
            method != "continuous" and problem.formulate().families
        ):  # else one anneal is stretched to the limit
            assert (
                problem.sign * qp.solve(problem, method, seed=1, target=cost, time_limit=1e3).cost
                <= problem.sign * cost
            )
        interrupts = [KeyboardInterrupt]

        def interrupt_once(best, _share, interrupts=interrupts):
            if best is not None and interrupts:
                raise interrupts.pop()

        with pytest.raises(qp.Interrupted) as caught:
            qp.solve(problem, method, seed=1, on_progress=interrupt_once)
        assert math.isfinite(caught.value.result.cost)


def test_an_option_that_no_method_declares_is_refused_with_those_that_it_does(name, problem):
    for method in method_names(problem)[1:]:
        with pytest.raises(qp.InputError, match="'nonsense'") as caught:
            qp.solve(problem, method, nonsense=1)
        assert all(option in str(caught.value) for option in method_class(problem, method).declared())


def test_every_command_takes_it(name, given, problem, capsys):
    flags = [
        part
        for option, value in given[1].items()
        for part in ("-k" if option == "k" else f"--{option}", str(value))
    ]

    def run(command, *more):
        assert main([command, given[0], "--problem", name, *flags, "--json", *more]) == 0
        return json.loads(capsys.readouterr().out)

    picture = [] if problem.presenter.why_no_picture() else ["--plot", "a.png"]
    saving = [part for suffix in (".csv", *problem.presenter.writers()) for part in ("--out", f"a{suffix}")]
    cost = run("solve", "--seed", "0", "--report", "a.html", *saving, *picture)["cost"]
    assert run("tune", "--seed", "0", "--save", "tuned.json")["sampled_cost"] == pytest.approx(cost)
    rows = run(
        "compare",
        "--methods",
        ",".join(method_names(problem)[1:]),
        "--seeds",
        "1",
        "--rounds",
        "9",
        "--workers",
        "1",
        "--report",
        "b.html",
    )["rows"]
    assert [row["failed"] for row in rows] == [0] * len(method_names(problem))
    run("export", "--seed", "0", "--out", "model.bqm")
    with open("model.bqm", "rb") as file:
        samples = qp.MetropolisSampler().sample(
            dimod.BQM.from_file(file), num_reads=500, num_sweeps=30, seed=0
        )
    Path("samples.json").write_text(json.dumps(samples.to_serializable()))
    assert run("decode", "--map", "model.bqm", "--samples", "samples.json")["cost"] == pytest.approx(cost)


def test_it_embeds_on_hardware(name, given):
    flags = ["-k", "3"] if "k" in given[1] else []
    assert main(["embed", given[0], "--problem", name, *flags, "--topology", "P4"]) == 0
