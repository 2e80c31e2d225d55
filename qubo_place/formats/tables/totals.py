"""Rows that sum other rows up. They are known by their values, in any language."""

from collections.abc import Iterator

import numpy as np

# Totals of rounded numbers miss by a little.
_ROUNDING = 5e-3
# Small whole numbers add up by chance, unless this many take part.
_LEAST_TERMS = 6
_RARE = 5e-4


def _adds_up(parts: np.ndarray, total: np.ndarray) -> bool:
    terms = (parts != 0).sum(axis=0)
    return bool(
        np.isclose(parts.sum(axis=0), total, rtol=_ROUNDING, atol=0).all()
        and terms[terms > 1].sum() >= min(_LEAST_TERMS, 3 * parts.shape[1])
    )


def _subtotals(values: np.ndarray) -> Iterator[int]:
    start, running = 0, 0.0
    for at, own in enumerate(values.sum(axis=1).tolist()):
        if abs(own - running) <= _ROUNDING * abs(own) and own and _adds_up(values[start:at], values[at]):
            yield at
            start, running = at + 1, 0.0
        else:
            running += own


def totals(values: np.ndarray) -> list[int]:
    """Return the rows that add up those since the last subtotal, or at either end all the others."""
    values = np.nan_to_num(values[:, :64], posinf=0)
    found = list(_subtotals(values))
    for at in {0, *range(max(0, len(values) - 3), len(values))} - set(found):
        others = np.arange(1, len(values)) if at == 0 else np.arange(at)
        if _adds_up(values[others[~np.isin(others, found)]], values[at]):
            found.append(at)
    return sorted(found)


def _half_unit(value: float) -> float:
    """Return half a unit in the last decimal that a number was written with."""
    decimals = next((places for places in range(9) if round(value, places) == value), 9)
    return 0.501 * 10.0**-decimals


def statistics(values: np.ndarray, named: list[int]) -> list[int]:
    """Return the last rows that hold the least, greatest, mean or median of those above them.

    Where the values could well agree by chance, only a row that is ``named`` so counts.
    """
    values, found = values[:, :64], list[int]()
    for at in range(max(2, len(values) - 3), len(values)):
        above, own = np.delete(values[:at], found, axis=0), values[at]
        if not (np.abs(values[: at + 1]) < 1e140).all() or (above == own).all(axis=1).any():
            continue
        rounding = min(map(_half_unit, own.tolist()))
        chance = np.prod(rounding / np.maximum(above.std(axis=0), rounding))
        summaries = (summary(above, axis=0) for summary in (np.min, np.max, np.mean, np.median))
        if (chance < _RARE or at in named) and any((abs(own - row) <= rounding).all() for row in summaries):
            found.append(at)
    return found
