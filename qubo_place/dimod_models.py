"""dimod's models, restated as array models in an order that does not depend on how they were built."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import dimod
import numpy as np

from penalties import notation
from penalties.expressions import Constraint, Expression
from penalties.model import LARGEST_INTEGER, Model
from penalties.polynomials import NONE, Polynomials
from qubo_place.errors import InputError
from samplers.graph import canonical_labels, read_graph

# dimod draws a random label for a row that has none; LP files number their rows c1 or R1.
_NO_NAME = re.compile(r"c[0-9a-f]{6,}|[0-9a-f-]{32,36}|[cCrR]?_?\d*")
_INDICES = re.compile(r"(?<=\D)\d.*|[\[({].*")


class _Row(NamedTuple):
    terms: list[tuple[int, int, float]]
    low: float
    high: float
    weight: float


def from_bqm(bqm: dimod.BinaryQuadraticModel) -> Model:
    """Restate a BQM as a model without constraints."""
    graph, model = read_graph(bqm), Model()
    model.labels = list(graph.labels)
    model.integer("x", graph.size, low=-graph.spin, high=1, step=1 + graph.spin)
    variables = np.arange(graph.size)
    rows = np.repeat(variables, np.diff(graph.starts))
    once = graph.neighbours < rows
    terms = (
        np.append(variables, rows[once]),
        np.append(np.full(graph.size, NONE), graph.neighbours[once]),
        np.append(graph.linear, graph.couplings[once]),
    )
    objective = Polynomials(np.array([graph.offset]), np.zeros(len(terms[0]), np.int64), *terms)
    model.minimize(Expression(model, (), objective, notation.symbol("energy")))
    return model


def from_cqm(cqm: dimod.ConstrainedQuadraticModel, integers: str = "binary") -> Model:
    """Restate a CQM, grouping its rows into families by label and shape."""
    by_type: dict[Any, list[Hashable]] = defaultdict(list)
    for label in canonical_labels(cqm):
        by_type[cqm.vartype(label)].append(label)
    for label in by_type[dimod.REAL]:
        raise InputError(
            f"Variable {label!r} is continuous, and a QUBO has no such thing. Make it an integer, "
            "in a unit that is fine enough."
        )
    model = Model()
    model.labels = labels = [*by_type[dimod.BINARY], *by_type[dimod.SPIN], *by_type[dimod.INTEGER]]
    index = {label: at for at, label in enumerate(labels)}

    groups: dict[tuple[str, str, str | None], list[_Row]] = defaultdict(list)
    for label, comparison in cqm.constraints.items():
        side, sense = comparison.lhs, comparison.sense.value
        bound, terms = float(comparison.rhs - side.offset), _terms(side, index, f"constraint {label!r}")
        if not np.isfinite(bound):
            raise InputError(f"The bound of constraint {label!r} is {bound}; it must be finite.")
        row = _Row(
            terms, -np.inf if sense == "<=" else bound, np.inf if sense == ">=" else bound, side.weight()
        )
        groups[_stem(label), _shape(row), side.penalty() if side.is_soft() else None].append(row)

    low, high = _bounds(cqm, labels, [row for key, rows in groups.items() if key[2] is None for row in rows])
    binaries = len(by_type[dimod.BINARY])
    model.integer("binary", binaries, low=low[:binaries], high=high[:binaries])  # bounds may fix one
    model.integer("spin", len(by_type[dimod.SPIN]), low=-1, high=1, step=2)
    model.integer(
        "integer",
        len(by_type[dimod.INTEGER]),
        low=low[model.size :],
        high=high[model.size :],
        encoding=integers if by_type[dimod.INTEGER] else "binary",
    )
    if not np.isfinite(cqm.objective.offset):
        raise InputError(f"The objective's offset is {cqm.objective.offset}; it must be finite.")
    objective = _polynomials([_terms(cqm.objective, index, "the objective")]).shifted(cqm.objective.offset)
    model.minimize(Expression(model, (), objective, notation.symbol("objective")))

    for key in sorted(groups, key=str):
        stem, shape, penalty = key
        alone = stem and sum(other[0] == stem for other in groups) == 1
        name = stem if alone else "_".join(filter(None, [stem, shape, penalty and f"soft_{penalty}"]))
        while name in model.families:
            name += "_"
        sides, lows, highs, weights = zip(*sorted(groups[key]), strict=True)
        sums = Expression(model, (len(sides),), _polynomials(sides), notation.symbol("g"))
        written = notation.Notation(
            lambda _, at: rf"\text{{low}}_{at[0]} \le g_{at[0]} \le \text{{high}}_{at[0]}"
        )
        constraint = Constraint(sums, np.array(lows), np.array(highs), written)
        model.add_family(name, constraint, soft=weights if penalty else None, penalty=penalty or "linear")
    return model


def _terms(side: Any, index: dict[Hashable, int], place: str) -> list[tuple[int, int, float]]:
    named = [
        *(((label,), bias) for label, bias in side.iter_linear()),
        *(((u, v), bias) for u, v, bias in side.iter_quadratic()),
    ]
    terms = []
    for labels, bias in named:
        if not math.isfinite(bias):
            raise InputError(
                f"In {place}, the bias of {' * '.join(map(repr, labels))} is {bias}; it must be finite."
            )
        if bias:
            second, first = sorted([NONE, *map(index.__getitem__, labels)])[-2:]
            terms.append((first, second, float(bias)))
    return sorted(terms)


def _polynomials(rows: Any) -> Polynomials:
    flat = np.array([term for terms in rows for term in terms], np.float64).reshape(-1, 3)
    row = np.repeat(np.arange(len(rows)), [len(terms) for terms in rows])
    return Polynomials(
        np.zeros(len(rows)), row, flat[:, 0].astype(np.int64), flat[:, 1].astype(np.int64), flat[:, 2].copy()
    )


def _stem(label: Hashable) -> str:
    """Return a label without its indices: ``cover`` for ``cover_3_7``, ``cover[3]`` or ``("cover", 3)``."""
    if isinstance(label, tuple):
        label = next((part for part in label if isinstance(part, str)), "")
    if not isinstance(label, str) or _NO_NAME.fullmatch(label):
        return ""
    return _INDICES.sub("", label).rstrip("_-.,: #")


def _shape(row: _Row) -> str:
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


def _bounds(
    cqm: dimod.ConstrainedQuadraticModel, labels: list[Hashable], rows: list[_Row]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the variables' bounds. Those that dimod leaves open are derived from the linear rows."""
    bounds = np.array([(cqm.lower_bound(label), cqm.upper_bound(label)) for label in labels]).reshape(-1, 2)
    bounds = np.where(np.abs(bounds) > LARGEST_INTEGER, np.copysign(np.inf, bounds), bounds)
    while still_open := np.isinf(bounds).sum():
        for row in rows:
            if _shape(row) == "quadratic" or not row.terms:
                continue
            variables, _, biases = map(np.array, zip(*row.terms, strict=True))
            for sign, limit in ((1, row.high), (-1, -row.low)):
                least = (sign * biases[:, None] * bounds[variables]).min(axis=1)
                if limit < np.inf and np.isfinite(least).all():
                    rising = sign * biases > 0
                    reach = np.floor(max(limit - least.sum(), 0) / np.abs(biases) + 1e-9)
                    derived = np.where(rising, bounds[variables, 0] + reach, bounds[variables, 1] - reach)
                    side = variables, rising.astype(int)
                    bounds[side] = np.where(np.isinf(bounds[side]), derived, bounds[side])
        if np.isinf(bounds).sum() == still_open:
            label = labels[np.isinf(bounds).any(axis=1).argmax()]
            raise InputError(
                f"Integer variable {label!r} is unbounded, and a QUBO needs a bit for each of its "
                "binary digits. Give it bounds."
            )
    return bounds[:, 0], bounds[:, 1]
