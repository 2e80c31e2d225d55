"""What every method is."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from qubo_place.core.options import MethodOptions
from qubo_place.core.run import Run

P = TypeVar("P")


class Method(MethodOptions, ABC, Generic[P]):
    """A way to solve problems of the type ``P``: frozen options as fields, and one `run`.

    `solve` and `compare` take an instance, or after `register_method` its name with its options as keywords.

    Attributes
    ----------
    name
        By default the class's name in lower case.
    polished
        Whether the problem's local search follows.
    leaves_time
        Whether a twentieth of a time limit is held back from it, for polish and the bound.
    """

    name: ClassVar[str]
    polished: ClassVar[bool] = False
    leaves_time: ClassVar[bool] = True

    def __init_subclass__(cls, **settings: object) -> None:
        super().__init_subclass__(**settings)
        cls.name = vars(cls).get("name", cls.__name__.lower())

    @abstractmethod
    def run(self, problem: P, run: Run) -> None:
        """Offer solutions to the run."""

    def least_seconds(self, problem: P) -> float:
        """Estimate the time to a first answer, to refuse a shorter limit. It is 0 past a size limit."""
        return 0.0
