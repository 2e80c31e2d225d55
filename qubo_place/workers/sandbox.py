"""A child process that may raise, hang or abort without taking its worker along.

loky and pebble cannot start one from a Dask worker, which is a daemon, and loky's outlives a killed parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from qubo_place.workers.child import DONE, KEPT_PAYLOADS, PAUSED, RESUMED

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
# Seconds that a new process gets on top of a job's own, to import its libraries.
_STARTING = 15.0


#: Whether a job succeeded, and its pickled value or else what went wrong.
Outcome = tuple[bool, bytes]


class Died(Exception):
    """The process ended during a job."""


class Sandbox:
    """Libraries in it are limited to ``cores`` threads. It keeps the payloads that it was sent."""

    def __init__(self, cores: int) -> None:
        self.cores, self.held, self._timed_out = cores, list[str](), False
        limits = dict.fromkeys(_THREAD_LIMITS, str(cores))
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "qubo_place.workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | limits | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, digest: str, payload: bytes, job: bytes, seconds: float) -> Outcome:
        """The time allowed starts afresh after each pause of the child's clock."""
        allowed, fresh = seconds if self.held else seconds + _STARTING, digest not in self.held
        if fresh:
            self.held = [*self.held, digest][-KEPT_PAYLOADS:]
        order: object = digest, payload if fresh else None, job
        pauses = 0
        while True:
            timer = threading.Timer(
                threading.TIMEOUT_MAX if pauses else min(allowed, threading.TIMEOUT_MAX), self._time_out
            )
            timer.daemon = True
            timer.start()
            try:
                if order is not None:
                    pickle.dump(order, self._process.stdin)
                    self._process.stdin.flush()
                order, (kind, content) = None, pickle.load(self._process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                self.close()
                if self._timed_out:
                    return False, f"It hung, and was stopped after {seconds:g} s.".encode()
                raise Died(_fate(self._process.returncode)) from None
            finally:
                timer.cancel()
            pauses += (kind == PAUSED) - (kind == RESUMED)
            if kind not in (PAUSED, RESUMED):
                return kind == DONE, content

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):  # one that is ending should keep its own exit status
            self._process.wait(0.01 if self.alive else None)
        self.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


def _fate(status: int) -> str:
    cause = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"
    return f"Its process ended with {cause}."


class Sandboxes:
    """The sandboxes of one process. Each serves one thread at a time."""

    def __init__(self) -> None:
        self._idle: list[Sandbox] = []
        self._busy: set[Sandbox] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, digest: str, payload: bytes, job: bytes, seconds: float, cores: int) -> Outcome:
        """As `Sandbox.run`. A process may have been killed from outside, so a job gets a second one."""
        fate = "It was cancelled."
        for _ in range(2):
            with self._lock:
                if self._closed:
                    break
                fitting = [box for box in self._idle if box.cores == cores and box.alive]
                sandbox = max(fitting, key=lambda box: digest in box.held) if fitting else Sandbox(cores)
                self._idle = [box for box in self._idle if box is not sandbox]
                self._busy.add(sandbox)
            try:
                return sandbox.run(digest, payload, job, seconds)
            except Died as error:
                fate = str(error)
            finally:
                with self._lock:
                    self._busy.remove(sandbox)
                    if sandbox.alive:
                        self._idle.append(sandbox)
        return False, fate.encode()

    def close(self) -> None:
        with self._lock:
            self._closed, idle, self._idle = True, self._idle, []
            for sandbox in (*self._busy, *idle):
                sandbox.kill()
        for sandbox in idle:
            sandbox.close()
