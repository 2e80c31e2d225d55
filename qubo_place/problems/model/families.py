"""A listed model's rows in families, in an order that does not depend on the list's."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from penalties.modelling import notation
from penalties.modelling.expressions import Constraint, Expression
from penalties.modelling.model import Model
from penalties.modelling.polynomials import Polynomials
from qubo_place.problems.model.listed import ListedArrays
from qubo_place.problems.model.roles import find_roles
from qubo_place.problems.model.stems import shared_stem, stem_of

_SHAPES = (
    "quadratic",
    "one_hot",
    "count",
    "equality",
    "implication",
    "at_most_one",
    "at_least_one",
    "at_most",
    "at_least",
)


class ListedRows(NamedTuple):
    """Rows whose terms are merged and sorted. ``origins`` are their places in the list."""

    terms: Polynomials
    low: np.ndarray
    high: np.ndarray
    origins: np.ndarray


class _Group(NamedTuple):
    """What a family is named by, and its rows in order."""

    stem: str
    shape: str
    penalty: str | None
    rows: list[int]


def _shapes(rows: ListedRows) -> np.ndarray:
    """Return each row's place in `_SHAPES`."""
    terms, low, high = rows[:3]
    lengths, ones, minus_ones = map(
        terms.sum_by_row, (terms.coefficient != 0, terms.coefficient == 1, terms.coefficient == -1)
    )
    plain_sum, equal = (ones == lengths) & (lengths > 0), low == high
    implication = (lengths == 2) & (ones == 1) & (minus_ones == 1) & ((low == 0) | (high == 0))
    tests = [
        terms.sum_by_row(terms.quadratic) > 0,
        equal & plain_sum & (low == 1),
        equal & plain_sum,
        equal,
        implication,
    ]
    tests += [plain_sum & (high == 1), plain_sum & (low == 1), low == -np.inf]
    return np.select(tests, range(len(tests)), len(tests))


def _sort_keys(rows: ListedRows, weights: np.ndarray) -> list[bytes]:
    """Return for each row bytes that compare as its terms do, and then its bounds and its weight."""

    def ordered(values: np.ndarray) -> np.ndarray:
        bits = (values + 0.0).view(np.uint64)
        return np.where(values < 0, ~bits, bits | np.uint64(2**63))

    terms, ends = rows.terms, np.cumsum(np.bincount(rows.terms.row, minlength=len(weights)) + 2)
    words, places = (
        np.zeros((len(terms.row) + 2 * len(ends), 2), ">u8"),
        np.arange(len(terms.row)) + 2 * terms.row,
    )
    words[places, 0], words[places, 1] = (
        ((terms.first + 1) << 32) + terms.second + 1,
        ordered(terms.coefficient),
    )
    words[ends - 2, 1], words[ends - 1, 0], words[ends - 1, 1] = map(ordered, (rows.low, rows.high, weights))
    text = words.tobytes()
    return [text[start:end] for start, end in pairwise([0, *(16 * ends).tolist()])]


def _by_role(
    rows: ListedRows, shapes: np.ndarray, described: list[tuple], order: list[int], bits: int
) -> list[_Group]:
    penalties = np.array([("linear", "quadratic", None).index(own[2] or None) for own in described], int)
    sums = np.isin(shapes, [_SHAPES.index(shape) for shape in ("one_hot", "count", "at_most_one")])
    roles, members = find_roles(rows.terms, 3 * shapes + penalties, sums, bits).tolist(), defaultdict(list)
    for row in order:
        members[roles[row]].append(row)
    groups = (
        _Group(shared_stem({described[row][0] for row in own}), *described[own[0]][1:], own)  # type: ignore[call-arg]
        for own in members.values()
    )
    return sorted(groups, key=lambda group: (group.shape, str(group.penalty)))


def _by_label(described: list[tuple], order: list[int]) -> list[_Group]:
    members = defaultdict(list)
    for row in order:
        members[described[row]].append(row)
    return [_Group(*key, members[key]) for key in sorted(members, key=str)]  # type: ignore[call-arg]


def add_families(model: Model, rows: ListedRows, listed: ListedArrays, bits: int, by_label: bool) -> bool:
    """Add all rows, and say whether their families differ from those by label."""
    weights, shapes, stems = (
        listed.weights[rows.origins],
        _shapes(rows),
        list(map(stem_of, listed.row_labels)),
    )
    described = [
        (stems[origin], _SHAPES[shape], listed.penalties[origin])
        for origin, shape in zip(rows.origins.tolist(), shapes.tolist(), strict=True)
    ]
    order = sorted(range(len(weights)), key=_sort_keys(rows, weights).__getitem__)
    labelled = _by_label(described, order)
    groups = labelled if by_label or not order else _by_role(rows, shapes, described, order, bits)
    written = notation.related(r"\le", *map(notation.symbol, ("low", "g", "high")))
    for name, group in zip(_names(groups, numbered=not by_label), groups, strict=True):
        own = np.array(group.rows)
        sums = Expression(model, (len(own),), rows.terms.take(own), notation.symbol("g"))
        labels = tuple(map(listed.row_labels.__getitem__, rows.origins[own].tolist()))
        constraint = Constraint(sums, rows.low[own], rows.high[own], written, labels)
        model.add_family(
            name, constraint, soft=weights[own] if group.penalty else None, penalty=group.penalty or "linear"
        )
    return groups != labelled


def _names(groups: list[_Group], numbered: bool) -> list[str]:
    stems, names = Counter(group.stem for group in groups), dict[str, None]()
    for stem, shape, penalty, _ in groups:
        parts = [stem, shape, penalty and f"soft_{penalty}"]
        name = plain = stem if stem and stems[stem] == 1 else "_".join(filter(None, parts))
        count = 1
        while name in names:
            count += 1
            name = f"{plain}_{count}" if numbered else f"{name}_"
        names[name] = None
    return list(names)
