"""Any constrained binary or integer model, as a problem."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from functools import cached_property
from typing import Any

import dimod
import numpy as np

from penalties.expansion import MOST_COUPLINGS
from penalties.model import Model
from penalties.penalty_model import PenaltyModel, Values
from qubo_place.deadlines import qubo_seconds
from qubo_place.dimod_models import from_bqm, from_cqm
from qubo_place.errors import InputError
from qubo_place.problem import Problem, abbreviated


def _penalty_model(problem: "GeneralProblem", inequalities: str = "slack") -> PenaltyModel:
    return PenaltyModel(problem.model, inequalities, presolve=True)


class GeneralProblem(Problem):
    """A user's model. Nothing is known of its structure, so samples are never repaired or polished."""

    name, title = "model", "Model"

    def __init__(self, model: Model) -> None:
        self.model, self.maximizing = model, model.maximizing

    @property
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        return {"qubo": _penalty_model}

    def formulate_for_search(
        self, method: str, learns_prices: bool, inequalities: str | None = None
    ) -> PenaltyModel:
        return self.formulate(method, inequalities=inequalities or ("mixed" if learns_prices else "slack"))

    def defining_data(self) -> Iterable[Any]:
        model = self.model.unmerged() if self.model.unmerged else self.model
        yield model.maximizing, model.labels
        yield from astuple(model.objective.rows)
        for block in model.variables.values():
            yield from (
                block.name,
                block.shape,
                block.start,
                block.low,
                block.high,
                block.encoding,
                block.step,
            )
        for name, family in model.families.items():
            yield name, family.encoding, family.squared
            yield from (family.soft, family.constraint.low, family.constraint.high)
            yield from astuple(family.constraint.expression.rows)

    @cached_property
    def _judge(self) -> PenaltyModel:
        return PenaltyModel(self.model, "prices")

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        judged = self._judge.evaluate(rng.integers(0, 2, (count, self._judge.size), np.int8))
        return self._judge.compiled.sign * judged.costs[judged.feasible]

    def least_seconds(self, method: str) -> float:
        model, pairs = self.model, 0.0
        products = int(model.objective.rows.quadratic.sum())
        for family in model.families.values():
            rows = family.constraint.expression.rows
            pairs += float((np.bincount(rows.row) ** 2).sum()) / 2
        pairs = min(pairs, model.size**2 / 2)
        return (
            0.0 if pairs > MOST_COUPLINGS else qubo_seconds(model.size, products, pairs, len(model.families))
        )

    def describe(self) -> str:
        rows = sum(len(family.constraint.low) for family in self.model.families.values())
        return (
            f"{'maximise' if self.maximizing else 'minimise'} over {self.model.size} "
            f"variable{'s' * (self.model.size != 1)}, under "
            f"{rows} constraint{'s' * (rows != 1)}"
        )

    def _elements(self, solution: Values) -> Iterable[tuple[str, float]]:
        if self.model.labels is not None:
            yield from ((str(label), value) for label, value in solution.items())
            return
        for name, block in self.model.variables.items():
            yield from ((block.element(index), int(value)) for index, value in np.ndenumerate(solution[name]))

    def describe_solution(self, solution: Values) -> tuple[str, str]:
        return "Values not 0", abbreviated(
            [f"{name} = {value}" for name, value in self._elements(solution) if value], 12
        ) or "none"

    def solution_data(self, solution: Values) -> dict[str, Any]:
        # JSON's keys are text, which must not make one variable of 1 and "1".
        key = str if len(set(map(str, solution))) == len(solution) else repr
        values = {key(name): np.asarray(values).tolist() for name, values in solution.items()}
        labels = {
            name: [axis.labels and list(map(str, axis.labels)) for axis in block.axes]
            for name, block in self.model.variables.items()
            if any(axis.labels for axis in block.axes)
        }
        return {"values": values} | ({"labels": labels} if labels else {})

    def restore(self, data: dict[str, Any]) -> None:
        return None

    def solution_table(self, solution: Values) -> Iterable[Sequence[Any]]:
        return [("variable", "value"), *self._elements(solution)]


def dimod_seconds(source: Any) -> float:
    """Estimate the time to a first answer on a dimod model, without the wait for `as_problem`."""
    if isinstance(source, dimod.ConstrainedQuadraticModel):
        rows = len(source.constraint_labels)
        terms = source.num_biases() if rows < 1e5 else 0  # counting them in many rows would itself take long
        return 1e-6 * (50 * rows + 6 * len(source.variables) + 1.5 * terms)
    if isinstance(source, dimod.BinaryQuadraticModel):
        return qubo_seconds(source.num_variables, source.num_interactions)
    return 0.0


def as_problem(source: Any, maximize: bool = False, integers: str = "binary") -> Problem:
    """Accept one of our problems, an array model, or a dimod CQM or BQM."""
    if isinstance(source, dimod.ConstrainedQuadraticModel):
        source = from_cqm(source, integers)
    elif isinstance(source, dimod.BinaryQuadraticModel):
        source = from_bqm(source)
    elif isinstance(source, GeneralProblem):
        source = source.model
    if isinstance(source, Model):
        model = copy.copy(source)  # later changes to the user's model must not reach a result
        model.families, model.variables, model.maximizing = (
            dict(source.families),
            dict(source.variables),
            source.maximizing or maximize,
        )
        return GeneralProblem(model)
    if not isinstance(source, Problem):
        raise TypeError(
            "Expected a problem such as KMedian, a Model, or a dimod CQM or BQM, got "
            f"{type(source).__name__}."
        )
    if maximize:
        raise InputError(f"Only a general model can be maximised, and this is {source.describe()}.")
    return source


def formulate(
    source: Any,
    method: str | None = None,
    *,
    maximize: bool = False,
    integers: str = "binary",
    **options: Any,
) -> PenaltyModel:
    """Write a problem, an array model, or a dimod CQM or BQM as a penalty model.

    Parameters
    ----------
    integers
        How a CQM's integers are spelt: ``"binary"``, ``"one-hot"`` or ``"domain-wall"``.
    inequalities
        For a general model: ``"slack"``, which is exact and the default; ``"prices"`` or
        ``"unbalanced"``, without new bits; or ``"mixed"``, with slack for big-M rows alone.
    """
    return as_problem(source, maximize, integers).formulate(method, **options)
