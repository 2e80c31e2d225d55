"""Checks on arguments, which raise `InputError`."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from penalties.encoding import memory
from penalties.modelling import model
from qubo_place.core.errors import InputError, as_input_errors
from qubo_place.core.text import abbreviated
from samplers.support import checks

whole_number = as_input_errors()(checks.whole_number)
between = as_input_errors()(checks.between)
check_version = as_input_errors()(checks.check_version)
one_of = as_input_errors()(model.one_of)
check_memory = as_input_errors()(memory.check_memory)


def optional_count(name: str, value: object) -> int | None:
    return None if value is None else whole_number(name, value)


def as_table(name: str, values: ArrayLike) -> np.ndarray:
    """Copy to a float64 array of two dimensions, neither empty."""
    try:
        table = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular table of numbers: {error}") from None
    if table.ndim != 2 or not table.size:
        raise InputError(
            f"{name} must be a table with at least one row and one column, got shape {table.shape}."
        )
    return table


def as_square(name: str, values: ArrayLike) -> np.ndarray:
    table = as_table(name, values)
    if len(table) != table.shape[1]:
        raise InputError(f"{name} must be square, got shape {table.shape}. For coordinates, use from_points.")
    return table


def refuse_cells(name: str, values: np.ndarray, good: np.ndarray, rule: str) -> None:
    """Name the first cell that breaks a rule."""
    if not good.all():
        at = np.unravel_index(good.argmin(), good.shape)
        raise InputError(f"{name}[{', '.join(map(str, at))}] is {values[at]}, but {rule}.")


def checked_permutation(name: str, order: Iterable[int], size: int) -> np.ndarray:
    values = np.array(order if isinstance(order, np.ndarray) else list(order))
    if values.dtype.kind not in "iu" or not np.array_equal(np.sort(values), np.arange(size)):
        raise InputError(
            f"{name} must hold each index from 0 to {size - 1} once, got {abbreviated(values.tolist(), 8)}."
        )
    return values.astype(np.int64)
