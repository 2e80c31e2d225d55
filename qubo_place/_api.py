"""The public names."""

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.modelling.model import Model
from penalties.modelling.values import Values
from qubo_place.commands.comparing.compare import compare
from qubo_place.commands.comparing.comparison import Comparison
from qubo_place.commands.cqm_sampler import CQMSampler
from qubo_place.commands.export import decode, export
from qubo_place.commands.read import read
from qubo_place.commands.result import Result
from qubo_place.commands.solve import solve
from qubo_place.commands.tune import Tuning, tune
from qubo_place.core.errors import InputError, Interrupted
from qubo_place.core.formulation import Formulation
from qubo_place.core.inputs import Network, Places
from qubo_place.core.method import Method
from qubo_place.core.options import ProblemOptions, option
from qubo_place.core.presenter import Presenter
from qubo_place.core.problem import Problem
from qubo_place.core.registry import register_method, register_problem
from qubo_place.core.run import Run
from qubo_place.display.trace import plot_trace
from qubo_place.distances.paths import distance_matrix
from qubo_place.formats.stored import load_multipliers, save_multipliers
from qubo_place.problems.graphs.coloring import Coloring
from qubo_place.problems.graphs.instance import Labelling
from qubo_place.problems.graphs.maxcut import MaxCut
from qubo_place.problems.graphs.partition import Partition
from qubo_place.problems.location.instance import Placement
from qubo_place.problems.location.kmedian import KMedian
from qubo_place.problems.model.posing import formulate
from qubo_place.problems.model.problem import ModelProblem
from qubo_place.problems.qap.instance import Layout
from qubo_place.problems.qap.problem import QAP
from qubo_place.problems.tsp.instance import Tour
from qubo_place.problems.tsp.problem import TSP
from samplers.annealers.metropolis import MetropolisSampler, default_beta_schedule
from samplers.annealers.tempering import TemperingSampler
from samplers.cuda import DeviceError
from samplers.primitives.acceptance import Gibbs, Johnson, Metropolis
from samplers.schedules.cooling import (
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
from samplers.schedules.stopping import (
    LowestTemperature,
    MaxMoves,
    NoAcceptance,
    NoImprovement,
    Target,
    TimeLimit,
)
from samplers.states.anneal import anneal
from samplers.states.moves import GaussianStep, GridStep, Reverse, Swap

__all__ = [
    "QAP",
    "TSP",
    "AartsKorst",
    "CQMSampler",
    "Coloring",
    "Comparison",
    "Constant",
    "Cooling",
    "Custom",
    "DeviceError",
    "Formulation",
    "GaussianStep",
    "Geometric",
    "Gibbs",
    "GridStep",
    "InputError",
    "Interrupted",
    "Johnson",
    "KMedian",
    "Labelling",
    "Layout",
    "Linear",
    "Logarithmic",
    "LowestTemperature",
    "LundyMees",
    "MaxCut",
    "MaxMoves",
    "Method",
    "Metropolis",
    "MetropolisSampler",
    "Model",
    "ModelProblem",
    "Multipliers",
    "Network",
    "NoAcceptance",
    "NoImprovement",
    "Partition",
    "PenaltyModel",
    "Placement",
    "Places",
    "Presenter",
    "Problem",
    "ProblemOptions",
    "Reheat",
    "ReheatOnStall",
    "Result",
    "Reverse",
    "Run",
    "Swap",
    "Target",
    "TemperingSampler",
    "TimeLimit",
    "Tour",
    "Tuning",
    "Values",
    "WarmStart",
    "anneal",
    "compare",
    "decode",
    "default_beta_schedule",
    "distance_matrix",
    "export",
    "formulate",
    "load_multipliers",
    "option",
    "plot_trace",
    "read",
    "register_method",
    "register_problem",
    "save_multipliers",
    "solve",
    "tune",
]
