"""The public names."""

from penalties.model import Model
from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from qubo_place.errors import InputError, Interrupted
from qubo_place.formats import read
from qubo_place.formats.multipliers import load_multipliers, save_multipliers
from qubo_place.general import formulate
from qubo_place.kmedian.problem import KMedian
from qubo_place.plots.trace import plot_trace
from qubo_place.result import Result
from qubo_place.solving import solve
from qubo_place.tuning import tune
from samplers.acceptance import Gibbs, Johnson, Metropolis
from samplers.cooling import (
    AartsKorst,
    Constant,
    Cooling,
    Custom,
    Geometric,
    Linear,
    Logarithmic,
    LundyMees,
    Reheat,
    ReheatOnStall,
    WarmStart,
)
from samplers.cuda import DeviceError
from samplers.metropolis import MetropolisSampler, default_beta_schedule
from samplers.stopping import LowestTemperature, MaxMoves, NoAcceptance, NoImprovement, Target, TimeLimit
from samplers.tempering import TemperingSampler

__all__ = [
    "AartsKorst",
    "Constant",
    "Cooling",
    "Custom",
    "DeviceError",
    "Geometric",
    "Gibbs",
    "InputError",
    "Interrupted",
    "Johnson",
    "KMedian",
    "Linear",
    "Logarithmic",
    "LowestTemperature",
    "LundyMees",
    "MaxMoves",
    "Metropolis",
    "MetropolisSampler",
    "Model",
    "Multipliers",
    "NoAcceptance",
    "NoImprovement",
    "PenaltyModel",
    "Reheat",
    "ReheatOnStall",
    "Result",
    "Target",
    "TemperingSampler",
    "TimeLimit",
    "WarmStart",
    "default_beta_schedule",
    "formulate",
    "load_multipliers",
    "plot_trace",
    "read",
    "save_multipliers",
    "solve",
    "tune",
]
