"""A constrained model as the user states it: variables, an objective and named families."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from penalties.modelling import notation
from penalties.modelling.axes import Axis
from penalties.modelling.expressions import Constraint, Expression
from penalties.modelling.notation import Page
from penalties.modelling.polynomials import Polynomials

INTEGER_ENCODINGS = ("binary", "steps", "one-hot", "domain-wall")
INEQUALITY_ENCODINGS = ("slack", "prices", "mixed", "unbalanced")
# Whole numbers stay exact in a float64, with room to add them up.
LARGEST_INTEGER = 2**40
# From here on a bound is infinite, as in solvers' files.
_ENDLESS = 1e20


def one_of(name: str, value: object, choices: Iterable[object]) -> None:
    """Check an option."""
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")


def _element(name: str, axes: tuple[Axis, ...], index: tuple[int, ...]) -> str:
    labels = [at if axis.labels is None else axis.labels[at] for axis, at in zip(axes, index, strict=True)]
    return f"{name}[{', '.join(map(str, labels))}]" if index else name


@dataclass(frozen=True)
class Variables:
    """An array of variables, each of which takes the values ``low, low + step, ..., high``.

    A step of 0 makes them continuous. With ``any_encoding``, a search may choose another encoding.
    """

    name: str
    shape: tuple[int, ...]
    start: int
    low: np.ndarray
    high: np.ndarray
    encoding: str = "binary"
    step: int = 1
    axes: tuple[Axis, ...] = ()
    any_encoding: bool = False

    def element(self, index: tuple[int, ...]) -> str:
        """Name one variable, by the labels of the data that its axes have met."""
        return _element(self.name, self.axes, index)

    @property
    def indices(self) -> np.ndarray:
        return np.arange(self.start, self.start + len(self.low))


@dataclass(frozen=True)
class Family:
    """Constraint rows that share a multiplier. Soft rows add to the cost instead of having to hold."""

    constraint: Constraint
    encoding: str | None = None
    soft: np.ndarray | None = None
    squared: bool = False

    def row_name(self, name: str, row: int) -> Hashable:
        """Return a row's own label, or else the family's name with the labels of the row's place."""
        labels, rows = self.constraint.labels, self.constraint.expression
        if labels is not None and labels[row] is not None:
            return labels[row]
        return _element(name, rows.axes, tuple(map(int, np.unravel_index(row, rows.shape))))


class Model:
    """A model on arrays of binary, bounded integer and continuous variables.

    Examples
    --------
    >>> model = Model()
    >>> x = model.binary("x", 3)
    >>> model.maximize([5, 4, 3] @ x)
    >>> model.constrain(capacity=[4, 3, 2] @ x <= 5)
    >>> model
    Model(maximize over 3 variables; capacity: 1 row)
    """

    def __init__(self) -> None:
        self.variables: dict[str, Variables] = {}
        self.families: dict[str, Family] = {}
        self.objective = Expression.of(0)
        self.maximizing = False
        self.size = 0
        #: Each variable's own label, for a model that came from dimod.
        self.labels: list[Hashable] | None = None
        #: The values of such a model's fixed continuous variables.
        self.constants: dict[Hashable, float] = {}
        #: Where families follow roles, what restates the model with families by label, as stored files have.
        self.by_label: Callable[[], Model] | None = None

    def binary(self, name: str, shape: int | tuple[int, ...] = ()) -> Expression:
        """Add an array of variables that are 0 or 1."""
        return self.integer(name, shape, low=0, high=1)

    def integer(
        self,
        name: str,
        shape: int | tuple[int, ...] = (),
        *,
        low: ArrayLike = 0,
        high: ArrayLike,
        encoding: str | None = None,
        step: int = 1,
    ) -> Expression:
        """Add an array of whole numbers from ``low`` to ``high``, which may be arrays.

        ``encoding`` is ``"binary"`` (fewest bits), ``"steps"``, ``"one-hot"`` or ``"domain-wall"``. Without
        one a search chooses, and `formulate` takes binary. ``step`` is a whole number too: only
        ``low``, ``low + step`` and so on are taken.
        """
        one_of("encoding", encoding, (*INTEGER_ENCODINGS, None))
        if not isinstance(step, Real) or not float(step) >= 1 or float(step) % 1:
            raise ValueError(
                f"The step of {name!r} must be a whole number from 1, got {step!r}. For finer steps, count "
                "them with an integer and multiply, or use continuous variables."
            )
        variables = self._next_variables(name, shape)
        low = np.ceil(variables.numbers_for(low, f"The lower bound of {name!r}"))
        high = np.floor(variables.numbers_for(high, f"The upper bound of {name!r}"))
        if not ((low >= -LARGEST_INTEGER) & (low <= high) & (high <= LARGEST_INTEGER)).all():
            raise ValueError(
                f"The bounds of {name!r} must have a whole number between them, and be within 2**40 of zero."
            )
        return self._added(name, variables, low, high, encoding, int(step))

    def continuous(
        self, name: str, shape: int | tuple[int, ...] = (), *, low: ArrayLike = 0, high: ArrayLike = math.inf
    ) -> Expression:
        """Add an array of real numbers from ``low`` to ``high``, which may be arrays, and infinite."""
        variables = self._next_variables(name, shape)
        low, high = (
            variables.numbers_for(np.clip(side, -_ENDLESS, _ENDLESS), f"A bound of {name!r}")
            for side in (low, high)
        )
        if not ((low <= high) & (low < _ENDLESS) & (high > -_ENDLESS)).all():
            raise ValueError(f"The bounds of {name!r} must have a number between them.")
        low, high = (
            np.where(np.abs(side) < _ENDLESS, side, np.copysign(np.inf, side)) for side in (low, high)
        )
        return self._added(name, variables, low, high, None, 0)

    def _next_variables(self, name: str, shape: int | tuple[int, ...]) -> Expression:
        if name in self.variables:
            raise ValueError(f"The model already has variables named {name!r}.")
        shape = np.broadcast_shapes(shape)
        indices = np.arange(self.size, self.size + math.prod(shape))
        return Expression(self, shape, Polynomials.variables(indices), notation.symbol(name))

    def _added(
        self,
        name: str,
        variables: Expression,
        low: np.ndarray,
        high: np.ndarray,
        encoding: str | None,
        step: int,
    ) -> Expression:
        self.variables[name] = Variables(
            name,
            variables.shape,
            self.size,
            low,
            high,
            encoding or "binary",
            step,
            variables.axes,
            encoding is None,
        )
        self.size += len(low)
        return variables

    def name_of(self, variable: int) -> str:
        """Name a variable by its index."""
        if self.labels is not None:
            return repr(self.labels[variable])
        block = next(block for block in self.variables.values() if variable < block.start + len(block.low))
        return block.element(tuple(map(int, np.unravel_index(variable - block.start, block.shape))))

    def data(self, name: str, values: ArrayLike) -> Expression:
        """Give numbers a name to be displayed by. Plain arrays work just as well otherwise."""
        constant = Expression.of(values, name)
        return Expression(None, constant.shape, constant.rows, notation.symbol(name), constant.axes)

    def minimize(self, objective: Expression) -> None:
        """Set the objective, a single expression."""
        objective = self._own(Expression.of(objective))
        if len(objective.rows) != 1:
            raise ValueError(
                f"The objective must be a single expression, got shape {objective.shape}. Add .sum()."
            )
        self.objective, self.maximizing = objective.sum(), False

    def maximize(self, objective: Expression) -> None:
        """Set an objective to be maximised."""
        self.minimize(objective)
        self.maximizing = True

    def constrain(self, *unnamed: Constraint, **families: Constraint) -> None:
        """Add hard constraint families, each under its keyword."""
        if unnamed:
            raise TypeError("Give each family a name, as in model.constrain(budget=x.sum() <= 3).")
        for name, constraint in families.items():
            self.add_family(name, constraint)

    def add_family(
        self,
        name: str,
        constraint: Constraint,
        *,
        encoding: str | None = None,
        soft: Any = None,
        penalty: str = "linear",
    ) -> None:
        """Add one family, with options.

        Parameters
        ----------
        encoding
            For inequalities that have no exact form without slack: ``"slack"``, ``"prices"``,
            ``"mixed"`` or ``"unbalanced"``. By default, whatever the whole model is formulated with.
        soft
            A weight, or one a row. The rows may then be violated, at that cost for each unit.
        penalty
            Whether a soft row's cost is ``"linear"`` or ``"quadratic"`` in its violation.
        """
        if not isinstance(constraint, Constraint):
            raise TypeError(
                f"Family {name!r} must be a comparison of expressions, such as x.sum() == 1, got "
                f"{constraint!r}."
            )
        if name in self.families:
            raise ValueError(f"The model already has a family named {name!r}.")
        one_of("encoding", encoding, (None, *INEQUALITY_ENCODINGS))
        one_of("penalty", penalty, ("linear", "quadratic"))
        rows = self._own(constraint.expression)
        if soft is not None:
            soft = rows.numbers_for(soft, f"The weight of {name!r}")
            if not (soft > 0).all():
                raise ValueError(f"The weight of soft family {name!r} must be positive, got {soft.min()}.")
        self.families[name] = Family(constraint, encoding, soft, penalty == "quadratic")

    def _own(self, expression: Expression) -> Expression:
        if expression.owner not in (None, self):
            raise ValueError("That expression belongs to another model.")
        return expression

    def __repr__(self) -> str:
        counts = [(name, len(family.constraint.low)) for name, family in self.families.items()]
        families = "".join(f"; {name}: {rows} row{'s' * (rows != 1)}" for name, rows in counts)
        return f"Model({'maximize' if self.maximizing else 'minimize'} over {self.size} variables{families})"

    def _repr_latex_(self) -> str:
        page = Page(list(self.variables))
        lines = [
            rf"\text{{{'maximize' if self.maximizing else 'minimize'}}} & "
            rf"{self.objective.written(page, [])} &"
        ]
        for number, (name, family) in enumerate(self.families.items()):
            page.new_line()
            tag = notation.text(name) + ("" if family.soft is None else r"\text{, soft}")
            lines.append(
                (r"\text{subject to}" if number == 0 else "")
                + f" & {family.constraint.latex(page)} & ({tag})"
            )
        for block in self.variables.values():
            low, high = block.low.min(initial=np.inf), block.high.max(initial=-np.inf)
            values = f"{low:g}, {high:g}" if high - low == block.step else rf"{low:g}, \dots, {high:g}"
            values = rf"\{{{values}\}}" if block.step else f"[{low:g}, {high:g}]".replace("inf", r"\infty")
            power = r" \times ".join(map(str, block.shape))
            lines.append(rf" & {notation.text(block.name)} \in {values}^{{{power}}} &")
        return r"$$\begin{array}{lll}" + r" \\ ".join(lines) + r"\end{array}$$"
