"""dimod's models, restated as array models in an order that does not depend on how they were built."""

import math
from typing import Any

import dimod
import numpy as np

from penalties.modelling import notation
from penalties.modelling.expressions import Expression
from penalties.modelling.model import Model
from penalties.modelling.polynomials import NONE, Polynomials
from qubo_place.core.errors import InputError
from qubo_place.core.listing import Listing, Row, Terms, Variable
from qubo_place.problems.model.restating import restate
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


def from_cqm(cqm: dimod.ConstrainedQuadraticModel, integers: str = "binary") -> Model:
    """Restate a CQM, grouping its rows into families by label and shape."""
    variables = {
        label: Variable(cqm.vartype(label).name, float(cqm.lower_bound(label)), float(cqm.upper_bound(label)))
        for label in cqm.variables
    }
    listing = Listing(variables, _terms(cqm.objective) | {(): cqm.objective.offset})
    for label, comparison in cqm.constraints.items():
        side, sense = comparison.lhs, comparison.sense.value
        bound = float(comparison.rhs - side.offset)
        if not math.isfinite(bound):
            raise InputError(f"The bound of constraint {label!r} is {bound}; it must be finite.")
        low, high = -math.inf if sense == "<=" else bound, math.inf if sense == ">=" else bound
        penalty = side.penalty() if side.is_soft() else None
        listing.rows.append(Row(label, _terms(side), low, high, side.weight(), penalty))
    return restate(listing, integers)


def _terms(side: Any) -> Terms:
    linear: Terms = {(label,): bias for label, bias in side.iter_linear()}
    return linear | {(u, v): bias for u, v, bias in side.iter_quadratic()}
