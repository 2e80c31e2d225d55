"""Every part of a tuned penalty, in words and in tables."""

from collections.abc import Iterator

import numpy as np

from penalties.encoding.multipliers import KEPT, OFFSETS, ONES, Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.encoding.rows import EQUAL, OPEN, PAIRED
from penalties.encoding.weighted import QuboSize
from qubo_place.core.text import counted

#: The headings of `penalty_lines`.
HEADINGS = ("Weights", "Extra weights", "Prices", "Reshaped by", "Temperatures", "Encoding", "QUBO")
_FORMS = {EQUAL: "g²", PAIRED: "g (g + 1) / 2", OPEN: "g (g + step)"}


def _span(values: np.ndarray) -> str:
    low, high = f"{values.min():.4g}", f"{values.max():.4g}"
    return low if low == high else f"{low} to {high}"


def _by_family(arrays: dict[str, np.ndarray]) -> str:
    return ", ".join(f"{name} {_span(values)}" for name, values in arrays.items() if values.any())


def _size_line(size: QuboSize) -> str:
    notes = [f"of {size.bits:,}"] * (size.sampled_bits < size.bits)
    notes += [f"presolve left {size.free_bits:,}"] * (size.free_bits < size.bits)
    bits = counted(size.sampled_bits, "bit") + (f" ({'; '.join(notes)})" if notes else "")
    couplings = ("" if size.counted else "up to ") + counted(size.couplings, "coupling")
    return f"{bits}, {couplings}, precision of {counted(size.precision_bits, 'binary digit')}"


def penalty_lines(model: PenaltyModel, multipliers: Multipliers, size: QuboSize) -> Iterator[tuple[str, str]]:
    """Yield a heading and a line for each part, which is empty where the penalty has no such part."""
    shaping = {
        name: own for name, own in multipliers.shaping.items() if name not in (KEPT, ONES, *OFFSETS[:2])
    }
    grid, betas = model.compiled.grid, multipliers.beta_range
    encodings = [
        multipliers.inequalities and f"inequalities {multipliers.inequalities}",
        multipliers.integers and f"integers {multipliers.integers}",
        len(grid) and f"continuous variables on a grid of {_span(grid)}",
    ]
    lines = [
        ", ".join(f"{name} {weight:.4g}" for name, weight in multipliers.items()),
        _by_family(multipliers.extra_weights),
        _by_family(multipliers.prices),
        _by_family({name.replace("_", " "): own for name, own in shaping.items()}),
        f"{1 / betas[0]:.4g} down to {1 / betas[1]:.4g}" if betas and min(betas) > 0 else "",
        "; ".join(str(own) for own in encodings if own),
        _size_line(size),
    ]
    return zip(HEADINGS, lines, strict=True)


def penalty_table(model: PenaltyModel, multipliers: Multipliers, most: int) -> list[list[str]]:
    """Return a header, and the first so many rows' whole weights and prices, with all their digits."""
    table = [["Family", "Row", "Weight", "On", "Price on g"]]
    for name, squares in model.compiled.squares.items():
        weights = multipliers[name] + multipliers.extra_weights.get(name, np.zeros(len(squares)))
        prices = multipliers.prices.get(name, np.zeros(len(squares)))
        table += [
            [
                name,
                str(row),
                repr(float(weights[row])),
                _FORMS[int(squares.kind[row])],
                repr(float(prices[row])),
            ]
            for row in range(min(len(squares), most + 1 - len(table)))
        ]
    return table
