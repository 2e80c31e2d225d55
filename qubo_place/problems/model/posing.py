"""From whatever a user hands over to a problem."""

from typing import Protocol, TypeAlias

import dimod
from typing_extensions import TypeVar

from penalties.encoding.penalty_model import PenaltyModel
from penalties.modelling.model import Model
from penalties.modelling.values import Values
from qubo_place.core.errors import InputError, WrongArgument
from qubo_place.core.incumbent import Solution
from qubo_place.core.limits import qubo_seconds
from qubo_place.core.problem import Problem
from qubo_place.problems.model import ModelOptions
from qubo_place.problems.model.problem import ModelProblem


class DimodModel(Protocol):
    """A CQM or a BQM. A checker takes dimod's own classes for any type at all, which would hide `Found`."""

    def to_file(self) -> object: ...


#: The type of a problem's solutions. A model's are `Values`.
Found = TypeVar("Found", bound=Solution, default=Values)
Solvable: TypeAlias = Problem[Found] | Model | DimodModel


def dimod_seconds(source: object) -> float:
    """Estimate the time to a first answer on a dimod model, without the wait for `as_problem`."""
    if isinstance(source, dimod.ConstrainedQuadraticModel):
        rows = len(source.constraint_labels)
        terms = source.num_biases() if rows < 1e5 else 0  # counting them in many rows would itself take long
        return 1e-6 * (7 * rows + 0.7 * len(source.variables) + 0.15 * terms)
    if isinstance(source, dimod.BinaryQuadraticModel):
        return qubo_seconds(source.num_variables, source.num_interactions)
    return 0.0


def as_problem(source: object, maximize: bool = False, integers: str | None = None) -> Problem:
    """Accept a problem, an array model, or a dimod CQM or BQM."""
    if type(source) is ModelProblem or isinstance(source, ModelProblem.reads):
        model = source.model if isinstance(source, ModelProblem) else source
        return ModelProblem.from_input(model, ModelOptions(maximize=maximize, integers=integers))
    if not isinstance(source, Problem):
        raise WrongArgument(
            "Expected a problem such as KMedian, a Model, or a dimod CQM or BQM, got "
            f"{type(source).__name__}."
        )
    if maximize:
        raise InputError(f"Only a general model can be maximised, and this is {source.describe()}.")
    return source


def formulate(
    source: object,
    method: str | None = None,
    *,
    maximize: bool = False,
    integers: str | None = None,
    **options: object,
) -> PenaltyModel:
    """Write a problem, an array model, or a dimod CQM or BQM as a penalty model.

    Parameters
    ----------
    method
        One of a problem's QUBO methods, by default the first.
    maximize
        Whether to maximise a dimod model's objective. The BQM is minimised all the same.
    integers
        How a CQM's integers are spelt: ``"binary"``, ``"steps"``, ``"one-hot"`` or ``"domain-wall"``.
    continuous_step
        The grid of a model's continuous variables. By default, a hundredth to a thousandth of their range.
    inequalities
        For a general model: ``"slack"``, which is exact and the default; ``"prices"`` or
        ``"unbalanced"``, without new bits; or ``"mixed"``, with slack for big-M rows alone.
    """
    return as_problem(source, maximize, integers).formulate(method, **options)
