"""Refuses at once what would not fit in the memory, or in a time limit.

The seconds here and in each method's ``least_seconds`` are fitted to ``benchmarks/deadlines.py``.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from qubo_place.core.checks import check_memory
from qubo_place.core.errors import InputError, TooLittleTime

# The distance matrix, and one more array of its size, then take 1.6 GB.
MOST_DISTANCES = 100_000_000
MOST_POINTS = 1_000_000
# A first answer may come this many seconds late before the method is refused.
_GRACE = 0.2


def check_size(clients: int, sites: int) -> None:
    """Refuse a distance matrix that would not fit, before it is made."""
    if clients * sites > MOST_DISTANCES:
        raise InputError(
            f"{clients:,} by {sites:,} points make {clients * sites:,} distances; the limit of a matrix is "
            f"{MOST_DISTANCES:,}. Give coordinates, with the method 'anneal', or fewer candidate sites."
        )
    check_memory(
        17 * clients * sites,
        f"A matrix of {clients * sites:,} distances",
        "Give coordinates, with the method 'anneal'.",
    )


def check_points(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(
            f"{count:,} points are more than the limit of {MOST_POINTS:,}. Merge close ones into "
            "weighted points, or split the region."
        )


def check_time(needed: float, limit: float) -> None:
    if needed > limit + _GRACE:
        raise TooLittleTime(
            f"At this size a first answer takes about {needed:.{0 if needed > 10 else 1}f} s, and the time "
            f"limit is {limit:g} s. Raise the limit, or leave it out."
        )


def qubo_seconds(bits: float, products: float = 0, squared_pairs: float = 0, families: int = 0) -> float:
    """Estimate one round. ``products`` are written out, and ``squared_pairs`` come of squaring rows."""
    return 1e-6 * (2.4 * bits + 1.4 * products + 0.3 * squared_pairs + 800 * families)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Rest the garbage collector, which would walk a table's rows again and again and free none."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
