"""A digest of all the source that is compiled into a kernel."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType

import numpy as np


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


@cache
def _own_sources() -> bytes:
    """Intrinsics and overloads cannot be traced from a kernel's names, and all lie in this package."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _compiled_in(function: Callable[..., object], seen: set[object]) -> Iterator[bytes]:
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


def cache_key(function: Callable[..., object]) -> str:
    return hashlib.sha256(b"".join([_own_sources(), *_compiled_in(function, set())])).hexdigest()
