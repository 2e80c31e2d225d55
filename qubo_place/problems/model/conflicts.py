"""A few rows of an infeasible program that cannot hold together."""

import threading
from dataclasses import replace

import numpy as np
from scipy import sparse

from penalties.presolve.reductions import Infeasible, presolve
from qubo_place.problems.model.highs import solve_with_highs
from samplers.constrained.program import Program
from samplers.support.clock import clock

# The tests together visit about so many terms, each counting for no fewer than the second number.
_MOST_VISITS, _LEAST_VISITS = 2e6, 4000
_NODES = 50


def conflicting_rows(program: Program, deadline: float, with_highs: bool) -> np.ndarray:
    """Drop ever smaller runs of rows for as long as the rest are still proven infeasible."""
    program = replace(program, linear=0 * program.linear, quadratic=sparse.csr_array(program.quadratic.shape))
    rows, visits = np.flatnonzero(program.plain_rows), 0.0
    run = len(rows)
    while run > 1:
        run, at = (min(run, len(rows)) + 1) // 2, 0
        while at < len(rows):
            if visits > _MOST_VISITS or clock() >= deadline:
                return rows
            rest = np.delete(rows, np.s_[at : at + run])
            part = program.with_rows(rest)
            visits += max(part.terms, _LEAST_VISITS)
            rows, at = (rest, at) if _is_refuted(part, deadline, with_highs) else (rows, at + run)
    return rows


def _is_refuted(program: Program, deadline: float, with_highs: bool) -> bool:
    try:
        program = presolve(program, thorough=False).program
    except Infeasible:
        return True
    if not (with_highs and len(program.soft)):
        return False
    seconds = deadline - clock()
    return (
        solve_with_highs(program, lambda: None, threading.Event(), seconds=seconds, nodes=_NODES).bound
        == np.inf
    )
