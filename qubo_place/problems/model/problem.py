"""A model as a problem: how it is read, and which methods it has."""

from typing import Any, ClassVar, Self

import dimod
import numpy as np

from penalties.encoding.expansion import MOST_COUPLINGS
from penalties.encoding.penalty_model import PenaltyModel
from penalties.modelling.model import Model
from penalties.modelling.values import Values
from qubo_place.core.errors import InputError
from qubo_place.core.formulation import Formulation
from qubo_place.core.limits import qubo_seconds
from qubo_place.core.listing import Listing
from qubo_place.core.options import ProblemOptions
from qubo_place.core.presenter import Presenter
from qubo_place.core.problem import Formulations, Methods, by_name
from qubo_place.problems.model import ModelOptions
from qubo_place.problems.model.dimod_models import from_bqm
from qubo_place.problems.model.instance import ModelInstance
from qubo_place.problems.model.listed import arrays_of_cqm, arrays_of_listing
from qubo_place.problems.model.methods import AnnealRows, Hybrid, Milp
from qubo_place.problems.model.presenter import ValuesPresenter
from qubo_place.problems.model.restating import restate

# Up to this many bits and terms, ``auto`` samples the QUBO first.
_SMALL_BITS, _SMALL_TERMS = 256, 50_000
# Encoding a row's term takes as long as multiplying out so many pairs.
_PAIRS_A_TERM = 2


def _compares_numbers(model: Model) -> bool:
    """Say whether some row takes one number from another, as in ``start + 3 <= other``.

    Only flips of many binary digits at once would move both, so such numbers are spelt in steps.
    """
    numbers = np.concatenate(
        [[False], *(own.high - own.low > 2 * own.step for own in model.variables.values())]
    )[1:]
    for family in model.families.values() if numbers.any() else ():
        rows = family.constraint.expression.rows
        added, taken = (
            rows.sum_by_row(numbers[rows.first] & (sign * rows.coefficient > 0)) for sign in (1, -1)
        )
        if (added * taken).any():
            return True
    return False


class _ModelFormulation(Formulation[ModelInstance]):
    def __init__(
        self, problem: ModelInstance, inequalities: str = "slack", continuous_step: float | None = None
    ) -> None:
        super().__init__(problem.model, inequalities, presolve=True, continuous_step=continuous_step)

    @classmethod
    def for_search(
        cls, problem: ModelInstance, learns_prices: bool, inequalities: str | None
    ) -> PenaltyModel:
        if learns_prices and _compares_numbers(problem.model):
            return PenaltyModel(problem.model, inequalities or "prices", presolve=True, integers="steps")
        return cls(problem, inequalities or ("prices" if learns_prices else "slack"))

    @staticmethod
    def least_seconds(problem: ModelInstance) -> float:
        model = problem.model
        products = int(model.objective.rows.quadratic.sum())
        terms = problem.count_terms() - products
        return qubo_seconds(model.size, products, _PAIRS_A_TERM * terms, len(model.families))

    @staticmethod
    def expanding_seconds(problem: ModelInstance) -> float:
        sides = (family.constraint.expression.rows for family in problem.model.families.values())
        pairs = (
            min(sum(float((np.bincount(rows.row) ** 2).sum()) for rows in sides), problem.model.size**2) / 2
        )
        return 0.0 if pairs > MOST_COUPLINGS else qubo_seconds(0, 0, pairs)


class ModelProblem(ModelInstance):
    """A problem that a `Model` states. Its solutions are `Values`.

    Its methods are ``qubo``, ``anneal``, ``milp`` and ``hybrid``, which joins the last two.

    For a problem of your own, subclass it with a ``name``, and a ``from_input`` that builds the model from
    `Places` or a `Network`, which ``reads`` then lists. Unless it has an ``improve``, nothing is polished.
    """

    name, title = "model", "Model"
    first_share = 0.1
    options: ClassVar[type[ProblemOptions]] = ModelOptions
    reads: ClassVar[tuple[type, ...]] = (
        Model,
        Listing,
        dimod.ConstrainedQuadraticModel,
        dimod.BinaryQuadraticModel,
    )

    @classmethod
    def from_input(cls, found: Any, options: ModelOptions) -> Self:
        try:
            if isinstance(found, Listing):
                found = restate(arrays_of_listing(found), options.integers)
            elif isinstance(found, dimod.ConstrainedQuadraticModel):
                found = restate(arrays_of_cqm(found), options.integers)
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

    @property
    def methods(self) -> Methods:
        return by_name(AnnealRows, Hybrid, Milp)

    def auto_methods(self) -> list[str]:
        if not self.fits_in_bits:
            return ["hybrid"]
        blocks, families = self.model.variables.values(), self.model.families.values()
        bits = np.concatenate([[0], *(np.log2((own.high - own.low) // own.step + 1) for own in blocks)])
        if bits.max() <= 1 and not any(len(family.constraint.low) for family in families):
            return ["qubo"]  # nothing beats the lane kernel on these
        return (
            ["qubo", "hybrid"]
            if bits.sum() <= _SMALL_BITS and self.count_terms() <= _SMALL_TERMS
            else ["hybrid"]
        )
