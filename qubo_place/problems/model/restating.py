"""A listed model as a `Model`, in an order that does not depend on the list's."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from penalties.modelling import notation
from penalties.modelling.expressions import Expression
from penalties.modelling.model import LARGEST_INTEGER, Model
from penalties.modelling.polynomials import NONE, Polynomials
from qubo_place.core.errors import InputError
from qubo_place.core.limits import gc_paused
from qubo_place.core.listing import BINARY, INTEGER, REAL, SPIN
from qubo_place.problems.model.families import ListedRows, add_families
from qubo_place.problems.model.listed import ListedArrays
from samplers.models.graph import canonical_order


@gc_paused()
def restate(listed: ListedArrays, integers: str | None = None, by_label: bool = False) -> Model:
    """Rows form families by their roles, or ``by_label`` by their labels' stems and their shapes."""
    _refuse_endless_biases(listed)
    model, constants = Model(), _constants(listed)
    order = _canonical_places(listed.labels)
    kinds = [
        order[(listed.kinds[order] == kind) & np.isnan(constants[order])]
        for kind in (BINARY, SPIN, INTEGER, REAL)
    ]
    order, place = np.concatenate(kinds), np.full(len(listed.labels) + 1, NONE)
    place[order] = np.arange(len(order))
    model.labels = list(map(listed.labels.__getitem__, order.tolist()))
    fixed = ((listed.labels[at], float(constants[at])) for at in np.flatnonzero(~np.isnan(constants)))
    model.constants = {label: value for label, value in fixed if label not in listed.unreported}

    terms, count = _numbered(listed.terms, place, constants, len(kinds[0])), len(listed.row_labels)
    sums, shifts = terms.take(np.arange(count)), terms.constant[:count]
    rows = ListedRows(
        sums.shifted(-shifts), listed.row_low - shifts, listed.row_high - shifts, np.arange(count)
    )
    hard = np.array([not penalty for penalty in listed.penalties], bool)
    hard[list(listed.conditions)] = False
    low, high = _bounds(listed, order, rows, hard)
    _add_variables(model, list(map(len, kinds)), low, high, integers)
    model.minimize(Expression(model, (), terms.take(np.array([count])), notation.symbol("objective")))
    model.maximizing = listed.maximizing

    if listed.conditions:
        rows = _with_big_m(rows, listed, place, low, high)
    if add_families(model, rows, listed, len(kinds[0]) + len(kinds[1]), by_label):
        model.by_label = partial(restate, listed, integers, by_label=True)
    return model


def _canonical_places(labels: list[Hashable]) -> np.ndarray:
    # Sorting moves the very objects, and their addresses are matched faster than their hashes.
    ordered, given = (
        np.fromiter(map(id, own), np.int64, len(labels)) for own in (canonical_order(labels), labels)
    )
    by_address = given.argsort()
    return by_address[given[by_address].searchsorted(ordered)]


def _refuse_endless_biases(listed: ListedArrays) -> None:
    terms, places = listed.terms, listed.row_labels
    for values in (terms.coefficient, terms.constant):
        if not np.isfinite(values).all():
            at, what = int(np.isfinite(values).argmin()), "the offset"
            row = at if values is terms.constant else terms.row[at]
            if values is terms.coefficient:
                factors = (
                    repr(listed.labels[own]) for own in (terms.first[at], terms.second[at]) if own != NONE
                )
                what = f"the bias of {' * '.join(factors)}"
            place = f"constraint {places[row]!r}" if row < len(places) else "the objective"
            raise InputError(f"In {place}, {what} is {values[at]}; it must be finite.")


def _constants(listed: ListedArrays) -> np.ndarray:
    """Return the value of each continuous variable that is fixed or unused, and NaN for all others."""
    terms, real = listed.terms, listed.kinds == REAL
    constants = np.where(real & (listed.low == listed.high), listed.low, np.nan)
    if real.any():
        hard = [not penalty and at not in listed.conditions for at, penalty in enumerate(listed.penalties)]
        alone = (np.bincount(terms.row, minlength=len(terms)) == 1) & np.append(
            (listed.row_low == listed.row_high) & np.array(hard, bool), False
        )
        fixing = terms.terms(
            alone[terms.row] & ~terms.quadratic & (terms.coefficient != 0) & real[terms.first]
        )
        values = np.zeros(len(real))
        used = np.isin(np.arange(len(real)), np.array([terms.first, terms.second])[:, terms.coefficient != 0])
        values[used] = np.nan
        values[fixing.first] = (listed.row_low[fixing.row] - terms.constant[fixing.row]) / fixing.coefficient
        constants = np.where(real & np.isnan(constants), values.clip(listed.low, listed.high), constants)
    return constants


def _numbered(terms: Polynomials, place: np.ndarray, constants: np.ndarray, binaries: int) -> Polynomials:
    """Put the constants in, and merge and sort the terms over the variables' places."""
    factors, ends = (
        np.append(np.nan_to_num(constants, nan=1.0), 1.0),
        (place[terms.first], place[terms.second]),
    )
    coefficient, first, second = (
        terms.coefficient * factors[terms.first] * factors[terms.second],
        np.maximum(*ends),
        np.minimum(*ends),
    )
    second[(first == second) & (first < binaries)] = NONE
    constant, width = terms.constant + terms.sum_by_row(coefficient * (first == NONE)), len(place) + 1
    kept = first != NONE
    keys = terms.row[kept], first[kept] * width + second[kept] + 1
    merged = sparse.csr_array((coefficient[kept], keys), shape=(len(terms), width**2))
    merged.eliminate_zeros()
    first, second = np.divmod(merged.indices.astype(np.int64), width)
    return Polynomials(
        constant, np.repeat(np.arange(len(terms)), np.diff(merged.indptr)), first, second - 1, merged.data
    )


def _bounds(
    listed: ListedArrays, order: np.ndarray, rows: ListedRows, hard: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the variables' bounds. An integer's open one is derived from the linear rows if it can be."""
    whole, bounds = listed.kinds[order] != REAL, np.array([listed.low[order], listed.high[order]])
    bounds = np.where(
        np.abs(bounds) > np.where(whole, LARGEST_INTEGER, 1e19), np.copysign(np.inf, bounds), bounds
    )
    bounds = np.where(whole, [np.ceil(bounds[0]), np.floor(bounds[1])], bounds)
    if (empty := (bounds[0] > bounds[1]) | (bounds[0] == np.inf) | (bounds[1] == -np.inf)).any():
        raise InputError(
            f"The bounds of {listed.labels[order[empty.argmax()]]!r} must have a value between them, and for "
            "an integer be within 2**40 of zero."
        )
    hard, ends = (
        hard & (rows.terms.sum_by_row(rows.terms.quadratic) == 0),
        np.searchsorted(rows.terms.row, np.arange(len(hard) + 1)),
    )
    still_open = 0
    while still_open != (still_open := int(np.isinf(bounds[:, whole]).sum())) and still_open:
        touched = rows.terms.sum_by_row((np.isinf(bounds).any(axis=0) & whole)[rows.terms.first]) > 0
        for row in np.flatnonzero(hard & touched):
            own = slice(ends[row], ends[row + 1])
            _close_bounds(
                bounds.T,
                whole,
                rows.terms.first[own],
                rows.terms.coefficient[own],
                rows.low[row],
                rows.high[row],
            )
    return bounds[0], bounds[1]


def _close_bounds(
    bounds: np.ndarray, whole: np.ndarray, variables: np.ndarray, biases: np.ndarray, low: float, high: float
) -> None:
    """No integer can take more of a row than the others leave it."""
    for sign, limit in ((1, high), (-1, -low)):
        least = (sign * biases[:, None] * bounds[variables]).min(axis=1)
        endless = np.isinf(least)
        if limit == np.inf or endless.sum() > 1:
            continue
        rising, own = sign * biases > 0, np.where(endless, 0, least)
        reach = np.floor((limit - own.sum() + own) / np.abs(biases) + 1e-9)
        derived = np.where(
            rising, np.maximum(reach, bounds[variables, 0]), np.minimum(-reach, bounds[variables, 1])
        )
        side = variables, rising.astype(int)
        bounds[side] = np.where(
            np.isinf(bounds[side])
            & whole[variables]
            & (np.abs(derived) <= LARGEST_INTEGER)
            & (endless | ~endless.any()),
            derived,
            bounds[side],
        )


def _add_variables(
    model: Model, counts: list[int], low: np.ndarray, high: np.ndarray, integers: str | None
) -> None:
    (bits, _, whole, real), (bits_high, _, whole_high, real_high) = (
        np.split(side, np.cumsum(counts[:3])) for side in (low, high)
    )
    model.integer("binary", counts[0], low=bits, high=bits_high)  # bounds may fix one
    model.integer("spin", counts[1], low=-1, high=1, step=2)
    model.integer("integer", counts[2], high=0, encoding=integers if counts[2] else None)
    model.variables["integer"] = replace(
        model.variables["integer"], low=whole, high=whole_high
    )  # these may be open
    if counts[3]:
        model.continuous("continuous", counts[3], low=real, high=real_high)


def _with_big_m(
    rows: ListedRows, listed: ListedArrays, place: np.ndarray, low: np.ndarray, high: np.ndarray
) -> ListedRows:
    """Restate the rows that must hold only where a bit has some value, with the least M that serves."""
    at, (bits, values) = np.array(list(listed.conditions)), np.array(list(listed.conditions.values())).T
    plain, terms = np.delete(rows.origins, at), rows.terms.take(at)
    ends = terms.coefficient * low[terms.first], terms.coefficient * high[terms.first]
    parts = [ListedRows(rows.terms.take(plain), rows.low[plain], rows.high[plain], plain)]
    for sign, bound, extreme in ((1, rows.high[at], np.maximum), (-1, rows.low[at], np.minimum)):
        worst = terms.sum_by_row(extreme(*ends))
        own = np.flatnonzero(sign * worst > sign * bound)
        if np.isinf(worst[own]).any():
            label = listed.row_labels[at[own[np.isinf(worst[own]).argmax()]]]
            raise InputError(f"The indicator row {label!r} has a variable that is unbounded. Give it bounds.")
        factors = (worst[own] - bound[own]) * (2 * values[own] - 1)
        switches = Polynomials.linear(np.zeros(len(own)), np.arange(len(own)), place[bits[own]], factors)
        limits, endless = np.where(values, worst, bound)[own], np.full(len(own), -sign * np.inf)
        least, most = (endless, limits)[::sign]
        parts.append(ListedRows((terms.take(own) + switches).over_bits(), least, most, at[own]))
    sums, *columns = zip(*parts, strict=True)
    return ListedRows(Polynomials.stack(sums), *map(np.concatenate, columns))
