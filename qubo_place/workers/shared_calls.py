"""A search's sampler calls on workers: the reads of each call, or all the points of a grid."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import Call, SamplerCaller, joined
from penalties.search.feedback import Proposal
from qubo_place.core.errors import InputError
from qubo_place.workers.pool import Job, Payload, Workers
from samplers.primitives.noise import GROUP
from samplers.support.clock import clock, compiling

_MOST_SHARES = 64


def _call(content: tuple[PenaltyModel, SamplerCaller], argument: tuple[Any, ...]) -> Call:
    (model, caller), (settings, proposal, seed, seconds, share) = content, argument
    return replace(caller, defaults=settings, overrides=dict(caller.overrides) | share)(
        model, proposal, seed, clock() + seconds
    )


class SharedCaller(SamplerCaller):
    """Samples on workers. Without a time limit, the samples do not depend on how many there are."""

    def attach(self, workers: Workers, model: PenaltyModel, start: Multipliers) -> None:
        """Send the model, and let each worker compile."""
        if self.paid or "initial_states" in self.overrides:
            raise InputError("Workers cannot share out a sampler that charges for calls, nor initial states.")
        own = SamplerCaller(self.sampler, {}, self.overrides, clock)
        self._workers, self._payload = workers, Payload.of((model, own))
        self._ahead: Iterator[Call] | None = None
        with compiling():
            list(workers.ordered([self._job(Proposal(model.complete(start)), 0, 1e-3, {})] * workers.count))

    def _job(self, *argument: Any) -> Job:
        return Job(_call, self._payload, ({**self.defaults, "num_threads": self._workers.cores}, *argument))

    def foresee(self, rounds: Iterable[tuple[Multipliers, int]]) -> None:
        """Take the multipliers and seeds of all rounds, and sample whole rounds side by side."""
        self._ahead = self._workers.ordered(
            self._job(Proposal(point), seed, math.inf, {}) for point, seed in rounds
        )

    def least_seconds(self, latest: Call) -> float:
        return latest.building + (not self._watches_the_clock) * latest.sampling / 8

    def __call__(self, model: PenaltyModel, proposal: Proposal, seed: int, deadline: float) -> Call:
        if self._ahead is not None:
            return next(self._ahead)
        began, reads = (
            clock(),
            {**self.defaults, **self.overrides}["num_reads"] if self.takes("num_reads") else 0,
        )
        shares = self._workers.count if deadline < math.inf else _MOST_SHARES
        size = GROUP * math.ceil(reads / shares / GROUP) or 1
        jobs = []
        for first in range(0, max(reads, 1), size):
            share = {"num_reads": min(size, reads - first)} if reads else {}
            part = proposal._replace(
                carried=None if proposal.carried is None else proposal.carried[first:][:size]
            )
            if self.takes("first_read"):
                jobs.append(self._job(part, seed, deadline - began, share | {"first_read": first}))
            else:
                own = int(np.random.default_rng([seed, first]).integers(2**31)) if first else seed
                jobs.append(self._job(part, own, deadline - began, share))
        parts = list(self._workers.ordered(jobs))
        return parts[0]._replace(
            sampleset=joined([own.sampleset for own in parts]),
            bits=np.concatenate([own.bits for own in parts]),
            sampling=clock() - began - parts[0].building,
        )
