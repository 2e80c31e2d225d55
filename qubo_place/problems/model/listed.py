"""A listed model on arrays, with its variables and rows still in the list's order."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import compress, repeat
from operator import is_
from typing import Any

import dimod
import numpy as np

from penalties.modelling.polynomials import NONE, Polynomials
from qubo_place.core.errors import InputError
from qubo_place.core.limits import gc_paused
from qubo_place.core.listing import BINARY, INTEGER, REAL, SPIN, Listing

# dimod makes several objects for each row that is read, and fresh memory for all of them is slow.
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class ListedArrays:
    """``terms`` has the rows, and last the objective. A soft row has a ``penalty`` and a ``weight``.

    ``conditions`` maps a row to the bit and the value at which it must hold.
    """

    labels: list[Hashable]
    kinds: np.ndarray
    low: np.ndarray
    high: np.ndarray
    terms: Polynomials
    row_labels: list[Hashable]
    row_low: np.ndarray
    row_high: np.ndarray
    weights: np.ndarray
    penalties: list[str | None]
    conditions: dict[int, tuple[int, int]] = field(default_factory=dict)
    maximizing: bool = False
    unreported: set[Hashable] = field(default_factory=set)


def arrays_of_listing(listing: Listing) -> ListedArrays:
    index, rows, variables = (
        {label: at for at, label in enumerate(listing.variables)},
        listing.rows,
        listing.variables.values(),
    )
    sides = [*(row.terms for row in rows), listing.objective]
    keys = [key for side in sides for key in side if key]
    terms = Polynomials(
        np.array([side.get((), 0.0) for side in sides], np.float64),
        np.repeat(np.arange(len(sides)), [len(side) - (() in side) for side in sides]),
        np.array([index[key[0]] for key in keys], np.int64),
        np.array([index[key[1]] if len(key) > 1 else NONE for key in keys], np.int64),
        np.array([bias for side in sides for key, bias in side.items() if key], np.float64),
    )
    return ListedArrays(
        labels=list(index),
        kinds=np.array([own.kind for own in variables], str),
        low=np.array([own.low for own in variables], np.float64),
        high=np.array([own.high for own in variables], np.float64),
        terms=terms,
        row_labels=[row.label for row in rows],
        row_low=np.array([row.low for row in rows], np.float64),
        row_high=np.array([row.high for row in rows], np.float64),
        weights=np.array([row.weight for row in rows], np.float64),
        penalties=[row.penalty for row in rows],
        conditions={
            at: (index[row.only_if[0]], row.only_if[1]) for at, row in enumerate(rows) if row.only_if
        },
        maximizing=listing.maximizing,
        unreported=listing.unreported,
    )


@gc_paused()
def arrays_of_cqm(cqm: dimod.ConstrainedQuadraticModel) -> ListedArrays:
    labels, row_labels = list(cqm.variables), list(cqm.constraint_labels)
    parts, bounds, senses, weights, penalties = [], [], list[type](), [], []
    for start in range(0, len(row_labels), _ROWS_AT_ONCE):
        comparisons = list(map(cqm.constraints.__getitem__, row_labels[start : start + _ROWS_AT_ONCE]))
        sides = [own.lhs for own in comparisons]
        parts.append(_terms(sides))
        bounds += [own.rhs for own in comparisons]
        senses += map(type, comparisons)
        weights += [side.weight() for side in sides]
        penalties += [side.penalty() if side.is_soft() else None for side in sides]
    terms = Polynomials.stack([*parts, _terms([cqm.objective])])
    shifted = np.array(bounds, np.float64) - terms.constant[:-1]
    if not np.isfinite(shifted).all():
        at = int(np.isfinite(shifted).argmin())
        raise InputError(f"The bound of constraint {row_labels[at]!r} is {shifted[at]}; it must be finite.")
    terms.constant[:-1] = 0
    variables = cqm._ivarinfo()
    return ListedArrays(
        labels=labels,
        kinds=np.array([BINARY, SPIN, INTEGER, REAL])[variables["vartype"]],  # in dimod's order
        low=variables["lb"],
        high=variables["ub"],
        terms=terms,
        row_labels=row_labels,
        row_low=np.where(_are(senses, dimod.sym.Le), -np.inf, shifted),
        row_high=np.where(_are(senses, dimod.sym.Ge), np.inf, shifted),
        weights=np.array(weights, np.float64),
        penalties=penalties,
    )


def _are(things: Iterable[object], one: object) -> np.ndarray:
    return np.fromiter(map(is_, things, repeat(one)), bool)


def _terms(sides: list[Any]) -> Polynomials:
    """Read the arrays that dimod writes its files from. Its public ways go by label, and are far slower."""
    counts = [side.num_variables for side in sides], [side.num_interactions for side in sides]
    rows = [np.repeat(np.arange(len(sides)), own) for own in counts]
    variables = np.concatenate([side._iindices() for side in sides]).astype(np.int64)
    products = [side._iquadratic() for side in compress(sides, counts[1])]
    # A product's factors are places among its own side's variables.
    starts = (np.cumsum(counts[0]) - counts[0])[rows[1]]
    first, second = (
        variables[starts + np.concatenate([starts[:0], *(own[end] for own in products)])] for end in "uv"
    )
    return Polynomials(
        np.array([side.offset for side in sides], np.float64),
        np.concatenate(rows),
        np.append(variables, first),
        np.append(np.full(len(variables), NONE), second),
        np.concatenate([*(side._ilinear() for side in sides), *(own["bias"] for own in products)]),
    )
