"""Plain data that changes whenever a comparison's setting does, so that no other runs are resumed."""

import hashlib
import json
import pickle
import secrets
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from penalties.encoding.multipliers import Multipliers

_LIBRARIES = ("samplers.", "dimod.", "dwave.", "neal.")
_DEEPEST = 12


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def described(value: Any, within: tuple[int, ...] = ()) -> object:
    """An object is its class, its numbers, its children, and a digest of the rest, which may hold secrets."""
    if isinstance(value, Multipliers):
        data = value.to_dict()
        later = {"presolved", *(name for name in ("integers", "continuous_step") if data[name] is None)}
        return {name: item for name, item in data.items() if name not in later}
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | np.floating | np.integer):
        return repr(float(value))
    if id(value) in within:
        return "itself"
    if len(within) > _DEEPEST:
        return _opaque(value)
    inner = partial(described, within=(*within, id(value)))
    if isinstance(value, Mapping):
        return {str(key): inner(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(inner, np.atleast_1d(value) if isinstance(value, np.ndarray) else value))
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=digest)
    kind = value if hasattr(value, "__qualname__") else type(value)
    children = getattr(value, "children", ())
    children = children if isinstance(children, list | tuple) else ()
    settings = {name: item for name, item in _settings(value) if name.lstrip("_") != "children"}
    numbers = {name: item for name, item in settings.items() if isinstance(item, int | float)}
    rest = {name: item for name, item in settings.items() if name not in numbers}
    module = kind.__module__.replace("samplers.annealers.", "samplers.")  # as files of runs have them
    head = [f"{module}:{kind.__qualname__}", inner(numbers), list(map(inner, children))]
    return [*head, digest(inner(rest))] if rest else head


def _settings(value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, type | ModuleType):
        yield "name", value.__name__
    elif isinstance(value, partial):
        yield "call", (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield "call", (value.__func__, value.__self__)
    elif isinstance(value, CodeType):
        yield "code", (value.co_code.hex(), value.co_consts, value.co_names)
    elif isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        known = {name: value.__globals__.get(name) for name in value.__code__.co_names}
        plain = {
            name: own for name, own in known.items() if isinstance(own, int | float | str | tuple | dict)
        }
        yield "code", (value.__code__, value.__defaults__, value.__kwdefaults__, cells, plain)
    elif hasattr(value, "fingerprint"):
        yield "own", value.fingerprint()
    elif hasattr(value, "client") and hasattr(value, "solver"):  # Ocean's, whose connection is no setting
        yield "solver", value.properties.get("chip_id", value.solver.name)
    elif hasattr(value, "__dict__") or hasattr(value, "__slots__"):
        slots = [name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ())]
        own = {name: getattr(value, name, None) for name in slots} | getattr(value, "__dict__", {})
        # A library's sampler lists its keywords there, and keeps no options.
        listings = ("parameters", "properties") if type(value).__module__.startswith(_LIBRARIES) else ()
        yield from ((name, item) for name, item in own.items() if name.lstrip("_") not in listings)
    else:
        yield "state", _opaque(value)


def _opaque(value: object) -> str:
    """What cannot be told from another value is taken for a new one."""
    try:
        return hashlib.sha256(pickle.dumps(value)).hexdigest()
    except Exception:  # pickle lets through whatever an object's own methods raise
        return secrets.token_hex()
