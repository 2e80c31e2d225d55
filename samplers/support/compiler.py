"""How kernels are compiled and cached. Every use of numba's internals is in this file."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

import numba
from numba.core import cgutils, event

from samplers.support.cache_keys import cache_key
from samplers.support.clock import pause_clock, resume_clock

Kernel = Callable[..., Any]
LLVM_TRUE = cgutils.true_bit

# Reference counts on array arguments are atomic operations, which would outweigh a whole update.
# Code compiled without them cannot allocate.
INLINE = {"forceinline": True, "_nrt": False, "error_model": "numpy"}


def kernel(function: Kernel, **options: object) -> Kernel:
    """Compile ``function`` on first use. It runs without the GIL and is cached on disk."""
    return cached(numba.njit, function, nogil=True, error_model="numpy", **options)


def hot_kernel(function: Kernel, **options: object) -> Kernel:
    """Compile a kernel that allocates nothing."""
    return kernel(function, _nrt=False, **options)


def inline(function: Kernel) -> Kernel:
    """Compile a piece of a hot kernel into its callers."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **INLINE)(function)


def cached(jit: Kernel, function: Kernel, **options: object) -> Kernel:
    """Compile with ``numba.njit`` or ``cuda.jit`` on first use, and keep the result where a folder allows."""
    try:
        dispatcher = jit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it may write to
        return jit(**options)(function)
    if hasattr(dispatcher, "_cache"):  # the simulator has none
        dispatcher._cache = _SafeCache(dispatcher._cache, function)
    return dispatcher


class _SafeCache:
    """numba stamps a cached kernel with its own file alone, and lets every error of the disk through."""

    def __init__(self, inner: Any, function: Kernel) -> None:
        self._inner, self._function = inner, function

    def load_overload(self, signature: object, context: object) -> object:
        try:
            self._inner._cache_file._source_stamp = cache_key(self._function)
            return self._inner.load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self._inner.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            self._inner.save_overload(signature, compiled)

    def __getattr__(self, name: str) -> object:
        return getattr(self._inner, name)


@dataclass(eq=False)
class _Listener(event.Listener):
    start: Callable[[], object]
    end: Callable[[], object] = lambda: None

    def on_start(self, _: event.Event) -> None:
        self.start()

    def on_end(self, _: event.Event) -> None:
        self.end()


# numba holds this lock while it compiles, and while it loads from the cache.
event.register("numba:compiler_lock", _Listener(pause_clock, resume_clock))


def announcing(announce: Callable[[], object]) -> AbstractContextManager[None]:
    """Return a context in which ``announce`` is called whenever a kernel is not in the disk cache."""
    return event.install_listener("numba:compile", _Listener(announce))
