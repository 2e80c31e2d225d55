"""The labels that pandas objects bring to an expression's axes. An axis has one labelling."""

import sys
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(eq=False)
class Axis:
    """Axes that have met, position by position, are one from then on."""

    _labels: list[Hashable] | None = None
    _joined_to: "Axis | None" = None

    @property
    def _root(self) -> "Axis":
        axis = self
        while axis._joined_to is not None:
            axis = axis._joined_to
        return axis

    @property
    def labels(self) -> list[Hashable] | None:
        return self._root._labels

    def meet(self, other: "Axis") -> None:
        """Refuse labels that differ. Reordering would leave a solution's array in an order nobody chose."""
        one, other = self._root, other._root
        if one is other:
            return
        if one._labels is not None and other._labels is not None and one._labels != other._labels:
            at = next(
                at
                for at, pair in enumerate(zip(one._labels, other._labels, strict=True))
                if pair[0] != pair[1]
            )
            kind = (
                "the same labels in another order"
                if set(one._labels) == set(other._labels)
                else "other labels"
            )
            raise ValueError(
                f"Data with {kind} meet the same variables: position {at} is {one._labels[at]!r} in one and "
                f"{other._labels[at]!r} in another. Give all the same index, as with "
                "second.reindex(first.index), or pass arrays to go by position."
            )
        one._labels, other._joined_to = one._labels or other._labels, one


def axes_of(value: Any, ndim: int) -> tuple[Axis, ...]:
    """Return new axes, with the labels of a Series or a DataFrame."""
    if hasattr(value, "iloc"):
        return tuple(Axis(index.tolist()) for index in value.axes)
    return tuple(Axis() for _ in range(ndim))


def meet(
    one: tuple[Axis, ...], shape: tuple[int, ...], other: tuple[Axis, ...], other_shape: tuple[int, ...]
) -> tuple[Axis, ...]:
    """Return the axes of two arrays that are broadcast together."""
    if len(other) > len(one):
        return meet(other, other_shape, one, shape)
    axes = list(one)
    for at in range(-len(other), 0):
        if shape[at] == other_shape[at] > 1:
            one[at].meet(other[at])
        elif shape[at] == 1:
            axes[at] = other[at]
    return tuple(axes)


def indexed(axes: tuple[Axis, ...], key: Any, ndim: int) -> tuple[Axis, ...]:
    """Return the axes of an indexed array. One that is cut or rearranged is new."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if not all(part is None or part is ... or isinstance(part, int | np.integer | slice) for part in parts):
        return axes_of(None, ndim)
    whole = [slice(None)] * (len(axes) - sum(part is not None and part is not ... for part in parts))
    at = parts.index(...) if ... in parts else len(parts)
    own, kept = iter(axes), []
    for part in [*parts[:at], *whole, *parts[at + 1 :]]:
        axis = Axis() if part is None else next(own)
        if part is None or isinstance(part, slice):
            kept.append(axis if part in (None, slice(None)) else Axis())
    return tuple(kept) if len(kept) == ndim else axes_of(None, ndim)


def left_of_matmul() -> Any:
    """Return the pandas object whose ``@`` is turning an expression into an array, if one is.

    pandas defers to us for every other operator. For this one, only its call has its labels.
    """
    caller = sys._getframe(2)
    operand = caller.f_locals.get("self") if caller.f_code.co_name == "dot" else None
    return operand if hasattr(operand, "iloc") else None
