"""`compare`: every entry on every problem and seed, with equal time and cores."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from numbers import Integral
from pathlib import Path
from typing import Any

from qubo_place.comparing.comparison import Comparison
from qubo_place.comparing.entries import GUESSING, INTERRUPTED, Bench, Entry, blank_record
from qubo_place.comparing.figures import Record
from qubo_place.comparing.fingerprints import described, digest
from qubo_place.comparing.journal import Journal
from qubo_place.errors import InputError, Interrupted
from qubo_place.general import as_problem
from qubo_place.problem import Problem
from qubo_place.solving import options_of
from qubo_place.tuning import tune
from qubo_place.workers.pool import Failure, Job, Parcel, Workers
from samplers.backends import PAID_CALLS, embeds, find_sampler, is_paid
from samplers.checks import between, whole_number

MOST_RUNS = 100_000
_GUESSES_WITHOUT_SAMPLERS, _MOST_GUESSES = 1000, 1_000_000
_WORK_LIMITED_TIMEOUT = 3600.0


def compare(
    problems: Any,
    samplers: Any = "metropolis",
    methods: Any = "auto",
    multipliers: Any = None,
    *,
    seeds: int | Iterable[int] = 5,
    time_limit: float | None = None,
    rounds: int | None = None,
    num_reads: int | None = None,
    num_sweeps: int | None = None,
    fixed_bqm: bool = False,
    search: Any = True,
    inequalities: str | None = None,
    reference: float | Mapping[str, float] | None = None,
    tolerance: float = 0.0,
    cores: int = 1,
    workers: Any = None,
    timeout: float | None = None,
    runs: str | os.PathLike[str] | None = None,
    on_run: Callable[[Record, float], Any] | None = None,
) -> Comparison:
    """Run every combination of problem, method, sampler, multipliers and seed.

    Parameters
    ----------
    problems, samplers, methods
        As for `solve`: one, a list, or a dictionary by label. ``"auto"`` is a QUBO method here. A
        method that is no QUBO makes one entry, whatever the samplers.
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
    asked = {"rounds": rounds, "num_reads": num_reads, "num_sweeps": num_sweeps}
    sizes = {name: whole_number(name, size) for name, size in asked.items() if size is not None}
    time_limit = between("time_limit", time_limit) if time_limit is not None else None if sizes else 1.0
    usual = _WORK_LIMITED_TIMEOUT if time_limit is None else 3 * time_limit + 10
    # Another project's sampler may spend minutes on an embedding, and does not say so.
    timeouts = (usual, _WORK_LIMITED_TIMEOUT) if timeout is None else (between("timeout", timeout),) * 2
    given = _references(reference, named)
    between("tolerance", tolerance, -1e-300)
    backends = {
        label: (sampler, find_sampler(sampler))
        for label, sampler in _labelled(
            samplers, lambda s: s if isinstance(s, str) else type(s).__name__
        ).items()
    }
    starts = multipliers if isinstance(multipliers, list | tuple) else [multipliers]
    methods = list(_labelled(methods, str).values())
    for method in methods:
        if not any(method in ("auto", *problem.formulations, *problem.methods) for problem in named.values()):
            known = dict.fromkeys(
                name for problem in named.values() for name in (*problem.formulations, *problem.methods)
            )
            raise InputError(f"methods must be out of auto, {', '.join(known)}, got {method!r}.")
    qubo = {"search": False if fixed_bqm else search, "inequalities": inequalities}
    common = {"time_limit": time_limit, "num_threads": whole_number("cores", cores), "stop_early": False}
    benches = [
        Bench(
            name, problem, list(_entries(problem, methods, backends, starts, sizes, qubo, fixed_bqm)), common
        )
        for name, problem in named.items()
    ]
    if sum(len(bench.entries) for bench in benches) * len(seeds) > MOST_RUNS:
        raise InputError(f"A comparison takes {MOST_RUNS:,} runs at most. Give fewer seeds or entries.")
    settings = {
        "problems": {name: problem.digest() for name, problem in named.items()},
        "methods": methods,
        "samplers": described({label: sampler for label, (sampler, _) in backends.items()}),
        "multipliers": digest(described(starts)),
        "time_limit": time_limit, "cores": cores, "fixed_bqm": fixed_bqm, **sizes, **described(qubo),
    }  # fmt: skip
    journal = None
    if runs is not None:
        path = (
            Path(runs) / f"compare-{digest(settings)[:10]}.runs.jsonl" if Path(runs).is_dir() else Path(runs)
        )
        journal = Journal(path, settings, set(blank_record("", "", 0)))
    wanted = [
        (bench.name, label, seed)
        for bench in benches
        for label in (*(entry.label for entry in bench.entries), GUESSING)
        for seed in seeds
    ]
    saved = {_key(record): record for record in reversed(journal.records if journal else [])}
    done = {key: saved[key] for key in wanted if key in saved}
    resumed, interrupted = len(done), False
    try:
        with ExitStack() as stack:
            for _, backend in backends.values():
                stack.callback(backend.close)
            _share_paid_calls(benches, seeds, done)
            pool = stack.enter_context(Workers(workers, cores))
            for record, is_final in _run_missing(pool, benches, seeds, timeouts, done):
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
        named, records, settings | {"seeds": seeds}, given, tolerance, resumed, interrupted, file
    )
    if interrupted:
        raise Interrupted(comparison)
    return comparison


def _key(record: Record) -> tuple[str, str, int]:
    return record["problem"], record["entry"], record["seed"]


def _labelled(items: Any, label: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(items, dict):
        labelled = {str(name): item for name, item in items.items()}
    else:
        labelled = {}
        for item in items if isinstance(items, list | tuple) else [items]:
            labelled[f"{label(item)} {len(labelled) + 1}" if label(item) in labelled else label(item)] = item
    if not labelled:
        raise InputError("A comparison needs at least one problem, one method and one sampler.")
    return labelled


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, Integral):
        return list(range(min(whole_number("seeds", seeds), MOST_RUNS + 1)))
    distinct = list(dict.fromkeys(whole_number("a seed", seed, 0) for seed in seeds))
    if not distinct:
        raise InputError("A comparison needs at least one seed.")
    return distinct


def _references(reference: Any, problems: dict[str, Problem]) -> dict[str, float]:
    if reference is not None and not isinstance(reference, Mapping):
        if len(problems) > 1:
            raise InputError(
                f"With several problems, give each reference with its label: {', '.join(problems)}."
            )
        reference = dict.fromkeys(problems, reference)
    for stray in (reference or {}).keys() - problems.keys():
        raise InputError(f"A reference is given for {stray!r}, but the problems are: {', '.join(problems)}.")
    return {name: between("reference", value, -math.inf) for name, value in (reference or {}).items()}


def _entries(
    problem: Problem, methods: list[str], backends: dict[str, Any], starts: Any, sizes: dict[str, int],
    qubo: dict[str, Any], fixed_bqm: bool,
) -> Iterator[Entry]:  # fmt: skip
    auto = problem.choose_formulation(any(embeds(sampler) for sampler, _ in backends.values()))
    chosen = dict.fromkeys(auto if method == "auto" else method for method in methods)
    for method in chosen:
        if method in problem.methods:
            yield Entry(
                method, method, {name: sizes[name] for name in sizes.keys() & options_of(problem, method)}
            )
        if method not in problem.formulations:
            continue
        own = list(starts)
        if fixed_bqm and None in own:
            tuned = tune(problem, method, seed=0, inequalities=qubo["inequalities"]).multipliers
            own = [tuned if start is None else start for start in own]
        for (number, start), (label, (sampler, backend)) in product(enumerate(own), backends.items()):
            taken = {"rounds", *(getattr(backend.sampler, "parameters", None) or ())}
            arguments = {"sampler": sampler, "multipliers": start} | qubo
            arguments |= {name: size for name, size in sizes.items() if name in taken}
            parts = [method] * (len(chosen) > 1) + [label] + [_name(starts[number], number)] * (len(own) > 1)
            if paid := is_paid(backend.sampler):  # one object serves all runs, and counts their calls
                arguments |= {"sampler": backend.sampler, "sampler_options": backend.options}
            foreign = embeds(backend.sampler) and not hasattr(backend.sampler, "prepare")
            yield Entry(", ".join(parts), method, arguments, paid, foreign)


def _name(multipliers: Any, number: int) -> str:
    if isinstance(multipliers, dict):
        return " ".join(f"{family}={weight}" for family, weight in multipliers.items())
    return (
        "tuned"
        if multipliers is None
        else f"saved {number + 1}"
        if isinstance(multipliers, Mapping)
        else str(multipliers)
    )


def _share_paid_calls(benches: list[Bench], seeds: list[int], done: Mapping[Any, Record]) -> None:
    """Give each run of a paid sampler an equal share of its calls, or refuse before any is made."""
    paid = [(bench, at, entry) for bench in benches for at, entry in enumerate(bench.entries) if entry.paid]
    for bench, at, entry in paid:
        sampler, asked = entry.arguments["sampler"], entry.arguments.get("rounds")
        runs = sum(
            (other_bench.name, other.label, seed) not in done
            for other_bench, _, other in paid
            for seed in seeds
            if other.arguments["sampler"] is sampler
        )
        calls = getattr(sampler, "most_calls", PAID_CALLS if asked is None else asked * runs)
        if calls < runs:
            raise InputError(
                f"{entry.label} may make {calls} paid calls, and has {runs} runs to make. Give fewer "
                "seeds, or "
                f"{'raise max_calls' if hasattr(sampler, 'most_calls') else 'the rounds of each run'}."
            )
        rounds = min(asked or calls, calls // max(runs, 1))
        bench.entries[at] = replace(entry, arguments={**entry.arguments, "rounds": rounds})


def _run_missing(
    pool: Workers,
    benches: list[Bench],
    seeds: list[int],
    timeouts: tuple[float, ...],
    done: Mapping[Any, Record],
) -> Iterator[tuple[Record, bool]]:
    """Yield the records that ``done`` lacks, and whether each is final. The caller adds each to it."""
    for bench in benches:
        # A paid sampler stays here: a copy would count its own calls, and a worker's job may be run twice.
        portable = [replace(entry, arguments={}) if entry.paid else entry for entry in bench.entries]
        parcel = Parcel.of(replace(bench, entries=portable))
        # Entries take turns, so that a slow spell of the machine falls on all alike.
        missing = [
            (entry, seed, number)
            for seed in seeds
            for number, entry in enumerate(bench.entries)
            if (bench.name, entry.label, seed) not in done
        ]
        jobs = {
            (entry.label, seed): Job(Bench.run, parcel, (number, seed), timeouts[entry.embeds])
            for entry, seed, number in missing
            if not entry.paid
        }
        yield from _on_workers(pool, bench.name, jobs)
        for entry, seed, number in (task for task in missing if task[0].paid):
            try:
                record = bench.run((number, seed))
            except Exception as error:  # as on a worker, a sampler's failure is a row
                yield blank_record(bench.name, entry.label, seed, f"{type(error).__name__}: {error}"), False
                continue
            yield record, True
            if record["error"] == INTERRUPTED:
                raise KeyboardInterrupt
        jobs = {}
        for seed in (seed for seed in seeds if (bench.name, GUESSING, seed) not in done):
            reads = max((done[bench.name, entry.label, seed]["reads"] for entry in bench.entries), default=0)
            count = min(reads or _GUESSES_WITHOUT_SAMPLERS, _MOST_GUESSES)
            jobs[GUESSING, seed] = Job(Bench.guess, parcel, (count, seed))
        yield from _on_workers(pool, bench.name, jobs)


def _on_workers(
    pool: Workers, problem: str, jobs: dict[tuple[str, int], Job]
) -> Iterator[tuple[Record, bool]]:
    tasks = list(jobs)
    for at, value in pool.unordered(jobs.values()):
        if isinstance(value, Failure):
            yield blank_record(problem, *tasks[at], value.reason), not value.lost
        else:
            yield value, True
