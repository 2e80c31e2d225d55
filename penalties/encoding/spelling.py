"""A model's variables as sums of bits."""

from typing import NamedTuple

import numpy as np

from penalties.encoding.bits import Bits
from penalties.encoding.pins import Pins
from penalties.encoding.rows import Check
from penalties.modelling.model import Model, Variables, one_of
from penalties.modelling.polynomials import Polynomials

# A continuous variable's step is the power of ten that cuts its range into at least so many.
_LEAST_GRID_STEPS = 100


class Choices(NamedTuple):
    """How to encode the rows and the numbers that name no encoding of their own."""

    inequalities: str = "slack"
    presolve: bool = False
    integers: str = "binary"
    continuous_step: float | None = None


class Spelt(NamedTuple):
    """The variables over bits, what holds those bits, and `Compiled.integers` and `Compiled.grid`."""

    values: Polynomials
    pins: Pins
    checks: dict[str, Check]
    integers: str | None
    grid: np.ndarray


def _steps(model: Model, block: Variables, given: float | None) -> np.ndarray:
    ranges = block.high - block.low
    if np.isinf(ranges).any():
        raise ValueError(
            f"{'Integer' if block.step else 'Continuous'} variable "
            f"{model.name_of(block.start + int(np.isinf(ranges).argmax()))} is unbounded, and a QUBO needs a "
            "bit for each of its binary digits. Give it bounds, or use the method 'hybrid'."
        )
    if block.step or given is not None:
        return np.full(len(ranges), block.step or given, np.float64)
    return 10 ** np.floor(np.log10(np.where(ranges > 0, ranges / _LEAST_GRID_STEPS, 1)) + 1e-9)


def spell_variables(model: Model, narrowed: dict[str, Variables], choices: Choices, bits: Bits) -> Spelt:
    one_of("integers", choices.integers, ("binary", "steps"))
    if choices.continuous_step is not None and not 0 < choices.continuous_step < np.inf:
        raise ValueError(f"continuous_step must be a positive number, got {choices.continuous_step!r}.")
    values, pins, checks, chosen, grid = [], Pins(), {}, None, np.zeros(0)
    for name, stated in model.variables.items():
        block = narrowed.get(name, stated)
        steps, encoding = _steps(model, block, choices.continuous_step), block.encoding
        pinned = (stated.high - stated.low == block.step) & (block.low == block.high)
        pinned &= encoding == "binary" and block.step > 0
        highest = np.floor((block.high - block.low) / steps + (0 if block.step else 1e-9)) + pinned
        if block.any_encoding and (highest > 2).any():
            encoding = chosen = choices.integers
        if encoding == "binary":
            counts = bits.integers(name, highest)
        elif encoding == "steps":
            counts = bits.in_steps(name, highest)
        elif encoding == "one-hot":
            counts, sums = bits.one_hot(name, highest)
            checks[f"{name}_one_hot"] = Check.exact(sums, np.ones(len(sums)), np.ones(len(sums)))
        else:
            counts, rises = bits.domain_wall(name, highest)
            checks[f"{name}_domain_wall"] = Check.exact(
                rises.over_bits(), np.full(len(rises), -np.inf), np.zeros(len(rises))
            )
        pins.add(counts.first[pinned[counts.row]], (block.low > stated.low)[pinned])
        values.append(counts.scaled(steps).shifted(np.where(pinned, stated.low, block.low)))
        grid = grid if block.step else np.append(grid, steps[block.high > block.low])
    return Spelt(Polynomials.stack(values), pins, checks, chosen, grid)
