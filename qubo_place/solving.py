"""`solve`: formulate, search, decode, polish, bound."""

import math
import secrets
from collections.abc import Callable, Mapping
from typing import Any

from penalties.model import one_of
from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel, Weights
from penalties.search import Budget, Draw, Findings, Round
from penalties.search import search as run_search
from penalties.strategies import STRATEGIES, Strategy, fixed, prices
from qubo_place.errors import InputError, Interrupted
from qubo_place.general import as_problem
from qubo_place.result import Result
from samplers.backends import find_sampler
from samplers.checks import between, whole_number
from samplers.compiler import clock, compile_seconds

# Of a time limit, this much is held back for polish and the bound.
_POLISH_SHARE = 0.05
# With nothing to learn between calls, the default effort goes into fewer, longer anneals.
_UNSEARCHED_SWEEPS = 1000


def solve(
    problem: Any,
    method: str = "auto",
    sampler: Any = "metropolis",
    *,
    seed: int | None = None,
    time_limit: float | None = None,
    multipliers: Weights = None,
    search: bool | str | Strategy = True,
    rounds: int | None = None,
    num_reads: int | None = None,
    num_sweeps: int | None = None,
    sampler_options: Mapping[str, Any] | None = None,
    polish: bool = True,
    maximize: bool = False,
    inequalities: str | None = None,
    integers: str = "binary",
    on_round: Callable[[Round, float], Any] | None = None,
) -> Result:
    """Solve a problem through a penalty QUBO.

    Parameters
    ----------
    problem
        A `KMedian`, a `Model`, or a dimod CQM or BQM.
    method
        For k-median, ``"assignment"`` or ``"compact"``; for other models, ``"qubo"``.
    sampler
        ``"metropolis"``, ``"tempering"``, ``"neal"``, or any dimod sampler.
    seed
        The same seed gives the same answer, unless there is a time limit. None draws one, which
        the result records.
    time_limit
        Seconds, compilation aside. They are used in full, unless ``rounds`` ends the search first.
    multipliers
        Where the search starts, or with ``search=False`` what is used: weights by family, one
        number for all, a rule's name, or the `Multipliers` of an earlier result.
    search
        ``"prices"`` (the same as True), ``"grow"``, ``"bisect"``, a strategy of your own, or
        ``"off"`` (the same as False).
    rounds
        The most sampler calls to make.
    num_reads, num_sweeps, sampler_options
        Keywords for each call. The sampler must list them in its ``parameters``.
    polish
        Whether to repair and improve what was drawn. `Result.sampled_cost` is the same either way.
    maximize, inequalities, integers
        For a general model, as in `formulate`. A price search needs no slack, and by default uses none.
    on_round
        Called after each sampler call, with its `Round` and the share of the budget that is spent.

    Raises
    ------
    Interrupted
        On Ctrl-C. It is a `KeyboardInterrupt` that carries the result so far.
    """
    started, compiled_before = clock(), compile_seconds()
    problem = as_problem(problem, maximize, integers)
    one_of("method", method, ("auto", *problem.formulations))
    seed = secrets.randbelow(2**32) if seed is None else whole_number("seed", seed, 0)
    seconds = math.inf if time_limit is None else between("time_limit", time_limit)
    sampler_name, sampler = find_sampler(sampler)
    strategy = _find_strategy(search)
    if isinstance(multipliers, Multipliers):
        inequalities = inequalities or multipliers.inequalities
    chosen = problem.choose_method() if method == "auto" else method
    model = problem.formulate_for_search(chosen, strategy is prices, inequalities)
    start = model.check_multipliers(multipliers)
    searching = strategy is not fixed and bool(len(model.squares))
    sizes = {
        name: whole_number(name, value)
        for name, value in (("num_reads", num_reads), ("num_sweeps", num_sweeps))
        if value is not None
    }
    draw = _plan_calls(model, sampler, sizes | dict(sampler_options or {}), searching, time_limit is not None)
    if rounds is None and (time_limit is None or (not searching and len(sizes) == 2)):
        rounds = model.effort().rounds if searching else 1
    budget = Budget(
        math.inf if rounds is None else whole_number("rounds", rounds),
        started + seconds * (1 - _POLISH_SHARE),
        clock=clock,
    )

    def report(entry: Round) -> None:
        if on_round is not None:
            on_round(entry, min(1.0, max(entry.number / budget.rounds, (clock() - started) / seconds)))

    findings, formulated = Findings(), clock()
    interrupted = False
    try:
        run_search(model, strategy if searching else fixed, start, draw, budget, seed, findings, report)
    except KeyboardInterrupt:
        interrupted = True
    sampled = solution = model.solution(findings.feasible[0][1]) if findings.feasible else None
    searched = polished_at = clock()
    deadline, bound = -math.inf if interrupted else started + seconds, None
    try:
        polished = (
            problem.polish(model, findings, (searched + deadline) / 2)
            if polish and findings.history
            else None
        )
        if polished is not None and (
            sampled is None or model.compiled.sign * (polished.cost - sampled.cost) < 0
        ):
            solution = polished
        polished_at = clock()
        if solution is not None and not interrupted:
            bound = problem.lower_bound(solution, deadline)
    except KeyboardInterrupt:
        interrupted = True
    timings = {"formulating": formulated - started, **findings.seconds, "polishing": polished_at - searched}
    timings |= {
        "bounding": clock() - polished_at,
        "total": clock() - started,
        "compiling": compile_seconds() - compiled_before,
    }
    result = Result(
        problem, chosen, sampler_name, seed, solution, sampled, model,
        findings.multipliers, findings.sampleset, findings.history, timings, bound,
        chosen_automatically=method == "auto", interrupted=interrupted,
    )  # fmt: skip
    if interrupted:
        raise Interrupted(result)
    return result


def _find_strategy(search: bool | str | Strategy) -> Strategy:
    if callable(search):
        return search
    named: dict[Any, Strategy] = {**STRATEGIES, "off": fixed, True: prices, False: fixed}
    one_of("search", search, named)
    return named[search]


def _plan_calls(
    model: PenaltyModel, sampler: Any, options: dict[str, Any], searching: bool, timed: bool
) -> Draw:
    effort = model.effort()
    settings = {
        "num_reads": effort.reads,
        "num_sweeps": effort.sweeps if searching else max(effort.sweeps, _UNSEARCHED_SWEEPS),
    }
    if timed and not len(model.squares):
        del settings["num_sweeps"]  # without constraints to get wrong, one long anneal does best
    draw = Draw(sampler, settings, options)
    for name in options:
        if not draw.takes(name):
            known = ", ".join(getattr(sampler, "parameters", None) or ["none"])
            raise InputError(f"{type(sampler).__name__} takes no option {name!r}. Its options are: {known}.")
    return draw
