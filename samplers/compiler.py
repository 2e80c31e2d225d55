"""How kernels are compiled, and a clock that stands still while they are."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba.core import event

from samplers.caching import cached

Kernel = Callable[..., Any]


def kernel(function: Kernel, **options: Any) -> Kernel:
    """Compile ``function`` on first use. It runs without the GIL and is cached on disk."""
    return cached(numba.njit, function, nogil=True, error_model="numpy", **options)


# Reference counts on array arguments are atomic operations, which would outweigh a whole update.
# Code compiled without them cannot allocate.
INLINE = {"forceinline": True, "_nrt": False, "error_model": "numpy"}


def hot_kernel(function: Kernel) -> Kernel:
    """Compile a kernel that allocates nothing."""
    return kernel(function, _nrt=False)


def inline(function: Kernel) -> Kernel:
    """Compile a piece of a hot kernel into its callers."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **INLINE)(function)


class _ThreadTimes(threading.local):
    depth = 0
    started = 0.0
    total = 0.0


_times = _ThreadTimes()
#: Each is called with True when one-off work begins, and with False when it ends.
watchers: list[Callable[[bool], None]] = []


class _CompileTimer(event.Listener):
    """Sums the time that each thread spends compiling or loading from the cache."""

    def on_start(self, event: event.Event | None = None) -> None:
        if _times.depth == 0:
            _times.started = time.perf_counter()
            for watcher in watchers:
                watcher(True)
        _times.depth += 1

    def on_end(self, event: event.Event | None = None) -> None:
        _times.depth -= 1
        if _times.depth == 0:
            _times.total += time.perf_counter() - _times.started
            for watcher in watchers:
                watcher(False)


_timer = _CompileTimer()
event.register("numba:compiler_lock", _timer)


@contextmanager
def compiling() -> Iterator[None]:
    """Count one-off work that numba does not report as compilation."""
    _timer.on_start()
    try:
        yield
    finally:
        _timer.on_end()


class _Announcer(event.Listener):
    def __init__(self, announce: Callable[[], Any]) -> None:
        self._announce = announce

    def on_start(self, event: event.Event) -> None:
        self._announce()

    def on_end(self, event: event.Event) -> None:
        pass


def announcing(announce: Callable[[], Any]) -> Any:
    """Return a context in which ``announce`` is called whenever a kernel is not in the disk cache."""
    return event.install_listener("numba:compile", _Announcer(announce))


def compile_seconds() -> float:
    """Seconds that this thread has spent on compilation so far."""
    return _times.total


def clock() -> float:
    """Seconds on a monotonic clock that leaves out this thread's compilation."""
    return time.perf_counter() - compile_seconds()
