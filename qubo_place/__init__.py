"""QUBO models for k-median and other constrained problems, and annealers to sample them."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any


def _check_packages() -> None:
    """Our other two packages are top-level, so a user's file of the same name can hide one."""
    home = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    for name in ("samplers", "penalties"):
        found = getattr(find_spec(name), "origin", None)
        if found and os.path.realpath(found) != os.path.realpath(os.path.join(home, name, "__init__.py")):
            raise ImportError(f"{found} hides qubo-place's own package {name!r}. Rename it.")


if TYPE_CHECKING:
    from qubo_place._api import *  # noqa: F403
    from qubo_place.commands.embed import *  # noqa: F403
else:
    # The names load on first use, so that importing the package and `--help` do not wait for numba.
    _NEED_AN_EXTRA = ("EmbeddedSampler", "QpuSampler", "embed")

    def __getattr__(name: str) -> Any:
        if name in _NEED_AN_EXTRA:
            _check_packages()
            return getattr(import_module("qubo_place.commands.embed"), name)
        if not name.startswith("_") or name == "__all__":
            _check_packages()
            api = import_module("qubo_place._api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
