"""The problems and the methods that are known by name."""

from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from qubo_place.core.errors import InputError

if TYPE_CHECKING:
    from qubo_place.core.method import Method
    from qubo_place.core.problem import Problem

#: Each problem's class, or ``module:Class`` for one that is loaded when it is first needed.
PROBLEMS: dict[str, "str | type[Problem]"] = {}
_ADDED_METHODS: list[tuple[type, "type[Method]"]] = []


def register_problem(problem: "type[Problem]") -> None:
    """Let `read` and every command take a subclass of `Problem` by its ``name``, with its options."""
    if not hasattr(problem, "name"):
        raise InputError(f"{problem.__name__} needs a class attribute name.")
    if problem.name in PROBLEMS and problem_class(problem.name).__qualname__ != problem.__qualname__:
        raise InputError(
            f"There is a problem named {problem.name!r} already. Give the class a name of its own."
        )
    PROBLEMS[problem.name] = problem


def register_method(method: "type[Method]", problem: "type[Problem]") -> None:
    """Let `solve`, `compare` and their commands take a `Method` by its ``name``, for a class of problems."""
    _ADDED_METHODS.append((problem, method))


def register_lazily(name: str, path: str) -> None:
    """Register one of ours. Only its package is imported, which declares its options."""
    import_module(path.rpartition(".")[0])
    PROBLEMS[name] = path


def problem_class(name: str) -> "type[Problem]":
    entry = PROBLEMS[name]
    return resolve_name(entry) if isinstance(entry, str) else entry


def methods_of(problem: "Problem") -> dict[str, "type[Method]"]:
    """Return a problem's methods that need no QUBO: its own, and those that were registered for it."""
    return {
        **problem.methods,
        **{method.name: method for kind, method in _ADDED_METHODS if isinstance(problem, kind)},
    }
