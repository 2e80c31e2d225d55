"""Makes the runs that a comparison lacks: on workers, or for a paid sampler in this process."""

from collections.abc import Iterator
from dataclasses import replace

from qubo_place.commands.comparing.entries import GUESSING, INTERRUPTED, Contest, blank_record
from qubo_place.commands.comparing.figures import Record
from qubo_place.core.errors import InputError
from qubo_place.methods.qubo import QuboSearch
from qubo_place.workers.pool import Failure, Job, Payload, Workers
from samplers.support.protocols import PAID_CALLS, Metered

_GUESSES_WITHOUT_SAMPLERS, _MOST_GUESSES = 1000, 1_000_000

#: Records by problem, entry and seed.
Done = dict[tuple[str, str, int], Record]


def share_paid_calls(contests: list[Contest], seeds: list[int], done: Done) -> None:
    """Give each run of a paid sampler an equal share of its calls, or refuse before any is made."""
    paid = [
        (contest, at, entry, entry.method)
        for contest in contests
        for at, entry in enumerate(contest.entries)
        if entry.paid and isinstance(entry.method, QuboSearch)
    ]
    for contest, at, entry, method in paid:
        sampler, asked = method.sampler, method.rounds
        runs = sum(
            (other_contest.name, other.label, seed) not in done
            for other_contest, _, other, other_method in paid
            for seed in seeds
            if other_method.sampler is sampler
        )
        metered = isinstance(sampler, Metered)
        calls = (
            sampler.most_calls
            if isinstance(sampler, Metered)
            else PAID_CALLS
            if asked is None
            else asked * runs
        )
        if calls < runs:
            raise InputError(
                f"{entry.label} may make {calls} paid calls, and has {runs} runs to make. Give fewer seeds, "
                f"or {'raise max_calls' if metered else 'the rounds of each run'}."
            )
        rounds = min(asked or calls, calls // max(runs, 1))
        contest.entries[at] = replace(entry, method=replace(method, rounds=rounds))


def run_missing(
    pool: Workers, contests: list[Contest], seeds: list[int], timeouts: tuple[float, ...], done: Done
) -> Iterator[tuple[Record, bool]]:
    """Yield the records that ``done`` lacks, and whether each is final. The caller adds each to it."""
    for contest in contests:
        # A paid sampler stays here: a copy would count its own calls, and a worker's job may be run twice.
        portable = [replace(entry, method=QuboSearch()) if entry.paid else entry for entry in contest.entries]
        payload = Payload.of(replace(contest, entries=portable))
        # Entries take turns, so that a slow spell of the machine falls on all alike.
        missing = [
            (entry, seed, number)
            for seed in seeds
            for number, entry in enumerate(contest.entries)
            if (contest.name, entry.label, seed) not in done
        ]
        jobs = {
            (entry.label, seed): Job(Contest.run, payload, (number, seed), timeouts[entry.embeds])
            for entry, seed, number in missing
            if not entry.paid
        }
        yield from _on_workers(pool, contest.name, jobs)
        for entry, seed, number in (task for task in missing if task[0].paid):
            try:
                record = contest.run((number, seed))
            except Exception as error:  # as on a worker, a sampler's failure is a row
                yield blank_record(contest.name, entry.label, seed, f"{type(error).__name__}: {error}"), False
                continue
            yield record, True
            if record["error"] == INTERRUPTED:
                raise KeyboardInterrupt
        jobs = {}
        for seed in (seed for seed in seeds if (contest.name, GUESSING, seed) not in done):
            reads = max(
                (done[contest.name, entry.label, seed]["reads"] for entry in contest.entries), default=0
            )
            count = min(reads or _GUESSES_WITHOUT_SAMPLERS, _MOST_GUESSES)
            jobs[GUESSING, seed] = Job(Contest.guess, payload, (count, seed))
        yield from _on_workers(pool, contest.name, jobs)


def _on_workers(
    pool: Workers, problem: str, jobs: dict[tuple[str, int], Job]
) -> Iterator[tuple[Record, bool]]:
    tasks = list(jobs)
    for at, value in pool.unordered(jobs.values()):
        if isinstance(value, Failure):
            yield blank_record(problem, *tasks[at], value.reason), not value.lost
        else:
            yield value, True
