"""Refuses a time limit that would end before a method's first answer.

The seconds here and in each problem's ``least_seconds`` are fitted to ``benchmarks/deadlines.py``.
"""

from qubo_place.errors import TooLittleTime

# A first answer may come this many seconds late before the method is refused.
_GRACE = 0.2


def check_time(needed: float, limit: float) -> None:
    if needed > limit + _GRACE:
        raise TooLittleTime(
            f"At this size a first answer takes about {needed:.{0 if needed > 10 else 1}f} s, and the time "
            f"limit is {limit:g} s. Raise the limit, or leave it out."
        )


def qubo_seconds(bits: float, products: float = 0, squared_pairs: float = 0, families: int = 0) -> float:
    """Estimate one round. ``products`` are written out, and ``squared_pairs`` come of squaring rows."""
    return 1e-6 * (2.4 * bits + 1.4 * products + 0.3 * squared_pairs + 800 * families)
