"""A BQM as a model, and a program as a CQM."""

import math
from collections import defaultdict
from itertools import pairwise

import dimod
import numpy as np

from penalties.modelling import notation
from penalties.modelling.expressions import Expression
from penalties.modelling.model import Model
from penalties.modelling.polynomials import NONE, Polynomials
from samplers.constrained.layout import one_hot_groups
from samplers.constrained.program import Program
from samplers.models.graph import read_graph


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


def to_cqm(program: Program) -> dimod.ConstrainedQuadraticModel:
    """Restate a program over the variables 0, 1, 2 and so on."""
    cqm, pairs = dimod.ConstrainedQuadraticModel(), program.quadratic.tocoo()
    for at, (low, high) in enumerate(
        zip(program.low.clip(-(2**50)), program.high.clip(None, 2**50), strict=True)
    ):
        kind = "BINARY" if program.binary[at] else "INTEGER" if program.integral[at] else "REAL"
        cqm.add_variable(kind, at, lower_bound=low, upper_bound=high)
    cqm.set_objective(
        [
            *enumerate(program.linear),
            *zip(pairs.row.tolist(), pairs.col.tolist(), pairs.data, strict=True),
            (program.offset,),
        ]
    )
    matrix, products = program.matrix, defaultdict(list)
    for row, *term in zip(*(column.tolist() for column in program.products), strict=True):
        products[row].append(term)
    discrete = set(one_hot_groups(program)[0].tolist())
    for row, (start, end) in enumerate(pairwise(matrix.indptr)):
        if row in discrete:
            cqm.add_discrete(matrix.indices[start:end].tolist(), check_overlaps=False)
            continue
        terms = [
            *zip(matrix.indices[start:end].tolist(), matrix.data[start:end], strict=True),
            *products[row],
        ]
        low, high = program.row_low[row], program.row_high[row]
        soft = {"weight": program.soft[row], "penalty": "quadratic" if program.squared[row] else "linear"}
        for sense, bound in [("==", low)] if low == high else [(">=", low), ("<=", high)]:
            if math.isfinite(bound):
                cqm.add_constraint_from_iterable(terms, sense, bound, **(soft if program.soft[row] else {}))
    return cqm
