"""A model tuned classically, and embedded, before a chip is called."""

from dataclasses import replace
from functools import partial

import dimod

from penalties.encoding.multipliers import KEPT, Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import SamplerCaller
from penalties.search.feedback import Strategy
from penalties.search.focus import RELAXING
from penalties.search.pretuning import Pretuned, pretune
from penalties.search.prices import price_work
from penalties.search.strategies import fixed, is_general
from qubo_place.core.run import Run
from samplers.annealers.metropolis import MetropolisSampler
from samplers.support.clock import clock
from samplers.support.protocols import Embeds, HasRoom

# Classical rounds cost nothing beside a chip's.
_OF_TIME, _MORE_ROUNDS = 0.3, 3
# A model is cut down to fit only if at least this share of its free bits can stay.
_LEAST_KEPT = 0.05


def _tuned(model: PenaltyModel, strategy: Strategy, start: Multipliers, run: Run) -> Pretuned:
    """A chip has single flips alone, and starts each read afresh. Tuned multipliers are taken as they are."""
    if start.beta_range and len(start) == len(model.places):
        next(proposals := fixed(model, start))
        return Pretuned(start, 0, proposals)
    work = model.default_work()
    if is_general(model, strategy):
        work = replace(work := price_work(model), rounds=_MORE_ROUNDS * work.rounds, longest=work.longest / 2)
    model.relax_until = run.budget.share(RELAXING).deadline
    defaults = {"num_reads": work.reads, "num_sweeps": work.sweeps, "num_threads": run.num_threads}
    caller = SamplerCaller(
        MetropolisSampler(), defaults, {"exchanges": False}, clock, most_sweeps=work.longest, may_carry=False
    )
    deadline = run.budget.share(_OF_TIME).deadline
    return pretune(model, strategy(model, start), caller, run.seed, work.rounds, deadline)


def _bits(model: PenaltyModel, tuned: Pretuned) -> int:
    return len(tuned.multipliers.shaping.get(KEPT, range(model.size)))


def tune_for_chip(
    model: PenaltyModel, strategy: Strategy, start: Multipliers, sampler: dimod.Sampler, run: Run
) -> Pretuned:
    """Tune and embed. A model that does not fit is tuned again, with only as many bits as surely do."""
    if not isinstance(sampler, Embeds):
        return _tuned(model, strategy, start, run)
    if not is_general(model, strategy):
        sampler.prepare(model.size, model.cover)  # first, since it may refuse
        return _tuned(model, strategy, start, run)
    tuned = _tuned(model, strategy, start, run)
    try:
        sampler.prepare(_bits(model, tuned), partial(model.cover, tuned.multipliers.shaping))
    except ValueError:
        room = sampler.sure_to_fit() if isinstance(sampler, HasRoom) and tuned.rounds else 0
        if not _LEAST_KEPT * _bits(model, tuned) <= room < _bits(model, tuned):
            raise
        model.most_bits, rounds = room, tuned.rounds
        tuned = _tuned(model, strategy, start, run)
        sampler.prepare(_bits(model, tuned), partial(model.cover, tuned.multipliers.shaping))
        return tuned._replace(rounds=rounds + tuned.rounds)
    return tuned
