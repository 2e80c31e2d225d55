"""K-median."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from qubo_place.core.options import MethodOptions, ProblemOptions, option

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class KMedianOptions(ProblemOptions):
    k: int | None = option(None, "How many sites to open.", flag="-k")
    weight: str | None = option(
        None, "Weigh each client's distance by this column.", metavar="COLUMN", names_column=True
    )
    open_sites: Iterable[object] = option(
        (), "Sites that are open already. They count towards k.", flag="--open", metavar="NAMES", repeats=True
    )
    max_distance: float | None = option(None, "No client may go farther than this.")
    capacity: float | str | None = option(
        None, "How much demand a site can take.", metavar="NUMBER|COLUMN", names_column=True
    )
    demand: "ArrayLike | None" = option(
        None,
        "What each client takes of a capacity.  [default: its weight]",
        metavar="NUMBER|COLUMN",
        names_column=True,
    )


class ContinuousOptions(MethodOptions):
    num_steps: int | None = option(None, "For continuous: the moves of each track.")
    cycles: int = option(3, "For continuous: how often it cools.")


class KMeansOptions(MethodOptions):
    restarts: int | None = option(None, "For kmeans: how many seedings.")


class GuessingOptions(MethodOptions):
    guesses: int | None = option(None, "For random: how many guesses.")
