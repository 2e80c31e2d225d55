"""Checks on single arguments. Each range is tested so that NaN fails it."""

import math
from numbers import Integral, Real


def whole_number(name: str, value: object, lowest: int = 1) -> int:
    """Return ``value`` as an int, if it is an integer of at least ``lowest``."""
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}.")
    if int(value) < lowest:
        raise ValueError(f"{name} must be at least {lowest}, got {value}.")
    return int(value)


def between(name: str, value: object, low: float = 0.0, high: float = math.inf) -> float:
    """Return ``value`` as a float, if it lies strictly between ``low`` and ``high``."""
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    if not low < float(value) < high:
        limits = [
            f"{side} {limit:g}" for side, limit in (("above", low), ("below", high)) if math.isfinite(limit)
        ]
        raise ValueError(
            f"{name} must be a finite number {' and '.join(limits)}".rstrip() + f", got {value}."
        )
    return float(value)


def check_version(data: object, newest: int, source: object, kind: str) -> None:
    """Refuse JSON data that is not in one of our stored formats, or is in a later release's."""
    found = data.get("format_version") if isinstance(data, dict) else None
    if found is None:
        raise ValueError(f"{source} is not {kind}.")
    if found not in range(1, newest + 1):
        raise ValueError(
            f"{source} has format version {found!r}, and this release reads up to {newest}. Upgrade "
            "qubo-place."
        )
