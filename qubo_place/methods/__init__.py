"""What serves every problem: the QUBO search, restarts of an annealer, polish, and auto.

The options that those take are declared here.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from qubo_place.core.options import MethodOptions, option
from samplers.backends.registry import BACKENDS

if TYPE_CHECKING:
    import dimod

    from penalties.encoding.penalty_model import Weights
    from penalties.search.feedback import Strategy
    from penalties.search.rounds import Round
    from samplers.schedules.cooling import Cooling

WEIGHT_RULES = ("sum", "max", "verma-lewis", "momc", "moc", "dimod")


class SweepOptions(MethodOptions):
    num_sweeps: int | None = option(None, "Sweeps in each read, or in each anneal.")


class AnnealOptions(SweepOptions):
    cooling: "Cooling | None" = None


class QuboOptions(SweepOptions):
    """`solve` describes these."""

    sampler: "str | dimod.Sampler" = option("metropolis", f"{', '.join(BACKENDS)} or package.module:Class.")
    multipliers: "Weights" = option(
        None,
        f"Start from 'onehot=1,cover=2', one number, a saved file, or a rule: {', '.join(WEIGHT_RULES)}.",
        metavar="SPEC",
    )
    search: "bool | str | Strategy" = option(
        "prices", "How multipliers are tuned.", choices=("prices", "weights", "grow", "bisect", "off")
    )
    inequalities: str | None = option(
        None, "How a model's inequalities are encoded.", choices=("mixed", "prices", "slack", "unbalanced")
    )
    rounds: int | None = option(None, "The most sampler calls to make.")
    num_reads: int | None = option(None, "Reads in each call.")
    exchanges: bool | None = option(
        None,
        "Whether our sampler adds exchange moves to single flips.  [default: yes]",
        flag="--exchanges/--no-exchanges",
    )
    portable: bool = option(
        False, "Tune for a sampler that has only single flips and fresh reads, as export does."
    )
    max_bits: int | None = option(None, "Leave a model's least promising bits out, down to this many.")
    continuous_step: float | None = option(
        None, "The grid of a model's continuous variables.", metavar="STEP"
    )
    sampler_options: Mapping[str, object] | None = None
    on_round: "Callable[[Round, float], object] | None" = None
    workers: object = None
