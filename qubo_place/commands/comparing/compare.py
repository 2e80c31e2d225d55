"""`compare`: every entry on every problem and seed, with equal time and cores."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from penalties.encoding.penalty_model import Weights
from penalties.search.feedback import Strategy
from qubo_place.commands.comparing.comparison import Comparison
from qubo_place.commands.comparing.entries import GUESSING, Contest, blank_record
from qubo_place.commands.comparing.figures import Record
from qubo_place.commands.comparing.fingerprints import described, digest
from qubo_place.commands.comparing.journal import Journal
from qubo_place.commands.comparing.lineup import Lineup
from qubo_place.commands.comparing.schedule import run_missing, share_paid_calls
from qubo_place.core.checks import between, whole_number
from qubo_place.core.errors import InputError, Interrupted, as_input_errors
from qubo_place.core.files import PathLike
from qubo_place.core.method import Method
from qubo_place.core.problem import digest_of
from qubo_place.problems.model.cqm_sampling import CqmSampling, takes_cqms
from qubo_place.problems.model.posing import as_problem
from qubo_place.workers.pool import Workers
from samplers.backends.registry import find_sampler

MOST_RUNS = 100_000
_WORK_LIMITED_TIMEOUT = 3600.0


def compare(
    problems: object,
    samplers: Any = "metropolis",
    methods: Any = "auto",
    multipliers: Weights | list[Weights] | tuple[Weights, ...] = None,
    *,
    seeds: int | Iterable[int] = 5,
    time_limit: float | None = None,
    rounds: int | None = None,
    num_reads: int | None = None,
    num_sweeps: int | None = None,
    fixed_bqm: bool = False,
    search: bool | str | Strategy = True,
    inequalities: str | None = None,
    reference: float | Mapping[str, float] | None = None,
    tolerance: float = 0.0,
    cores: int = 1,
    workers: object = None,
    timeout: float | None = None,
    runs: PathLike | None = None,
    on_run: Callable[[Record, float], object] | None = None,
    **options: object,
) -> Comparison:
    """Run every combination of problem, method, sampler, multipliers and seed.

    Parameters
    ----------
    problems, samplers, methods
        As for `solve`: one, a list, or a dictionary by label. ``"auto"`` is a QUBO method here. A
        method that is no QUBO makes one entry, whatever the samplers, as does an object with ``sample_cqm``.
    multipliers
        As for `solve`: one, or a list.
    seeds
        A number of them, from 0, or the seeds themselves.
    time_limit, rounds, num_reads, num_sweeps
        Each run's budget: 1 s unless one of the last three limits its work instead. Sizes go to the
        samplers and methods that take them.
    fixed_bqm
        Give all samplers the same BQM, from ``multipliers``, or else tuned once with our sampler.
    reference, tolerance
        The cost to measure gaps from, or one for each label; by default the proven optimum or the best
        seen. A run succeeds if its gap before polish is at most ``tolerance``.
    cores, workers
        Threads for each run; and a number of local processes, by default as many as fit, a Dask
        scheduler's address or client, or any `concurrent.futures.Executor`.
    timeout
        Seconds after which a run counts as hung: three times its limit and 10 more, or else an hour.
        Compiling and embedding do not count. A paid sampler runs in this process, and is never stopped.
    runs
        A file that gets each finished run at once, and that a later call resumes from. In a folder,
        the file is named after the inputs and settings.
    on_run
        Called with each new record, and the share of the runs that is done.
    search, inequalities, options
        As for `solve`. An option goes to the methods that take it.

    Raises
    ------
    Interrupted
        On Ctrl-C, with the comparison of the finished runs.
    """
    named = {
        name: as_problem(problem)
        for name, problem in _labelled(problems, lambda p: as_problem(p).name).items()
    }
    seeds = _seeds(seeds)
    work = {"rounds": rounds, "num_reads": num_reads, "num_sweeps": num_sweeps}
    sizes = {name: whole_number(name, size) for name, size in work.items() if size is not None}
    time_limit = between("time_limit", time_limit) if time_limit is not None else None if sizes else 1.0
    usual = _WORK_LIMITED_TIMEOUT if time_limit is None else 3 * time_limit + 10
    # Another project's sampler may spend minutes on an embedding, and does not say so.
    timeouts = (usual, _WORK_LIMITED_TIMEOUT) if timeout is None else (between("timeout", timeout),) * 2
    given = _references(reference, named)
    between("tolerance", tolerance, -1e-300)
    cores = whole_number("cores", cores)
    samplers = _labelled(samplers, _name)
    methods = _labelled(methods, lambda own: own.name if isinstance(own, Method) else _name(own))
    methods |= {label: samplers.pop(label) for label in list(samplers) if takes_cqms(samplers[label])}
    methods = {label: CqmSampling(sampler=own) if takes_cqms(own) else own for label, own in methods.items()}
    with as_input_errors():
        backends = {label: find_sampler(sampler) for label, sampler in samplers.items()}
    lineup = Lineup(
        methods=methods,
        samplers=samplers,
        backends=backends,
        multipliers=multipliers if isinstance(multipliers, list | tuple) else [multipliers],
        options=sizes | options | {"search": False if fixed_bqm else search, "inequalities": inequalities},
        fixed_bqm=fixed_bqm,
    )
    lineup.check(list(named.values()), options)
    contests = [
        Contest(name, problem, list(lineup.entries(problem)), time_limit, cores)
        for name, problem in named.items()
    ]
    if sum(len(contest.entries) for contest in contests) * len(seeds) > MOST_RUNS:
        raise InputError(f"A comparison takes {MOST_RUNS:,} runs at most. Give fewer seeds or entries.")
    settings = {
        "problems": {name: digest_of(problem) for name, problem in named.items()},
        "methods": described(list(lineup.methods.values())),
        "samplers": described(samplers),
        "multipliers": digest(described(lineup.multipliers)),
        "time_limit": time_limit, "cores": cores, "fixed_bqm": fixed_bqm,
        **{name: described(value) for name, value in lineup.options.items()},
    }  # fmt: skip
    journal = None
    if runs is not None:
        path = (
            Path(runs) / f"compare-{digest(settings)[:10]}.runs.jsonl" if Path(runs).is_dir() else Path(runs)
        )
        journal = Journal(path, settings, set(blank_record("", "", 0)))
    wanted = [
        (contest.name, label, seed)
        for contest in contests
        for label in (*(entry.label for entry in contest.entries), GUESSING)
        for seed in seeds
    ]
    saved = {_key(record): record for record in reversed(journal.records if journal else [])}
    done = {key: saved[key] for key in wanted if key in saved}
    resumed, interrupted = len(done), False
    try:
        with ExitStack() as stack:
            for backend in backends.values():
                stack.callback(backend.close)
            share_paid_calls(contests, seeds, done)
            pool = stack.enter_context(Workers(workers, cores))
            for record, is_final in run_missing(pool, contests, seeds, timeouts, done):
                done[_key(record)] = record
                if journal is not None and is_final:
                    journal.add(record)
                if on_run is not None:
                    on_run(record, len(done) / len(wanted))
    except KeyboardInterrupt:
        interrupted = True
    records = [done[key] for key in wanted if key in done]
    file = None if journal is None else journal.path
    comparison = Comparison(
        named,
        records,
        settings | {"seeds": seeds},
        given_references=given,
        tolerance=tolerance,
        resumed=resumed,
        interrupted=interrupted,
        file=file,
    )
    if interrupted:
        raise Interrupted(comparison)
    return comparison


def _key(record: Record) -> tuple[str, str, int]:
    return record["problem"], record["entry"], record["seed"]


def _name(sampler: object) -> str:
    return sampler if isinstance(sampler, str) else type(sampler).__name__


def _labelled(items: object, label: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(items, dict):
        labelled = {str(name): item for name, item in items.items()}
    else:
        labelled = {}
        for item in items if isinstance(items, list | tuple) else [items]:
            labelled[f"{label(item)} {len(labelled) + 1}" if label(item) in labelled else label(item)] = item
    if not labelled:
        raise InputError("A comparison needs at least one problem, one method and one sampler.")
    return labelled


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(min(whole_number("seeds", seeds), MOST_RUNS + 1)))
    distinct = list(dict.fromkeys(whole_number("a seed", seed, 0) for seed in seeds))
    if not distinct:
        raise InputError("A comparison needs at least one seed.")
    return distinct


def _references(
    reference: float | Mapping[str, float] | None, problems: Mapping[str, object]
) -> dict[str, float]:
    if reference is not None and not isinstance(reference, Mapping):
        if len(problems) > 1:
            raise InputError(
                f"With several problems, give each reference with its label: {', '.join(problems)}."
            )
        reference = dict.fromkeys(problems, reference)
    if strays := (reference or {}).keys() - problems.keys():
        raise InputError(
            f"A reference is given for {min(strays)!r}, but the problems are: {', '.join(problems)}."
        )
    return {name: between("reference", value, -math.inf) for name, value in (reference or {}).items()}
