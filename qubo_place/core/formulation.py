"""A problem as a penalty model."""

from typing import Generic

from penalties.encoding.penalty_model import PenaltyModel
from qubo_place.core.errors import InputError
from qubo_place.core.method import P


class Formulation(PenaltyModel, Generic[P]):
    """One way to write a problem as a QUBO.

    A subclass's constructor takes the problem, and hands a `Model` to this one. Its ``solution`` decodes
    a row of bits, which are the model's variables in the order in which they were added if all are binary.
    A solution's cost must equal the model's objective, and the problem's ``maximizing`` the model's.
    """

    @classmethod
    def for_search(cls, problem: P, learns_prices: bool, inequalities: str | None) -> PenaltyModel:
        """Return the form that `solve` samples, which may lean on prices if they are learnt."""
        if inequalities is not None:
            raise InputError(
                "inequalities applies to general models alone. This problem's own need no encoding."
            )
        return cls(problem)  # type: ignore[arg-type]

    @staticmethod
    def least_seconds(problem: P) -> float:
        """Estimate the time of one round, as `Method.least_seconds` does."""
        return 0.0

    @staticmethod
    def expanding_seconds(problem: P) -> float:
        """Estimate what that round takes besides, if its rows have to be multiplied out into a BQM."""
        return 0.0
