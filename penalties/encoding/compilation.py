"""From a model as the user states it to bits, checks and squares."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from penalties.encoding.big_m import switched, tightened
from penalties.encoding.bits import Bits
from penalties.encoding.encodings import encode_rows, merge_opposites, with_excess, without_products
from penalties.encoding.rows import OPEN, Check, Squares
from penalties.encoding.spelling import Choices, spell_variables
from penalties.modelling.model import INEQUALITY_ENCODINGS, Model, one_of
from penalties.modelling.polynomials import Polynomials
from penalties.presolve.reductions import narrowed_variables
from penalties.presolve.rounding import allowance, bound_sizes

# A longer squared row would fill the objective with pairs, where a running sum serves.
_LONGEST_IN_OBJECTIVE = 300


@dataclass(frozen=True)
class Soft:
    """Rows whose violations, or their squares, add to the cost."""

    check: Check
    weights: np.ndarray
    squared: bool

    def cost(self, bits: np.ndarray) -> np.ndarray:
        return self.weights @ self.check.excess(bits) ** (1 + self.squared)


@dataclass(frozen=True)
class Compiled:
    """A model over bits. Everything here is minimised; ``sign`` is -1 if the user maximises.

    Attributes
    ----------
    values
        The user's variables.
    cost, soft, checks
        What samples are judged by.
    objective, squares
        What goes into the BQM. The objective includes the soft rows' costs.
    """

    size: int
    labels: list[Hashable] | None
    sign: int
    values: Polynomials
    cost: Polynomials
    soft: list[Soft]
    checks: dict[str, Check]
    objective: Polynomials
    squares: dict[str, Squares]
    inequalities: str | None  # their encoding, if any row needed one
    presolved: bool  # whether any bound, row or spelling is not the model's plain one
    integers: str | None  # the encoding of the numbers that have none of their own, if there are any
    grid: np.ndarray  # the step of each continuous variable
    runs: list[tuple[str, np.ndarray, np.ndarray]]  # of bits: their purpose, and each one's owner and place


def compile_model(model: Model, choices: Choices) -> Compiled:
    """Encode a model."""
    inequalities, presolve = choices.inequalities, choices.presolve
    one_of("inequalities", inequalities, INEQUALITY_ENCODINGS)
    # An unbalanced penalty is negative inside its bound, and would pay for breaking a row split off it.
    unbalanced = "unbalanced" in (inequalities, *(family.encoding for family in model.families.values()))
    bits, narrowed = Bits(), narrowed_variables(model) if presolve and not unbalanced else {}
    values, pins, checks, integers, grid = spell_variables(model, narrowed, choices, bits)
    plain = (
        len(values.row) == model.size == bits.size
        and (values.coefficient == 1).all()
        and not values.constant.any()
    )
    plain = plain and bool((values.row == values.first).all())

    def over_bits(rows: Polynomials) -> Polynomials:
        return (rows if plain else rows.substitute(values)).over_bits()

    sign = -1 if model.maximizing else 1
    objective = cost = over_bits(model.objective.rows.scaled(sign))
    soft, squares, presolved, mixed = [], dict[str, Squares](), bool(narrowed), False
    largest = np.maximum(*map(np.abs, values.bit_range()))
    for name, family in model.families.items():
        if name in checks:
            raise ValueError(f"The family name {name!r} is taken by an integer's encoding.")
        stated = family.constraint
        rows, bounds = stated.expression.rows, (stated.low, stated.high)
        check = Check(over_bits(rows), *bounds, allowance(rows, bound_sizes(rows, *bounds), largest))
        if family.soft is None:
            checks[name] = check
        else:
            soft.append(Soft(check, family.soft, family.squared))
            direct = _needs_no_bits(soft[-1]) & presolve
            extra, squares[name] = _encode_soft(soft[-1], direct, family.encoding or inequalities, bits, name)
            presolved |= bool(direct.any())
            objective = (objective + extra).over_bits()
    for name, check in merge_opposites(checks).items():
        linear, definitions = without_products(pins.applied(check), bits, name)
        encoding = (name in model.families and model.families[name].encoding) or inequalities
        if presolve and encoding != "unbalanced" and (tight := tightened(linear)) is not None:
            linear, presolved = tight, True
        parts, before = [definitions], bits.size
        if encoding == "mixed" and (slack := switched(linear)).any():
            exact = encode_rows(linear.take(slack), "slack", bits, name)
            if bits.size > before:
                parts, linear, mixed = [exact, definitions], linear.take(~slack), True
        squares[name] = Squares.stack([encode_rows(linear, encoding, bits, name), *parts])
    has_slack = any(purpose.endswith(" slack") and len(owners) for purpose, owners, _ in bits.runs)
    used = "prices" if inequalities == "mixed" and not mixed else inequalities
    inexact = has_slack or any((part.kind == OPEN).any() for part in squares.values())
    return Compiled(
        bits.size,
        _labels(model, bits),
        sign,
        values,
        cost,
        soft,
        checks,
        pins.substituted(objective),
        squares,
        used if inexact else None,
        presolved or mixed or integers not in (None, "binary"),
        integers,
        grid,
        bits.runs,
    )


def _needs_no_bits(soft: Soft) -> np.ndarray:
    """Say which soft rows cost a linear sum, or its square, in every state."""
    check, (lowest, highest) = soft.check, soft.check.rows.bit_range()
    linear, lengths = (
        check.rows.sum_by_row(check.rows.quadratic) == 0,
        np.bincount(check.rows.row, minlength=len(lowest)),
    )
    one_way = (lowest >= check.high) | (highest <= check.low)
    return linear & (
        (one_way | (check.low == check.high)) & (lengths <= _LONGEST_IN_OBJECTIVE)
        if soft.squared
        else one_way
    )


def _encode_soft(
    soft: Soft, direct: np.ndarray, inequalities: str, bits: Bits, name: str
) -> tuple[Polynomials, Squares]:
    """Return what the rows add to the objective, and the squares that tie their new bits down."""
    linear, definitions = without_products(soft.check.take(~direct), bits, name, forbid=False)
    looser, excess = with_excess(linear, bits, name)
    own = soft.check.take(direct)
    over = own.rows.bit_range()[0] >= own.high
    misses = own.rows.shifted(-np.where(over, own.high, own.low)).scaled(np.where(over, 1, -1))
    excess, weights = (
        Polynomials.stack([excess, misses]),
        np.append(soft.weights[~direct], soft.weights[direct]),
    )
    cost = (excess * excess if soft.squared else excess).scaled(weights)
    squares = encode_rows(looser, inequalities, bits, name)
    return cost.gather(np.zeros(len(cost), np.int64), 1), Squares.stack([squares, definitions])


def _labels(model: Model, bits: Bits) -> list[Hashable] | None:
    """Keep a dimod model's own labels for its bits, and derive one for every further bit."""
    if model.labels is None:
        return None
    labels: list[Hashable] = []
    for block, (_, owner, place) in zip(model.variables.values(), bits.runs, strict=False):
        own = [model.labels[block.start + at] for at in owner.tolist()]
        is_bit = (block.low == 0) & (block.high == 1) & (block.encoding == "binary") & (block.step == 1)
        is_bit |= block.step == 2
        labels += [
            label if whole else (label, "bit", at)
            for label, whole, at in zip(own, is_bit[owner], place.tolist(), strict=True)
        ]
    for purpose, owner, place in bits.runs[len(model.variables) :]:
        labels += [(purpose, row, at) for row, at in zip(owner.tolist(), place.tolist(), strict=True)]
    return labels
