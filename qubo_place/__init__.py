"""QUBO models for k-median and other constrained problems, and annealers to sample them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qubo_place._api import *  # noqa: F403
    from qubo_place.hardware import *  # noqa: F403
else:
    # The names load on first use, so that importing the package and `--help` do not wait for numba.
    _NEED_AN_EXTRA = ("EmbeddedSampler", "QpuSampler", "embed")

    def __getattr__(name: str) -> Any:
        if name in _NEED_AN_EXTRA:
            return getattr(import_module("qubo_place.hardware"), name)
        if not name.startswith("_") or name == "__all__":
            api = import_module("qubo_place._api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
