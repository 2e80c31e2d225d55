"""`solve`: run a method, polish what it found, and bound the optimum."""

import inspect
import math
import secrets
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from penalties.model import one_of
from penalties.penalty_model import Weights
from penalties.search import Round
from penalties.strategies import Strategy
from qubo_place.deadlines import check_time
from qubo_place.errors import InputError, Interrupted, UnknownOption
from qubo_place.general import as_problem, dimod_seconds
from qubo_place.problem import Problem
from qubo_place.result import Result
from qubo_place.runs import Run
from qubo_place.sampling import Sampled, Sampling, Search
from samplers.backends import embeds, find_sampler
from samplers.checks import between, whole_number
from samplers.compiler import clock, compile_seconds
from samplers.cpu import thread_count

# Of a time limit, this much is held back for polish and the bound.
_POLISH_SHARE = 0.05
_NEEDS_NO_RESERVE = ("anneal", "milp")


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
    on_progress: Callable[[float | None, float | None], Any] | None = None,
    target: float | None = None,
    stop_early: bool = True,
    num_threads: int | None = None,
    workers: Any = None,
    **options: Any,
) -> Result:
    """Solve a problem, through a penalty QUBO or by a method of its own.

    Parameters
    ----------
    problem
        One of ours, such as a `KMedian` or a `Model`, or a dimod CQM or BQM.
    method
        One of the problem's. ``"auto"`` picks by size, but always a QUBO method if any argument that
        only those take is given, or ``polish=False``.
    sampler
        A back end's name, ``"package.module:Class"``, or any dimod sampler.
    seed
        The same seed gives the same answer, unless there is a time limit. None draws one, which
        the result records.
    time_limit
        Seconds, compilation aside. They are used in full, unless ``rounds``, ``target`` or a proof
        of optimality ends the search first. A limit too short for a first answer is refused at once.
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
        For a general model, as in `formulate`. A price search takes ``"mixed"`` inequalities by default.
    on_round
        Called after each sampler call, with its `Round` and the share of the budget that is spent.
    on_progress
        Called by any method from time to time, with the best cost and that share. Either may be None.
    target, stop_early
        Stop once this cost is reached; and whether to stop once the answer is proven optimal. A QUBO
        method stops only on a sample as it was drawn.
    num_threads
        All cores by default. Without a time limit, the answer does not depend on it.
    workers
        Share out each call's reads: a number of local processes, a Dask scheduler's address or
        client, or any `concurrent.futures.Executor`.
    options
        For a method that is not a QUBO, such as the ring's ``learning_rate``.

    Raises
    ------
    Interrupted
        On Ctrl-C. It is a `KeyboardInterrupt` that carries the result so far.
    """
    started, compiled_before = clock(), compile_seconds()
    seconds = math.inf if time_limit is None else between("time_limit", time_limit)
    if time_limit is not None:
        check_time(dimod_seconds(problem), seconds)
    problem = as_problem(problem, maximize, integers)
    sampling = Sampling(
        sampler,
        multipliers,
        search,
        rounds,
        num_reads,
        num_sweeps,
        sampler_options,
        inequalities,
        on_round,
        workers,
    )
    chosen, backed_up = _choose(problem, method, sampling, polish)
    options = _own_options(problem, chosen, sampling, options)
    if time_limit is not None:
        check_time(clock() - started + problem.least_seconds(chosen), seconds)
    run = Run(
        secrets.randbelow(2**32) if seed is None else whole_number("seed", seed, 0),
        thread_count(num_threads),
        started,
        started + seconds * (0.5 if backed_up else 1 - _POLISH_SHARE * (chosen not in _NEEDS_NO_RESERVE)),
        timed=time_limit is not None and not backed_up,
        sign=problem.sign,
        prover=problem.prover(),
        target=None if target is None else between("target", target, -math.inf),
        stop_early=stop_early,
        on_progress=on_progress,
    )
    backend = find_sampler(sampler, sampler_options) if chosen in problem.formulations else None
    qubo, raw, finisher, interrupted = None, None, "polish", False
    try:
        try:
            run.seconds = {"formulating": 0.0, "polishing": 0.0, "bounding": 0.0}
            qubo = backend and Search(problem, chosen, sampling, backend, num_threads)
            run.seconds["formulating"] = clock() - started
            qubo.run(run) if qubo else problem.methods[chosen].function(problem, run, **options)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            if backend:
                backend.close()
        raw, run.deadline = run.best, -math.inf if interrupted else started + seconds
        if polish and (qubo or (not backend and problem.methods[chosen].polished)):
            _polish(problem, run, qubo.starts() if qubo else filter(None, [raw]))
        if not interrupted:
            run.prove(last=True)
        if backed_up and not interrupted and not run.satisfied:
            polished, run.timed = run.best, time_limit is not None
            problem.methods["anneal"].function(problem, run)
            finisher = finisher if run.best is polished else "anneal"
    except KeyboardInterrupt:
        interrupted = True
    if run.proven:
        run.bound = run.best.cost
    timings = run.seconds | {"total": clock() - started, "compiling": compile_seconds() - compiled_before}
    sampled = Sampled(qubo.sampler_name, qubo.model, qubo.findings) if qubo else None
    result = Result(
        problem, chosen, run.seed, run.best, raw, timings, run.bound, run.improvements, run.details,
        sampled, finisher, run.diagnosis, chosen_automatically=method == "auto", interrupted=interrupted,
    )  # fmt: skip
    if interrupted:
        raise Interrupted(result)
    return result


def _choose(problem: Problem, method: str, sampling: Sampling, polish: bool) -> tuple[str, bool]:
    """Return the method, and whether ``anneal`` follows unless its answer is proven optimal."""
    one_of("method", method, ("auto", *problem.formulations, *problem.methods))
    if method != "auto":
        return method, False
    if (
        not polish
        or "anneal" not in problem.methods
        or set(sampling.given()) - set(options_of(problem, "anneal"))
    ):
        return problem.choose_formulation(embeds(sampling.sampler)), False
    return (problem.choose_formulation(), True) if problem.suits_qubo() else ("anneal", False)


def options_of(problem: Problem, method: str) -> list[str]:
    return list(inspect.signature(problem.methods[method].function).parameters)[2:]


def _own_options(
    problem: Problem, method: str, sampling: Sampling, options: dict[str, Any]
) -> dict[str, Any]:
    """Return the keywords for a method that is no QUBO, and refuse any that nothing would use."""
    own: list[str] = []
    if method in problem.methods:
        own = options_of(problem, method)
        options = options | {name: getattr(sampling, name) for name in sampling.given() if name in own}
        for name in (name for name in sampling.given() if name not in own):
            raise InputError(
                f"The method {method!r} samples no QUBO, so {name} does not apply. The QUBO methods are: "
                f"{', '.join(problem.formulations)}."
            )
    for name in options.keys() - own:
        raise UnknownOption(
            f"Neither solve nor the method {method!r} takes {name!r}."
            + f" The method's options are: {', '.join(own)}." * bool(own)
        )
    return options


def _polish(problem: Problem, run: Run, starts: Iterable[Any]) -> None:
    began = clock()
    deadline = (began + run.deadline) / 2
    for start in () if run.proven else starts:
        run.offer(problem.improve(start, deadline if deadline > -math.inf else clock() + 0.1))
        if clock() >= deadline or run.proven:
            break
    run.spend("polishing", began)
