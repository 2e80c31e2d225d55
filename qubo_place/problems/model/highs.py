"""A program in HiGHS. Whatever it returns is checked on the program's own data."""

import atexit
import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import highspy
import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.problems.model.linear_form import LinearForm
from samplers.constrained.program import Program

# HiGHS's tolerances of about 1e-6 can change its verdict where a row's coefficients span more than this.
_MOST_SPAN = 1e5
_MOST_COST_SPAN = 1e10
UNBOUNDED = (
    "The model is unbounded: its objective can be made as good as one likes. Give its variables bounds."
)
_STATUS = highspy.HighsModelStatus


# A linear program of more terms may take long enough to be interrupted.
_TERMS_TO_WATCH = 100_000
#: For each solve that is under way, what stops it, and what says that it has ended.
_running: set[tuple[threading.Event, threading.Event]] = set()


class Verdict(NamedTuple):
    """``bound`` is infinite for an infeasible program. ``finished`` says that no limit ended the solve."""

    x: np.ndarray | None
    bound: float
    finished: bool


def _is_well_scaled(program: Program) -> bool:
    """Say whether HiGHS's tolerances are too small to matter, so that its bound is a proof."""
    sizes, rows = np.abs(program.matrix.data), program.entry_rows
    least, most = np.full(len(program.soft), np.inf), np.zeros(len(program.soft))
    np.minimum.at(least, rows, sizes)
    np.maximum.at(most, rows, sizes)
    whole = (program.sum_by_row(sizes % 1 != 0) == 0) & ~program.has_real
    # A row of whole numbers can be missed by 1, however large its least coefficient is.
    return bool((most <= _MOST_SPAN * np.where(whole, least.clip(None, 10), least)).all())


def _loaded(program: Program, scale: float) -> highspy.Highs:
    matrix, highs = program.matrix, highspy.Highs()
    # Rows of fractions are scaled up, to keep HiGHS's tolerance below ours.
    factors, whole = 1 / program.units.clip(None, 1), ~program.has_real
    highs.silent()
    highs.passModel(
        program.size,
        len(factors),
        matrix.nnz,
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
        scale * program.linear,
        program.low,
        program.high,
        factors * (program.row_low - whole * program.tolerance),
        factors * (program.row_high + whole * program.tolerance),
        matrix.indptr.astype(np.int32),
        matrix.indices.astype(np.int32),
        matrix.data * factors[program.entry_rows],
        program.integral.astype(np.int32),
    )
    return highs


def _run(highs: highspy.Highs, stop: threading.Event) -> None:
    _running.add(events := (stop, threading.Event()))
    try:
        if not stop.is_set():
            highs.run()
    finally:
        events[1].set()
        _running.discard(events)


@atexit.register
def _wait_for_solves() -> None:
    """One that called back into an interpreter that is shutting down would abort the process."""
    for stop, ended in _running.copy():
        stop.set()
        ended.wait()


def solve_with_highs(
    program: Program,
    start: Callable[[], np.ndarray | None],
    stop: threading.Event,
    *,
    seconds: float,
    nodes: float = math.inf,
    seed: int = 0,
    on_solution: Callable[[np.ndarray], None] | None = None,
    **settings: Any,
) -> Verdict:
    """``start`` gives the best values that are known elsewhere, and is asked again from time to time."""
    form = LinearForm(program)
    least, largest = form.program.cost_range
    trusted = _is_well_scaled(form.program) and largest <= _MOST_COST_SPAN * least
    scale = 2.0 ** np.clip(np.ceil(-np.log2(max(least, largest / _MOST_COST_SPAN))), 0, None)
    highs, handed = _loaded(form.program, scale), [start()]
    limits = {
        "time_limit": max(seconds, 1e-3),
        "mip_max_nodes": int(min(nodes, 2**31 - 1)),
        "random_seed": seed % 2**31,
    }
    for name, value in ({"threads": 1, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0} | limits | settings).items():
        highs.setOptionValue(name, value)

    def rounded(values: Any) -> np.ndarray:
        x = np.array(values[: program.size])
        return np.where(program.integral, np.rint(x), x).clip(program.low, program.high)

    def hand_over(event: Any) -> None:
        if (x := start()) is not handed[0] and x is not None:
            handed[0] = x
            event.data_in.setSolution(form.extended(x))

    if handed[0] is not None:
        values = form.extended(handed[0])
        given = np.flatnonzero(~np.isnan(values)).astype(np.int32)  # HiGHS completes the others
        highs.setSolution(len(given), given, values[given])
    highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(stop.is_set()))
    if on_solution is not None:
        highs.cbMipImprovingSolution.subscribe(
            lambda event: on_solution(rounded(event.data_out.mip_solution))
        )
        highs.cbMipUserSolution.subscribe(hand_over)
    if not program.integral.any() and program.terms > _TERMS_TO_WATCH:
        highs.cbSimplexInterrupt.subscribe(lambda event: event.interrupt(stop.is_set()))
    _run(highs, stop)
    status, info = highs.getModelStatus(), highs.getInfo()
    x = (
        rounded(highs.getSolution().col_value)
        if info.primal_solution_status == highspy.kSolutionStatusFeasible
        else None
    )
    if status == _STATUS.kUnboundedOrInfeasible and form.program.linear.any():
        aimless = replace(form.program, linear=0 * form.program.linear)
        verdict = solve_with_highs(aimless, lambda: None, stop, seconds=seconds, nodes=nodes)
        if verdict.x is None:
            return verdict._replace(bound=verdict.bound if verdict.bound == math.inf else -math.inf)
        status = _STATUS.kUnbounded
    if status == _STATUS.kUnbounded:
        raise InputError(UNBOUNDED)
    if status == _STATUS.kInfeasible:
        return Verdict(None, math.inf if trusted else -math.inf, True)
    optimal = status == _STATUS.kOptimal
    bound = info.mip_dual_bound if program.integral.any() else -math.inf
    bound = program.offset + (info.objective_function_value if optimal else bound) / scale
    return Verdict(x, bound if trusted else -math.inf, optimal)
