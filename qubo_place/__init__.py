"""QUBO models for k-median and other constrained problems, and annealers to sample them."""

from importlib import import_module
from typing import Any

# Names load on first use, so that importing the package and `--help` do not wait for numba.
_HOMES = {
    "penalties.model": "Model",
    "penalties.multipliers": "Multipliers",
    "penalties.penalty_model": "PenaltyModel",
    "qubo_place.errors": "InputError Interrupted",
    "qubo_place.formats": "read",
    "qubo_place.formats.multipliers": "load_multipliers save_multipliers",
    "qubo_place.general": "formulate",
    "qubo_place.kmedian.problem": "KMedian",
    "qubo_place.plots.trace": "plot_trace",
    "qubo_place.result": "Result",
    "qubo_place.solving": "solve",
    "qubo_place.tuning": "tune",
    "samplers.acceptance": "Gibbs Johnson Metropolis",
    "samplers.cooling": "AartsKorst Constant Cooling Custom Geometric Linear Logarithmic LundyMees "
    "Reheat ReheatOnStall WarmStart",
    "samplers.cuda": "DeviceError",
    "samplers.metropolis": "MetropolisSampler default_beta_schedule",
    "samplers.stopping": "LowestTemperature MaxMoves NoAcceptance NoImprovement Target TimeLimit",
    "samplers.tempering": "TemperingSampler",
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
