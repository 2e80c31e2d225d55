"""`solve`: run a method, polish what it found, and bound the optimum."""

import math
import secrets
from collections.abc import Callable

import dimod

from qubo_place.commands.result import Result
from qubo_place.core.budget import Budget
from qubo_place.core.checks import between, optional_count, whole_number
from qubo_place.core.errors import Interrupted
from qubo_place.core.incumbent import Incumbent
from qubo_place.core.limits import check_time
from qubo_place.core.method import Method
from qubo_place.core.problem import Problem
from qubo_place.core.run import Run
from qubo_place.methods.stages import choose_stages
from qubo_place.problems.model.posing import Found, Solvable, as_problem, dimod_seconds
from samplers.support.clock import clock, compile_seconds


def solve(
    problem: Solvable[Found],
    method: str | Method = "auto",
    sampler: "str | dimod.Sampler | None" = None,
    *,
    seed: int | None = None,
    time_limit: float | None = None,
    start: object = None,
    polish: bool = True,
    maximize: bool = False,
    integers: str | None = None,
    target: float | None = None,
    stop_early: bool = True,
    num_threads: int | None = None,
    on_progress: Callable[[float | None, float | None], object] | None = None,
    **options: object,
) -> Result[Found]:
    """Solve a problem, through a penalty QUBO or by a method of its own.

    Parameters
    ----------
    problem
        One of ours, such as a `KMedian` or a `Model`, or a dimod CQM or BQM.
    method
        The name of one of the problem's methods, or a `Method`. ``"auto"`` picks by size, but always a
        QUBO method if any argument that only those take is given, or ``polish=False``.
    sampler
        For a QUBO method: ``"metropolis"`` by default, another back end's name such as ``"neal"`` or
        ``"tabu(timeout=5)"``, ``"package.module:Class"``, or any dimod sampler.
    seed
        The same seed gives the same answer, unless there is a time limit. None draws one, which
        the result records.
    time_limit
        Seconds, compilation aside. They are used in full, unless ``rounds``, ``target`` or a proof
        of optimality ends the search first. A limit too short for a first answer is refused at once.
    start
        An earlier result or solution, or one in the problem's own terms: medians, a tour, or for a model
        values by variable, of which some may be missing or NaN. The answer is never worse than a feasible
        start. No QUBO is sampled from it.
    polish
        Whether to repair and improve what was drawn. `Result.sampled_cost` is the same either way.
    maximize, integers
        For a general model, as in `formulate`.
    target, stop_early
        Stop once this cost is reached; and whether to stop once the answer is proven optimal. A QUBO
        method stops only on a sample as it was drawn.
    num_threads
        All cores by default. Without a time limit, the answer does not depend on it.
    on_progress
        Called from time to time, with the best cost and the share of the budget that is spent. Either
        may be None.
    options
        The method's own, such as an anneal's ``num_sweeps`` and ``cooling``. A QUBO method takes these:
    multipliers
        Where the search starts, or with ``search=False`` what is used: weights by family, one
        number for all, a rule's name, or the `Multipliers` of an earlier result.
    search
        ``"prices"`` (the default, and the same as True), ``"weights"``, ``"grow"``, ``"bisect"``, a
        strategy of your own, or ``"off"`` (the same as False).
    rounds
        The most sampler calls to make.
    num_reads, num_sweeps, sampler_options
        Keywords for each call. The sampler must list them in its ``parameters``.
    inequalities
        As in `formulate`. A price search takes ``"prices"`` by default.
    exchanges, portable
        Whether our sampler adds exchange moves to single flips; and whether to tune for another sampler,
        with single flips and fresh reads alone.
    max_bits, continuous_step
        For a general model: the most bits to sample, and the grid of its continuous variables.
    on_round
        Called after each sampler call, with its entry of `Result.history` and the share that is spent.
    workers
        Share out each call's reads: a number of local processes, a Dask scheduler's address or
        client, or any `concurrent.futures.Executor`.

    Raises
    ------
    InputError
        For a wrong argument, or a problem too large for the method.
    Interrupted
        On Ctrl-C. It is a `KeyboardInterrupt` that carries the result so far.
    """
    started, compiled_before = clock(), compile_seconds()
    seconds = math.inf if time_limit is None else between("time_limit", time_limit)
    if time_limit is not None:
        check_time(dimod_seconds(problem), seconds)
    posed: Problem[Found] = as_problem(problem, maximize, integers)
    options |= {"sampler": sampler, "sampler_options": options.get("sampler_options") or None}
    given = {name: value for name, value in options.items() if value is not None}
    stages = choose_stages(posed, method, given, polish)
    if time_limit is not None:
        check_time(clock() - started + stages.least_seconds(posed), seconds)
    target = None if target is None else between("target", target, -math.inf)
    run = Run(
        seed=secrets.randbelow(2**32) if seed is None else whole_number("seed", seed, 0),
        num_threads=optional_count("num_threads", num_threads),
        budget=Budget(
            started,
            started + seconds,
            uses_all_time=time_limit is not None,
            target=target,
            stop_early=stop_early,
        ),
        incumbent=Incumbent[Found](posed.sign),
        start=(start.solution or start.closest) if isinstance(start, Result) else start,
        prover=posed.prover(),
        on_progress=on_progress,
    )
    try:
        stages.run(posed, run)
    except KeyboardInterrupt:
        run.budget.interrupt()
    found = run.incumbent
    infeasible = found.infeasible and found.solution is None
    result = Result(
        problem=posed,
        method=next(iter(stages.methods)),
        seed=run.seed,
        solution=found.solution,
        raw_solution=found.raw_solution,
        found_by=found.found_by,
        lower_bound=found.solution.cost
        if found.solution is not None and found.proven
        else None
        if infeasible
        else found.bound,
        timings=found.seconds
        | {"total": clock() - started, "compiling": compile_seconds() - compiled_before},
        improvements=found.improvements,
        details=found.details,
        chosen_automatically=method == "auto",
        interrupted=run.budget.interrupted,
        infeasible=infeasible,
        conflict=found.conflict,
        _closest=found.closest,
        _offered=found.offered,
        _sampled=found.sampled,
        _diagnosis=found.diagnosis,
    )
    if result.interrupted:
        raise Interrupted(result)
    return result
