"""A model tuned classically, and embedded, before a chip is called."""

from collections.abc import Callable
from functools import partial

import dimod

from penalties.encoding.multipliers import KEPT, Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import SamplerCaller
from penalties.search.feedback import Strategy
from penalties.search.focus import RELAXING
from penalties.search.pretuning import pretune
from penalties.search.prices import price_work
from penalties.search.strategies import is_general
from qubo_place.core.run import Run
from samplers.annealers.metropolis import MetropolisSampler
from samplers.support.clock import clock
from samplers.support.protocols import Embeds, HasRoom

_OF_TIME = 0.3
# A model is cut down to fit only if at least this share of its free bits can stay.
_LEAST_KEPT = 0.05


def _tuned(
    model: PenaltyModel, strategy: Strategy, start: Multipliers, run: Run
) -> tuple[list[Multipliers], int]:
    """A chip has single flips alone, and starts each read afresh. Tuned multipliers are taken as they are."""
    if start.beta_range and len(start) == len(model.places):
        return [start], 0
    work = price_work(model) if is_general(model, strategy) else model.default_work()
    budget = run.budget.share(_OF_TIME)
    model.relax_until = run.budget.share(RELAXING).deadline
    defaults = {"num_reads": work.reads, "num_sweeps": work.sweeps, "num_threads": run.num_threads}
    caller = SamplerCaller(
        MetropolisSampler(), defaults, {"exchanges": False}, clock, most_sweeps=work.longest, may_carry=False
    )
    return pretune(model, strategy(model, start), caller, run.seed, work.rounds, budget.deadline)


def _cover(
    model: PenaltyModel, tuned: list[Multipliers]
) -> tuple[int, Callable[[], dimod.BinaryQuadraticModel]]:
    """Keep the multipliers that leave out the same bits as the best, and return what `Embeds` takes."""
    shaping = tuned[0].shaping
    tuned[:] = [own for own in tuned if own.shaping.get(KEPT) is shaping.get(KEPT)]
    return len(shaping.get(KEPT, range(model.size))), partial(model.cover, shaping)


def tune_for_chip(
    model: PenaltyModel, strategy: Strategy, start: Multipliers, sampler: dimod.Sampler, run: Run
) -> tuple[list[Multipliers], int]:
    """Return multipliers whose QUBOs are embedded, and the classical rounds that found them."""
    if not isinstance(sampler, Embeds):
        return _tuned(model, strategy, start, run)
    if not is_general(model, strategy):
        sampler.prepare(model.size, model.cover)  # first, since it may refuse
        return _tuned(model, strategy, start, run)
    tuned, rounds = _tuned(model, strategy, start, run)
    bits, cover = _cover(model, tuned)
    try:
        sampler.prepare(bits, cover)
    except ValueError:
        room = sampler.sure_to_fit() if isinstance(sampler, HasRoom) and rounds else 0
        if not _LEAST_KEPT * bits <= room < bits:
            raise
        model.most_bits = room
        tuned, more = _tuned(model, strategy, start, run)
        sampler.prepare(*_cover(model, tuned))
        rounds += more
    return tuned, rounds
