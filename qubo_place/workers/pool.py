"""Hands jobs to workers. Each job runs in a sandbox, on a payload that travels once."""

import hashlib
import math
import os
import pickle
import queue
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import cloudpickle

from qubo_place.core.checks import whole_number
from qubo_place.core.errors import InputError, WrongArgument
from qubo_place.workers.child import KEPT_PAYLOADS
from qubo_place.workers.sandbox import Outcome, Sandboxes
from samplers.backends.registry import needs_extra
from samplers.support.threads import thread_count

_SECONDS_TO_CONNECT = 20
_MOST_LOSSES = 5


class Payload(NamedTuple):
    """What many jobs share."""

    digest: str
    packed: bytes

    @classmethod
    def of(cls, content: object) -> "Payload":
        packed = cloudpickle.dumps(content)
        return cls(hashlib.sha256(packed).hexdigest(), packed)


class Job(NamedTuple):
    """``function(the payload's content, argument)``, which counts as hung after ``seconds``."""

    function: Callable[..., object]
    payload: Payload
    argument: object
    seconds: float = math.inf


class Failure(NamedTuple):
    """``lost`` says that the fault was the worker's, and not the job's."""

    reason: str
    lost: bool = False


@cache
def _holdings(process: int) -> tuple[Sandboxes, dict[str, bytes]]:
    """Return a worker's sandboxes and payloads. A forked worker must not use its parent's."""
    return Sandboxes(), {}


def _on_worker(digest: str, packed: bytes | None, job: bytes, seconds: float, cores: int) -> Outcome | None:
    """Run a job, or return None if this worker lacks the payload."""
    sandboxes, payloads = _holdings(os.getpid())
    packed = payloads.get(digest) if packed is None else payloads.setdefault(digest, packed)
    for old in list(payloads)[:-KEPT_PAYLOADS]:
        payloads.pop(old, None)
    return None if packed is None else sandboxes.run(digest, packed, job, seconds, cores)


class Workers(ExitStack):
    """Takes a number of local processes, a Dask scheduler's address or client, or any executor.

    ``count`` jobs can run at once. An executor does not tell, and is taken to have one for each core here.
    """

    def __init__(self, given: Any, cores: int = 1) -> None:
        super().__init__()
        self.cores, self._run, self._local = cores, _on_worker, given is None or isinstance(given, Integral)
        self._sent, self._scattered = Counter[str](), dict[str, Any]()
        if isinstance(given, str):
            with needs_extra("dask", "A scheduler"):
                from distributed import Client
            given = self.enter_context(Client(given, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
        self._executor, self._on_dask = given, hasattr(given, "scatter")
        if self._local:
            self.count = (
                max(1, thread_count(None) // cores) if given is None else whole_number("workers", given)
            )
            sandboxes, self._executor = Sandboxes(), ThreadPoolExecutor(self.count)
            self.callback(self._executor.shutdown, cancel_futures=True)
            self.callback(sandboxes.close)
            self._run = sandboxes.run  # type: ignore[assignment]
        elif self._on_dask:
            try:
                given.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
            except TimeoutError:
                self.close()
                raise InputError(
                    "The Dask scheduler has no workers. Start one with `dask worker ADDRESS`."
                ) from None
            self.count = sum(given.nthreads().values())
        elif isinstance(given, Executor):
            self.count = thread_count(None)
        else:
            raise WrongArgument(
                f"workers must be a number, an address, a Dask client or an executor, got {given!r}."
            )

    def _submit(self, job: Job, again: bool) -> Future[Outcome | None]:
        (digest, packed), options = job.payload, {}
        carried: bytes | None = packed
        if self._on_dask:
            if digest not in self._scattered or self._scattered[digest].status != "finished":
                self._scattered[digest] = self._executor.scatter(packed, broadcast=True, hash=False)
            carried, options = self._scattered[digest], {"pure": False}
        elif not self._local and not again and self._sent[digest] >= self.count:
            # An executor does not say which worker gets a job. So the first ones carry the payload,
            # and later ones only if they come back for it.
            carried = None
        self._sent[digest] += 1
        task = cloudpickle.dumps((job.function, job.argument))
        try:
            return self._executor.submit(self._run, digest, carried, task, job.seconds, self.cores, **options)
        except BrokenExecutor as error:
            refused = Future[Outcome | None]()
            refused.set_exception(error)
            return refused

    def unordered(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Any]]:
        """Yield each job's number and its value or `Failure`, as soon as it ends."""
        waiting, again = enumerate(jobs), deque[tuple[int, Job, int]]()
        running: dict[Future[Outcome | None], tuple[int, Job, int]] = {}
        ended = queue.Queue[Future[Outcome | None]]()
        try:
            while True:
                # Others get jobs to spare, for workers that we cannot see or that join later.
                while len(running) < self.count * (1 if self._local else 4):
                    entry = again.popleft() if again else next(((*pair, 0) for pair in waiting), None)
                    if entry is None:
                        break
                    future = self._submit(entry[1], entry[2] > 0)
                    running[future] = entry
                    future.add_done_callback(ended.put)
                if not running:
                    return
                number, job, losses = running.pop(future := ended.get())
                try:
                    outcome = future.result()
                except CancelledError:  # Dask lost the payload along with its last holder
                    outcome = None
                except Exception as error:  # BrokenProcessPool and Dask's KilledWorker share no base
                    yield number, Failure(f"Its worker was lost. {type(error).__name__}: {error}", lost=True)
                    continue
                if outcome is not None:
                    yield number, pickle.loads(outcome[1]) if outcome[0] else Failure(outcome[1].decode())
                elif losses < _MOST_LOSSES:
                    again.append((number, job, losses + 1))
                else:
                    yield number, Failure("The workers keep losing their jobs.", lost=True)
        finally:
            for future in running:
                future.cancel()

    def ordered(self, jobs: Iterable[Job]) -> Iterator[Any]:
        """Yield each job's value in turn, and raise at the first that fails."""
        early, due = {}, 0
        for number, value in self.unordered(jobs):
            early[number] = value
            while due in early:
                if isinstance(early[due], Failure):
                    raise InputError(f"A worker's job failed. {early[due].reason}")
                yield early.pop(due)
                due += 1
