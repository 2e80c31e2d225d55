"""Options reach the stages that declare them, and wrong arguments raise the promised error."""

from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest

import qubo_place as qp
from qubo_place.cli import main
from qubo_place.core.registry import PROBLEMS
from tests.paths import ROOT

POINTS = np.random.default_rng(0).random((13, 2))
PROBLEM = qp.KMedian.from_points(POINTS, 2)


class Recording(qp.Geometric):
    def begin(self):
        raise LookupError("the cooling was used")


@pytest.mark.parametrize("cities", [12, 13])
def test_a_cooling_reaches_the_anneal_whatever_auto_starts_with(cities):
    with pytest.raises(LookupError, match="was used"):
        qp.solve(qp.TSP.from_points(POINTS[:cities]), cooling=Recording(), seed=0)


def test_naming_the_default_sampler_asks_for_a_qubo():
    large = qp.KMedian.from_points(np.random.default_rng(0).random((60, 2)), 3)
    assert (qp.solve(large, seed=0).method, qp.solve(large, sampler="metropolis", seed=0).method) == (
        "anneal",
        "compact",
    )


class FirstSites(qp.Method):
    polished = True
    skipped: int = 0

    def run(self, problem, run):
        run.offer(problem.place(self.skipped + np.arange(problem.k)))


def test_a_method_object_is_solved_with_polished_and_compared(tmp_path):
    result = qp.solve(PROBLEM, FirstSites(skipped=1))
    assert (result.method, result.raw_solution.medians.tolist(), result.found_by) == (
        "firstsites",
        [1, 2],
        "polish",
    )
    settings = {"seeds": 1, "rounds": 1, "workers": 1, "runs": tmp_path / "runs"}
    assert (
        qp.compare(PROBLEM, methods=FirstSites(skipped=1), **settings).runs[0]["raw_cost"] == result.raw_cost
    )
    with pytest.raises(qp.InputError, match="other methods"):
        qp.compare(PROBLEM, methods=FirstSites(skipped=2), **settings)


def test_a_plug_ins_options_are_flags(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    assert main(["--plugin", "examples.spacing", "solve", "--help"]) == 0
    assert {"--spacing", "--orders", "--learning-rate", "--max-distance", "--sheet"} <= set(
        capsys.readouterr().out.split()
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: qp.solve(PROBLEM, "nonsense"),
        lambda: qp.solve("a file.csv"),
        lambda: qp.solve(PROBLEM, time_limit=-1),
        lambda: qp.solve(PROBLEM, time_limit="1"),
        lambda: qp.solve(PROBLEM, seed=1.5),
        lambda: qp.solve(PROBLEM, num_threads=0),
        lambda: qp.solve(PROBLEM, sampler="nonsense"),
        lambda: qp.solve(PROBLEM, sampler=5),
        lambda: qp.solve(PROBLEM, sampler_options={"nonsense": 1}),
        lambda: qp.solve(PROBLEM, search="nonsense"),
        lambda: qp.solve(PROBLEM, rounds=0),
        lambda: qp.solve(PROBLEM, multipliers={"nonsense": 1}),
        lambda: qp.solve(PROBLEM, multipliers=-1),
        lambda: qp.solve(PROBLEM, inequalities="slack"),
        lambda: qp.solve(PROBLEM, workers=1.5),
        lambda: qp.solve(PROBLEM, "kmeans", restarts=0),
        lambda: qp.solve(qp.TSP.from_points(POINTS), cooling="slow"),
        lambda: qp.tune(PROBLEM, grid={"nonsense": [1]}),
        lambda: qp.tune(PROBLEM, grid={"onehot": ["high"]}),
        lambda: qp.compare(PROBLEM, seeds=0),
        lambda: qp.compare(PROBLEM, "nonsense"),
        lambda: qp.compare(PROBLEM, nonsense=1),
        lambda: qp.formulate(PROBLEM, "nonsense"),
        lambda: qp.formulate(PROBLEM, nonsense=1),
        lambda: qp.read("no such file.csv", k=1),
        lambda: qp.read(5),
        lambda: qp.load_multipliers("no such file.json"),
        lambda: qp.decode(PROBLEM, [[0]], "no such file.coo"),
        lambda: qp.MaxCut([[0, 1]]),
        lambda: qp.KMedian("table", 1),
        lambda: qp.KMedian.from_points(POINTS, 2, max_distance=-1),
    ],
)
def test_a_wrong_argument_is_an_input_error(call):
    with pytest.raises(qp.InputError):
        call()


@dataclass(frozen=True)
class Choice:
    chosen: list
    cost: float


class Choosing(qp.Formulation):
    def __init__(self, problem):
        self.values, model = problem.values, qp.Model()
        model.maximize(self.values @ model.binary("x", len(self.values)))
        super().__init__(model)

    def solution(self, bits):
        return Choice(np.flatnonzero(bits).tolist(), float(self.values @ bits))


class Gains(qp.Problem):
    name, reads, formulations, maximizing = "gains", (Path,), MappingProxyType({"qubo": Choosing}), True

    def __init__(self, values):
        self.values = values

    @classmethod
    def from_input(cls, found, options):
        return cls(np.loadtxt(found))

    def describe(self):
        return "gains"

    def defining_data(self):
        return [self.values]

    def random_costs(self, count, rng):
        return rng.integers(0, 2, (count, len(self.values))) @ self.values


def test_a_problem_with_its_own_file_and_solutions(tmp_path, monkeypatch):
    monkeypatch.setitem(PROBLEMS, "gains", Gains)
    (tmp_path / "gains.txt").write_text("3 -1 4")
    problem = qp.read(tmp_path / "gains.txt", problem="gains")
    assert qp.solve(problem, seed=0).to_dict()["solution"] == {"chosen": [0, 2]}
    problem.maximizing = False
    with pytest.raises(qp.InputError, match="agree on maximizing"):
        qp.solve(problem)


def test_an_option_cannot_take_a_commands_name():
    with pytest.raises(TypeError, match="'target'"):
        type("Aiming", (qp.Method,), {"__annotations__": {"target": float}})
