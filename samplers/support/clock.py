"""A clock that stands still during one-off work, such as compiling."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _OneOffTimes(threading.local):
    depth = 0
    started = 0.0
    total = 0.0


_times = _OneOffTimes()
#: Each is called with True when one-off work begins, and with False when it ends.
watchers: list[Callable[[bool], None]] = []


def pause_clock() -> None:
    """Begin one-off work on this thread. Pauses may be nested."""
    if _times.depth == 0:
        _times.started = time.perf_counter()
        for watcher in watchers:
            watcher(True)
    _times.depth += 1


def resume_clock() -> None:
    _times.depth -= 1
    if _times.depth == 0:
        _times.total += time.perf_counter() - _times.started
        for watcher in watchers:
            watcher(False)


@contextmanager
def compiling() -> Iterator[None]:
    """Count one-off work that numba does not report as compilation."""
    pause_clock()
    try:
        yield
    finally:
        resume_clock()


def compile_seconds() -> float:
    """Seconds that this thread has spent on compilation so far."""
    return _times.total


def clock() -> float:
    """Seconds on a monotonic clock that leaves out this thread's compilation."""
    return time.perf_counter() - compile_seconds()
