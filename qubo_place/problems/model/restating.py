"""A model as dimod or a file lists it, restated on arrays in an order that does not depend on the list's."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from penalties.modelling import notation
from penalties.modelling.expressions import Constraint, Expression
from penalties.modelling.model import LARGEST_INTEGER, Model
from penalties.modelling.polynomials import NONE, Polynomials
from qubo_place.core.errors import InputError
from qubo_place.core.listing import BINARY, INTEGER, SPIN, Listing, Terms
from qubo_place.problems.model.families import merged_stems, stem_of
from samplers.models.graph import canonical_order


class _Numbered(NamedTuple):
    """A row over the variables' indices. Its terms are sorted, so that rows can be."""

    terms: list[tuple[int, int, float]]
    low: float
    high: float
    weight: float


def restate(listing: Listing, integers: str = "binary", by_stem_alone: bool = False) -> Model:
    """Rows form families by label and shape. ``by_stem_alone`` keeps labels that differ in a word apart."""
    model, constants = Model(), _constants(listing)
    by_kind: dict[str, list[Hashable]] = defaultdict(list)
    for label in canonical_order(list(listing.variables)):
        by_kind[listing.variables[label].kind].append(label)
    model.labels = labels = [*by_kind[BINARY], *by_kind[SPIN], *by_kind[INTEGER]]
    model.constants = {label: value for label, value in constants.items() if label not in listing.unreported}
    number = partial(
        _numbered, {label: at for at, label in enumerate(labels)}, len(by_kind[BINARY]), constants
    )

    numbered = []
    for row in listing.rows:
        terms, constant = number(row.terms, f"constraint {row.label!r}")
        numbered.append(_Numbered(terms, row.low - constant, row.high - constant, row.weight))
    hard = [
        own for own, row in zip(numbered, listing.rows, strict=True) if not row.penalty and not row.only_if
    ]
    low, high = _bounds(listing, labels, hard)
    binaries = len(by_kind[BINARY])
    model.integer("binary", binaries, low=low[:binaries], high=high[:binaries])  # bounds may fix one
    model.integer("spin", len(by_kind[SPIN]), low=-1, high=1, step=2)
    rest = slice(model.size, None)
    encoding = integers if by_kind[INTEGER] else "binary"
    model.integer("integer", len(by_kind[INTEGER]), low=low[rest], high=high[rest], encoding=encoding)
    terms, constant = number(listing.objective, "the objective")
    objective = Expression(model, (), _polynomials([terms]).shifted(constant), notation.symbol("objective"))
    (model.maximize if listing.maximizing else model.minimize)(objective)

    groups: dict[tuple[str, str, str | None], list[tuple[_Numbered, Hashable]]] = defaultdict(list)
    for own, row in zip(numbered, listing.rows, strict=True):
        if row.only_if is None:
            parts = [own]
        else:
            bit = number({row.only_if[:1]: 1}, "")[0][0][0]
            parts = list(_with_big_m(own, bit, row.only_if[1], low, high))
        for part in parts:
            groups[stem_of(row.label), _shape(part), row.penalty].append((part, row.label))
    if not by_stem_alone and (stems := merged_stems({key: len(rows) for key, rows in groups.items()})):
        model.unmerged = partial(restate, listing, integers, by_stem_alone=True)
        for key, stem in stems.items():
            rows = groups.pop(key)
            groups[stem, *key[1:]] += rows
    _add_families(model, groups)
    return model


def _add_families(
    model: Model, groups: dict[tuple[str, str, str | None], list[tuple[_Numbered, Hashable]]]
) -> None:
    stems = Counter(stem for stem, *_ in groups)
    for key in sorted(groups, key=str):
        stem, shape, penalty = key
        name = (
            stem
            if stem and stems[stem] == 1
            else "_".join(filter(None, [stem, shape, penalty and f"soft_{penalty}"]))
        )
        while name in model.families:
            name += "_"
        rows, labels = zip(*sorted(groups[key], key=lambda entry: entry[0]), strict=True)
        sides, lows, highs, weights = zip(*rows, strict=True)
        sums = Expression(model, (len(sides),), _polynomials(sides), notation.symbol("g"))
        written = notation.related(r"\le", *map(notation.symbol, ("low", "g", "high")))
        constraint = Constraint(sums, np.array(lows), np.array(highs), written, labels)
        model.add_family(name, constraint, soft=weights if penalty else None, penalty=penalty or "linear")


def _constants(listing: Listing) -> dict[Hashable, float]:
    """Return the continuous variables' values. Bounds or a row of its own must fix each that is used."""
    continuous = {label: own for label, own in listing.variables.items() if own.is_continuous}
    constants = {label: own.low for label, own in continuous.items() if own.low == own.high}
    if len(constants) == len(continuous):
        return constants
    for row in listing.rows:
        if len(row.terms) == 1 and row.low == row.high and not row.penalty and not row.only_if:
            ((key, factor),) = row.terms.items()
            if len(key) == 1 and key[0] in continuous and factor:
                own = continuous[key[0]]
                constants.setdefault(key[0], min(max(row.low / factor, own.low), own.high))
    everything = (listing.objective, *(row.terms for row in listing.rows))
    used = {label for terms in everything for key in terms if terms[key] for label in key}
    for label, own in continuous.items():
        if label in used and label not in constants:
            raise InputError(
                f"{f'On line {own.line}, v' if own.line else 'V'}ariable {label!r} is continuous, and a QUBO "
                "has no such thing. Make it an integer, in a unit that is fine enough."
            )
        constants.setdefault(label, min(max(0.0, own.low), own.high))
    return constants


def _numbered(
    index: dict[Hashable, int], binaries: int, constants: dict[Hashable, float], named: Terms, place: str
) -> tuple[list[tuple[int, int, float]], float]:
    """Return the sorted terms over indices, and the constant."""
    terms: dict[tuple[int, int], float] = defaultdict(float)
    for labels, bias in named.items():
        if not math.isfinite(bias):
            what = f"the bias of {' * '.join(map(repr, labels))}" if labels else "the offset"
            raise InputError(f"In {place}, {what} is {bias}; it must be finite.")
        first = second = NONE
        for label in labels if bias else ():
            if label in constants:
                bias *= constants[label]
            else:
                first, second = (index[label], first) if index[label] > first else (first, index[label])
        terms[first, NONE if first == second < binaries else second] += bias
    constant = terms.pop((NONE, NONE), 0.0)
    return sorted((*key, float(bias)) for key, bias in terms.items() if bias), constant


def _with_big_m(
    row: _Numbered, bit: int, value: int, low: np.ndarray, high: np.ndarray
) -> Iterator[_Numbered]:
    """Restate a linear row that must hold only where a bit has this value, with the least M that serves."""
    ends = [sorted((bias * low[variable], bias * high[variable])) for variable, _, bias in row.terms]
    for bound, worst, upper in (
        (row.high, sum(most for _, most in ends), True),
        (row.low, sum(least for least, _ in ends), False),
    ):
        if math.isfinite(bound) and (worst > bound if upper else worst < bound):
            terms = defaultdict(float, {variable: bias for variable, _, bias in row.terms})
            terms[bit] += (worst - bound) * (1 if value else -1)
            limit = float(worst if value else bound)
            linear = sorted((variable, NONE, float(bias)) for variable, bias in terms.items() if bias)
            yield _Numbered(linear, -math.inf if upper else limit, limit if upper else math.inf, row.weight)


def _polynomials(rows: Sequence[Sequence[tuple[int, int, float]]]) -> Polynomials:
    flat = np.array([term for terms in rows for term in terms], np.float64).reshape(-1, 3)
    row = np.repeat(np.arange(len(rows)), [len(terms) for terms in rows])
    return Polynomials(
        np.zeros(len(rows)), row, flat[:, 0].astype(np.int64), flat[:, 1].astype(np.int64), flat[:, 2].copy()
    )


def _shape(row: _Numbered) -> str:
    if any(second != NONE for _, second, _ in row.terms):
        return "quadratic"
    biases = [bias for *_, bias in row.terms]
    plain_sum = set(biases) == {1}
    if row.low == row.high:
        return "equality" if not plain_sum else "one_hot" if row.low == 1 else "count"
    if sorted(biases) == [-1, 1] and 0 in (row.low, row.high):
        return "implication"
    if plain_sum and 1 in (row.low, row.high):
        return "at_most_one" if row.high == 1 else "at_least_one"
    return "at_most" if row.low == -np.inf else "at_least"


def _bounds(listing: Listing, labels: list[Hashable], rows: list[_Numbered]) -> tuple[np.ndarray, np.ndarray]:
    """Return the variables' bounds. Those that are left open are derived from the linear rows."""
    stated = [(listing.variables[label].low, listing.variables[label].high) for label in labels]
    bounds = np.array(stated, np.float64).reshape(-1, 2)
    bounds = np.where(np.abs(bounds) > LARGEST_INTEGER, np.copysign(np.inf, bounds), bounds)
    bounds = np.column_stack([np.ceil(bounds[:, 0]), np.floor(bounds[:, 1])])
    if (empty := (bounds[:, 0] > bounds[:, 1]) | (bounds[:, 0] == np.inf) | (bounds[:, 1] == -np.inf)).any():
        raise InputError(
            f"The bounds of {labels[empty.argmax()]!r} must have a whole number between them, and be within "
            "2**40 of zero."
        )
    while still_open := np.isinf(bounds).sum():
        for row in rows:
            if row.terms and _shape(row) != "quadratic":
                _close_bounds(bounds, row)
        if np.isinf(bounds).sum() == still_open:
            label = labels[np.isinf(bounds).any(axis=1).argmax()]
            raise InputError(
                f"Integer variable {label!r} is unbounded, and a QUBO needs a bit for each of its "
                "binary digits. Give it bounds."
            )
    return bounds[:, 0], bounds[:, 1]


def _close_bounds(bounds: np.ndarray, row: _Numbered) -> None:
    """No variable can take more of a row than the others leave it."""
    variables, _, biases = map(np.array, zip(*row.terms, strict=True))
    for sign, limit in ((1, row.high), (-1, -row.low)):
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
        bounds[side] = np.where(np.isinf(bounds[side]) & (endless | ~endless.any()), derived, bounds[side])
