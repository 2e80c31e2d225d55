"""The public names."""

from penalties.model import Model
from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from qubo_place.comparing.running import compare
from qubo_place.errors import InputError, Interrupted
from qubo_place.exchange import decode, export
from qubo_place.formats import read
from qubo_place.formats.multipliers import load_multipliers, save_multipliers
from qubo_place.general import formulate
from qubo_place.graphs.coloring import Coloring
from qubo_place.graphs.maxcut import MaxCut
from qubo_place.graphs.partition import Partition
from qubo_place.kmedian.problem import KMedian
from qubo_place.plots.trace import plot_trace
from qubo_place.qap.problem import QAP
from qubo_place.result import Result
from qubo_place.solving import solve
from qubo_place.tsp.problem import TSP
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
from samplers.moves import GaussianStep, GridStep, Reverse, Swap
from samplers.states import anneal
from samplers.stopping import LowestTemperature, MaxMoves, NoAcceptance, NoImprovement, Target, TimeLimit
from samplers.tempering import TemperingSampler

__all__ = [
    "QAP",
    "TSP",
    "AartsKorst",
    "Coloring",
    "Constant",
    "Cooling",
    "Custom",
    "DeviceError",
    "GaussianStep",
    "Geometric",
    "Gibbs",
    "GridStep",
    "InputError",
    "Interrupted",
    "Johnson",
    "KMedian",
    "Linear",
    "Logarithmic",
    "LowestTemperature",
    "LundyMees",
    "MaxCut",
    "MaxMoves",
    "Metropolis",
    "MetropolisSampler",
    "Model",
    "Multipliers",
    "NoAcceptance",
    "NoImprovement",
    "Partition",
    "PenaltyModel",
    "Reheat",
    "ReheatOnStall",
    "Result",
    "Reverse",
    "Swap",
    "Target",
    "TemperingSampler",
    "TimeLimit",
    "WarmStart",
    "anneal",
    "compare",
    "decode",
    "default_beta_schedule",
    "export",
    "formulate",
    "load_multipliers",
    "plot_trace",
    "read",
    "save_multipliers",
    "solve",
    "tune",
]
