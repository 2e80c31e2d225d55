"""Checks on single arguments. Each range is tested so that NaN fails it."""

import math
from numbers import Integral, Real
from typing import Any


def whole_number(name: str, value: Any, lowest: int = 1) -> int:
    """Return ``value`` as an int, if it is an integer of at least ``lowest``."""
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}.")
    if value < lowest:
        raise ValueError(f"{name} must be at least {lowest}, got {value}.")
    return int(value)


def between(name: str, value: Any, low: float = 0.0, high: float = math.inf) -> float:
    """Return ``value`` as a float, if it lies strictly between ``low`` and ``high``."""
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    if not low < float(value) < high:
        limits = [f"above {low:g}"] * (low > -math.inf) + [f"below {high:g}"] * (high < math.inf)
        raise ValueError(
            f"{name} must be a finite number {' and '.join(limits)}".rstrip() + f", got {value}."
        )
    return float(value)
