"""Hands jobs to workers. Each job runs in a sandbox, on a parcel that travels once."""

import hashlib
import math
import os
import pickle
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import cloudpickle

from qubo_place.errors import InputError
from qubo_place.workers.child import KEPT_PARCELS
from qubo_place.workers.sandbox import Sandboxes
from samplers.backends import needs_extra
from samplers.checks import whole_number
from samplers.cpu import thread_count

_SECONDS_TO_CONNECT = 20
_MOST_LOSSES = 5


class Parcel(NamedTuple):
    """What many jobs share."""

    digest: str
    packed: bytes

    @classmethod
    def of(cls, content: Any) -> "Parcel":
        packed = cloudpickle.dumps(content)
        return cls(hashlib.sha256(packed).hexdigest(), packed)


class Job(NamedTuple):
    """``function(the parcel's content, argument)``, which counts as hung after ``seconds``."""

    function: Callable[[Any, Any], Any]
    parcel: Parcel
    argument: Any
    seconds: float = math.inf


class Failure(NamedTuple):
    """``lost`` says that the fault was the worker's, and not the job's."""

    reason: str
    lost: bool = False


@cache
def _holdings(process: int) -> tuple[Sandboxes, dict[str, bytes]]:
    """Return a worker's sandboxes and parcels. A forked worker must not use its parent's."""
    return Sandboxes(), {}


def _on_worker(digest: str, packed: bytes | None, job: bytes, seconds: float, cores: int) -> Any:
    """Run a job, or return None if this worker lacks the parcel."""
    sandboxes, parcels = _holdings(os.getpid())
    packed = parcels.get(digest) if packed is None else parcels.setdefault(digest, packed)
    for old in list(parcels)[:-KEPT_PARCELS]:
        parcels.pop(old, None)
    return None if packed is None else sandboxes.run(digest, packed, job, seconds, cores)


class Workers(ExitStack):
    """Takes a number of local processes, a Dask scheduler's address or client, or any executor."""

    def __init__(self, given: Any, cores: int = 1) -> None:
        super().__init__()
        self.cores, self._run, self._client = cores, _on_worker, None
        self._sent: dict[str, Any] = {}
        if isinstance(given, str):
            with needs_extra("dask", "A scheduler"):
                from distributed import Client
            given = self.enter_context(Client(given, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
        if given is None or isinstance(given, Integral):
            self.count = (
                max(1, thread_count(None) // cores) if given is None else whole_number("workers", given)
            )
            sandboxes, self._executor = Sandboxes(), ThreadPoolExecutor(self.count)
            self.callback(self._executor.shutdown, cancel_futures=True)
            self.callback(sandboxes.close)
            self._run, self._local = sandboxes.run, True  # type: ignore[assignment]
            return
        self._local, self._executor = False, given
        # Dask's own executor wraps a client.
        client = getattr(given, "_client", given)
        if hasattr(client, "scatter"):
            self._client = self._executor = client
            try:
                client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
            except TimeoutError:
                self.close()
                raise InputError(
                    "The Dask scheduler has no workers. Start one with `dask worker ADDRESS`."
                ) from None
            self.count = sum(client.nthreads().values())
        elif isinstance(given, Executor):
            self.count = getattr(given, "_max_workers", None) or thread_count(None)
        else:
            raise TypeError(
                f"workers must be a number, an address, a Dask client or an executor, got {given!r}."
            )

    def _submit(self, job: Job, again: bool) -> Any:
        digest, packed, options = job.parcel.digest, job.parcel.packed, {}
        sent: Any = self._sent.get(digest, 0)
        if self._client is not None:
            if not sent or sent.status != "finished":
                self._sent[digest] = self._client.scatter(packed, broadcast=True, hash=False)
            packed, options = self._sent[digest], {"pure": False}
        elif not self._local:
            # An executor does not say which worker gets a job. So the first of each carries the
            # parcel, and later ones only if they come back for it.
            self._sent[digest], packed = sent + 1, packed if again or sent < self.count else None  # type: ignore[assignment]
        task = cloudpickle.dumps((job.function, job.argument))
        try:
            return self._executor.submit(self._run, digest, packed, task, job.seconds, self.cores, **options)
        except BrokenExecutor as error:
            refused: Future[Any] = Future()
            refused.set_exception(error)
            return refused

    def unordered(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Any]]:
        """Yield each job's number and its value or `Failure`, as soon as it ends."""
        waiting, again = enumerate(jobs), deque[tuple[int, Job, int]]()
        running: dict[Any, tuple[int, Job, int]] = {}
        ended: queue.Queue[Any] = queue.Queue()
        try:
            while True:
                # Dask gets jobs to spare, for workers that join later.
                while len(running) < self.count * (1 if self._client is None else 4):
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
                except CancelledError:  # Dask lost the parcel along with its last holder
                    outcome = None
                except (
                    Exception
                ) as error:  # as BrokenProcessPool and Dask's KilledWorker, which share no base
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
