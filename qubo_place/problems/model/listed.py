"""A listed model on arrays, with its variables and rows still in the list's order."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import dimod
import numpy as np

from penalties.modelling.polynomials import NONE, Polynomials
from qubo_place.core.errors import InputError
from qubo_place.core.limits import gc_paused
from qubo_place.core.listing import Listing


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
    comparisons = list(cqm.constraints.values())
    sides = [*(own.lhs for own in comparisons), cqm.objective]
    linear, products, ends = list[Any](), list[Any](), []  # the terms' labels and biases, one after the other
    for side in sides:
        linear.extend(chain.from_iterable(side.iter_linear()))
        if side.num_interactions:
            products.extend(chain.from_iterable(side.iter_quadratic()))
        ends.append((len(linear) // 2, len(products) // 3))
    index, counts = {label: at for at, label in enumerate(labels)}, np.diff([(0, 0), *ends], axis=0).T

    def indices(own: list[Hashable]) -> np.ndarray:
        return np.fromiter(map(index.__getitem__, own), np.int64, len(own))

    offsets = np.array([side.offset for side in sides], np.float64)
    bounds = np.array([own.rhs for own in comparisons], np.float64) - offsets[:-1]
    if not np.isfinite(bounds).all():
        at = int(np.isfinite(bounds).argmin())
        raise InputError(f"The bound of constraint {row_labels[at]!r} is {bounds[at]}; it must be finite.")
    terms = Polynomials(
        np.append(np.zeros(len(bounds)), offsets[-1]),
        np.concatenate([np.repeat(np.arange(len(sides)), own) for own in counts]),
        np.append(indices(linear[::2]), indices(products[::3])),
        np.append(np.full(len(linear) // 2, NONE), indices(products[1::3])),
        np.append(np.array(linear[1::2], np.float64), np.array(products[2::3], np.float64)),
    )
    soft = sides[:-1] if cqm.num_soft_constraints() else []
    senses = np.array([type(own).__name__ for own in comparisons], str)
    return ListedArrays(
        labels=labels,
        kinds=np.array([kind.name for kind in map(cqm.vartype, labels)], str),
        low=np.array(list(map(cqm.lower_bound, labels)), np.float64),
        high=np.array(list(map(cqm.upper_bound, labels)), np.float64),
        terms=terms,
        row_labels=row_labels,
        row_low=np.where(senses == "Le", -np.inf, bounds),
        row_high=np.where(senses == "Ge", np.inf, bounds),
        weights=np.array([side.weight() for side in soft]) if soft else np.full(len(bounds), np.inf),
        penalties=[side.penalty() if side.is_soft() else None for side in soft] or [None] * len(bounds),
    )
