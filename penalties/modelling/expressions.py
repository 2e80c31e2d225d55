"""Arrays of linear and quadratic expressions, with NumPy's broadcasting."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from penalties.modelling import axes as labelling
from penalties.modelling import notation
from penalties.modelling.axes import Axis
from penalties.modelling.notation import Notation, Page
from penalties.modelling.polynomials import Polynomials

Operand: TypeAlias = "Expression | ArrayLike"


def finite_array(values: object, what: str) -> np.ndarray:
    """Copy numbers of any type, `fractions.Fraction` included, into a float64 array."""
    if isinstance(values, Mapping):
        raise TypeError(f"{what} cannot be a mapping, since variables have no labels. Pass a pandas Series.")
    array = np.array(values, np.float64)
    if not np.isfinite(array).all():
        at = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ValueError(f"{what} must be finite, got {array[at]}" + (f" at index {at}." if at else "."))
    return array


class Expression:
    """An array of polynomials in one model's variables. Make variables with `Model.binary`.

    It supports ``+ - * / @ **2``, indexing, `sum`, ``T`` and the comparisons ``== <= >=``. The
    pandas objects that meet along one axis must have the same labels, in the same order.
    """

    __array_ufunc__ = None  # makes `array * expression` come here
    __array_priority__ = __pandas_priority__ = 10_000

    def __init__(
        self, owner: object, shape: tuple[int, ...], rows: Polynomials, written: Notation,
        axes: tuple[Axis, ...] | None = None,
    ) -> None:  # fmt: skip
        self.owner, self.shape, self.rows, self.written = owner, shape, rows, written
        self.axes = labelling.axes_of(None, len(shape)) if axes is None else axes

    @classmethod
    def of(cls, value: Operand, what: str = "A coefficient") -> "Expression":
        """Return an expression as it is, and numbers as a constant one."""
        if isinstance(value, Expression):
            return value
        array = finite_array(value, what)
        axes = labelling.axes_of(value, array.ndim)
        return cls(None, array.shape, Polynomials.linear(array.ravel()), notation.data(array), axes)

    def numbers_for(self, values: ArrayLike, what: str) -> np.ndarray:
        """Return one of these numbers for each element."""
        given = Expression.of(values, what)
        array = np.broadcast_to(given.rows.constant.reshape(given.shape), self.shape).ravel()
        labelling.meet(self.axes, self.shape, given.axes, given.shape)
        return array

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        """Return the elements one by one, which is how pandas' ``@`` takes them."""
        if (left := labelling.left_of_matmul()) is not None and left.shape[-1:] == self.shape[:1]:
            self.axes[0].meet(labelling.axes_of(left, left.ndim)[-1])
        elements = np.empty(self.shape, object)
        for index in np.ndindex(self.shape):
            elements[index] = self[index]
        return elements

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> "Expression":
        return self._rearranged(self._places.T, self.written.transposed(), self.axes[::-1])

    @cached_property
    def _places(self) -> np.ndarray:
        return np.arange(len(self.rows)).reshape(self.shape)

    def _rearranged(self, places: np.ndarray, written: Notation, axes: tuple[Axis, ...]) -> "Expression":
        return Expression(self.owner, places.shape, self.rows.take(places.ravel()), written, axes)

    def _broadcast(self, shape: tuple[int, ...], axes: tuple[Axis, ...]) -> "Expression":
        if shape == self.shape:
            return self
        return self._rearranged(
            np.broadcast_to(self._places, shape), self.written.broadcast(self.shape), axes
        )

    def _aligned(self, value: Operand) -> tuple["Expression", "Expression"]:
        other = Expression.of(value)
        if None not in (self.owner, other.owner) and self.owner is not other.owner:
            raise ValueError("These expressions belong to different models.")
        shape = np.broadcast_shapes(self.shape, other.shape)
        axes = labelling.meet(self.axes, self.shape, other.axes, other.shape)
        return self._broadcast(shape, axes), other._broadcast(shape, axes)

    def _combined(self, sign: str, value: Operand) -> "Expression":
        left, right = self._aligned(value)
        rows = left.rows + right.rows.scaled(-1 if sign == "-" else 1) if sign else left.rows * right.rows
        return Expression(
            left.owner or right.owner,
            left.shape,
            rows,
            notation.joined(left.written, sign, right.written),
            left.axes,
        )

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, key: Any) -> "Expression":
        places = np.asarray(self._places[key])
        axes = labelling.indexed(self.axes, key, places.ndim)
        return self._rearranged(places, notation.indexed(self.written, self.shape, key), axes)

    def sum(self, axis: int | tuple[int, ...] | None = None, out: None = None) -> "Expression":
        """Add over the given axes, or over all. ``out`` is here for `numpy.sum` alone."""
        axes = normalize_axis_tuple(range(self.ndim) if axis is None else axis, self.ndim)
        shape = tuple(extent for at, extent in enumerate(self.shape) if at not in axes)
        targets = np.broadcast_to(
            np.expand_dims(np.arange(math.prod(shape)).reshape(shape), axes), self.shape
        )
        written = notation.summed(self.written, self.ndim, axes)
        kept = tuple(own for at, own in enumerate(self.axes) if at not in axes)
        return Expression(
            self.owner, shape, self.rows.gather(targets.ravel(), math.prod(shape)), written, kept
        )

    def __add__(self, other: Operand) -> "Expression":
        return self._combined("+", other)

    def __radd__(self, other: Operand) -> "Expression":
        return Expression.of(other) + self

    def __sub__(self, other: Operand) -> "Expression":
        return self._combined("-", other)

    def __rsub__(self, other: Operand) -> "Expression":
        return Expression.of(other) - self

    def __mul__(self, other: Operand) -> "Expression":
        return self._combined("", other)

    def __rmul__(self, other: Operand) -> "Expression":
        return Expression.of(other) * self

    def __neg__(self) -> "Expression":
        written = notation.filled("-%s", (self.written, notation.SUMMATION), binding=notation.SUM)
        return Expression(self.owner, self.shape, self.rows.scaled(-1), written, self.axes)

    def __truediv__(self, other: Operand) -> "Expression":
        if isinstance(other, Expression) or not np.all(divisor := finite_array(other, "A divisor")):
            raise ValueError("An expression can be divided by numbers other than zero, and by nothing else.")
        inverse = Expression.of(1 / divisor)
        inverse.axes = labelling.axes_of(other, divisor.ndim)
        return inverse * self

    def __pow__(self, exponent: int) -> "Expression":
        if exponent != 2:
            raise ValueError(f"An expression can be squared, but not raised to {exponent!r}.")
        written = notation.filled("{%s}^2", (self.written, notation.ATOM))
        return Expression(self.owner, self.shape, self.rows * self.rows, written, self.axes)

    def __matmul__(self, value: Operand) -> "Expression":
        other = Expression.of(value)
        if {self.ndim, other.ndim} - {1, 2} or self.shape[-1] != other.shape[0]:
            raise ValueError(
                f"@ needs vectors or matrices that fit, got shapes {self.shape} and {other.shape}."
            )
        if other.ndim == 1:
            return (self * other).sum(axis=-1)
        return (self[(*[slice(None)] * self.ndim, None)] * other).sum(axis=-2)

    def __rmatmul__(self, other: Operand) -> "Expression":
        return Expression.of(other) @ self

    def _compared(self, sign: str, value: Operand, low: float, high: float) -> "Constraint":
        left, right = self._aligned(value)
        written = notation.related(sign, left.written, right.written)
        rows = left - right
        return Constraint(rows, np.full(len(rows.rows), low), np.full(len(rows.rows), high), written)

    def __eq__(self, other: Operand) -> "Constraint":  # type: ignore[override]
        return self._compared("=", other, 0.0, 0.0)

    def __le__(self, other: Operand) -> "Constraint":
        return self._compared(r"\le", other, -np.inf, 0.0)

    def __ge__(self, other: Operand) -> "Constraint":
        return self._compared(r"\ge", other, 0.0, np.inf)

    def _strict(self, other: object) -> NoReturn:
        raise TypeError("Constraints use ==, <= or >=. For whole numbers, write a < b as a <= b - 1.")

    __lt__ = __gt__ = __ne__ = _strict

    def between(self, low: Operand, high: Operand) -> "Constraint":
        """State ``low <= self <= high``, where both bounds are numbers or arrays of them."""
        middle, lower = self._aligned(Expression.of(low, "low"))
        middle, upper = middle._aligned(Expression.of(high, "high"))
        lower = lower._broadcast(middle.shape, middle.axes)
        if len(lower.rows.row) or len(upper.rows.row):
            raise TypeError("The bounds of between must be numbers. For variables, state two constraints.")
        written = notation.related(r"\le", lower.written, middle.written, upper.written)
        return Constraint(middle, lower.rows.constant, upper.rows.constant, written)

    def __repr__(self) -> str:
        return f"Expression(shape={self.shape})"

    def _repr_latex_(self) -> str:
        page = Page()
        return f"${self.written(page, page.indices(self.ndim))}$"


@dataclass(frozen=True, eq=False)
class Constraint:
    """``low <= expression <= high``, one row for each element."""

    expression: Expression
    low: np.ndarray
    high: np.ndarray
    written: Notation
    #: Each row's own label, in a model that was listed row by row.
    labels: Sequence[Hashable] | None = None

    def __bool__(self) -> NoReturn:
        raise TypeError("A constraint is neither true nor false. For a <= x <= b, write x.between(a, b).")

    def latex(self, page: Page) -> str:
        indices = page.indices(self.expression.ndim)
        return self.written(page, indices) + (rf" \quad \forall\, {', '.join(indices)}" if indices else "")

    def _repr_latex_(self) -> str:
        return f"${self.latex(Page())}$"
