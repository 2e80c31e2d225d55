"""numba's disk cache, keyed on all that a kernel has compiled in, and harmless when it is damaged."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


@cache
def _own_sources() -> bytes:
    """Intrinsics and overloads cannot be traced from a kernel's names, and all lie in this package."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _compiled_in(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """Yield the sources of a kernel and of the compiled functions that it calls, and their constants."""
    seen.add(function)
    yield _source(function.__code__.co_filename)
    for name in _global_names(function.__code__):
        value = function.__globals__.get(name)
        helper = getattr(value, "py_func", None)
        if isinstance(helper, FunctionType) and helper not in seen:
            yield from _compiled_in(helper, seen)
        elif isinstance(value, int | float | str | tuple | np.ndarray):
            yield pickle.dumps(value)


class _SafeCache:
    """numba stamps a cached kernel with its own file alone, and lets every error of the disk through."""

    def __init__(self, inner: Any, function: Callable[..., Any]) -> None:
        self._inner, self._function = inner, function

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stamp = hashlib.sha256(b"".join([_own_sources(), *_compiled_in(self._function, set())]))
            self._inner._cache_file._source_stamp = stamp.hexdigest()
            return self._inner.load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self._inner.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            self._inner.save_overload(signature, compiled)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


def cached(jit: Callable[..., Any], function: Callable[..., Any], **options: Any) -> Any:
    """Compile with ``numba.njit`` or ``cuda.jit`` on first use, and keep the result where a folder allows."""
    try:
        dispatcher = jit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it may write to
        return jit(**options)(function)
    if hasattr(dispatcher, "_cache"):  # the simulator has none
        dispatcher._cache = _SafeCache(dispatcher._cache, function)
    return dispatcher
