"""A model as a problem."""

import copy
from collections.abc import Iterable
from dataclasses import astuple
from functools import cached_property
from typing import Any, ClassVar, Self

import dimod
import numpy as np
from numpy.typing import ArrayLike

from penalties.encoding.compilation import cost_of_values
from penalties.encoding.expansion import MOST_COUPLINGS
from penalties.encoding.penalty_model import PenaltyModel, Values
from penalties.modelling.model import Model
from qubo_place.core.errors import InputError
from qubo_place.core.formulation import Formulation
from qubo_place.core.limits import qubo_seconds
from qubo_place.core.listing import Listing
from qubo_place.core.options import ProblemOptions
from qubo_place.core.presenter import Presenter
from qubo_place.core.problem import Formulations, Problem
from qubo_place.core.text import counted
from qubo_place.problems.model import ModelOptions
from qubo_place.problems.model.dimod_models import from_bqm, from_cqm
from qubo_place.problems.model.presenter import ValuesPresenter
from qubo_place.problems.model.restating import restate


class _ModelFormulation(Formulation["ModelProblem"]):
    def __init__(self, problem: "ModelProblem", inequalities: str = "slack") -> None:
        super().__init__(problem.model, inequalities, presolve=True)

    @classmethod
    def for_search(
        cls, problem: "ModelProblem", learns_prices: bool, inequalities: str | None
    ) -> PenaltyModel:
        return cls(problem, inequalities or ("mixed" if learns_prices else "slack"))

    @staticmethod
    def least_seconds(problem: "ModelProblem") -> float:
        model, pairs = problem.model, 0.0
        products = int(model.objective.rows.quadratic.sum())
        for family in model.families.values():
            rows = family.constraint.expression.rows
            pairs += float((np.bincount(rows.row) ** 2).sum()) / 2
        pairs = min(pairs, model.size**2 / 2)
        return (
            0.0 if pairs > MOST_COUPLINGS else qubo_seconds(model.size, products, pairs, len(model.families))
        )


class ModelProblem(Problem[Values]):
    """A problem that a `Model` states. Its method is ``qubo``, and its solutions are `Values`.

    For a problem of your own, subclass it with a ``name``, and a ``from_input`` that builds the model from
    `Places` or a `Network`, which ``reads`` then lists. Unless it has an ``improve``, nothing is polished.
    """

    name, title = "model", "Model"
    options: ClassVar[type[ProblemOptions]] = ModelOptions
    reads: ClassVar[tuple[type, ...]] = (
        Model,
        Listing,
        dimod.ConstrainedQuadraticModel,
        dimod.BinaryQuadraticModel,
    )

    def __init__(self, model: Model, maximize: bool = False) -> None:
        self.model = copy.copy(model)  # later changes to the user's model must not reach a result
        self.model.families, self.model.variables = dict(model.families), dict(model.variables)
        self.maximizing = self.model.maximizing = model.maximizing or maximize

    @classmethod
    def from_input(cls, found: Any, options: ModelOptions) -> Self:
        try:
            if isinstance(found, Listing):
                found = restate(found, options.integers)
            elif isinstance(found, dimod.ConstrainedQuadraticModel):
                found = from_cqm(found, options.integers)
            elif isinstance(found, dimod.BinaryQuadraticModel):
                found = from_bqm(found)
        except ValueError as error:
            raise InputError(
                f"{found.source}: {error}" if isinstance(found, Listing) else str(error)
            ) from None
        return cls(found, options.maximize)

    @property
    def formulations(self) -> Formulations:
        return {"qubo": _ModelFormulation}

    @property
    def presenter(self) -> Presenter[Any, Values]:
        return ValuesPresenter(self.model)

    def evaluate(self, **arrays: ArrayLike) -> Values:
        """Price values for the model's arrays, by name. The cost is infinite if they break a rule."""
        blocks = self.model.variables
        if arrays.keys() != blocks.keys():
            raise InputError(f"Give a value for each of {', '.join(blocks)}, got {', '.join(arrays)}.")
        shaped = {name: np.broadcast_to(arrays[name], block.shape) for name, block in blocks.items()}
        column = np.concatenate([array.ravel() for array in shaped.values()]).astype(np.float64)[:, None]
        return Values(
            {name: array.astype(np.int64) for name, array in shaped.items()},
            cost_of_values(self.model, column),
        )

    def defining_data(self) -> Iterable[object]:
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

    def describe(self) -> str:
        rows = sum(len(family.constraint.low) for family in self.model.families.values())
        sense = "maximise" if self.maximizing else "minimise"
        return f"{sense} over {counted(self.model.size, 'variable')}, under {counted(rows, 'constraint')}"
