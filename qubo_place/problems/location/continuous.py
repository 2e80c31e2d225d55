"""``continuous``: sites move freely by Gaussian steps, with reheating, and then snap to candidates."""

import math

import numpy as np

from qubo_place.core.checks import optional_count, whole_number
from qubo_place.core.errors import InputError
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.distances.metrics import SQUARED
from qubo_place.problems.location import ContinuousOptions
from qubo_place.problems.location.baselines import snapped
from qubo_place.problems.location.instance import KMedianInstance, Placement
from samplers.schedules.cooling import Geometric, Reheat
from samplers.states.anneal import Annealed, AnnealingInterrupted, anneal
from samplers.states.moves import GaussianStep
from samplers.support.compiler import kernel

# Every step measures each client against each site.
MOST_PAIRS = 1_000_000
_PAIRS_IN_ALL = 2e9
_TRACKS, _STEPS_A_SITE = 16, 2000


@kernel
def _summed_distance(
    sites: np.ndarray, axes: np.ndarray, weights: np.ndarray, norm: float, power: float
) -> float:
    """``axes[axis, client]`` keeps the clients of one axis together, for the vector unit."""
    nearest, lengths, total = np.full(len(weights), np.inf), np.empty(len(weights), np.float64), 0.0
    for site in range(len(sites)):
        lengths.fill(0)
        for axis in range(len(axes)):
            own = sites[site, axis]
            for client in range(len(weights)):
                offset = abs(axes[axis, client] - own)
                summed = lengths[client] + (offset * offset if norm == 2 else offset)
                lengths[client] = max(lengths[client], offset) if norm == np.inf else summed
        for client in range(len(weights)):
            nearest[client] = min(nearest[client], lengths[client])
    for client in range(len(weights)):
        total += weights[client] * (math.sqrt(nearest[client]) if power < 1 else nearest[client])
    return total


class Continuous(ContinuousOptions, Method[KMedianInstance]):
    """Anneal free sites on the unrounded distances, and offer each track's, snapped."""

    polished = True

    def least_seconds(self, problem: KMedianInstance) -> float:
        return 8e-6 * problem.num_clients if problem.num_clients * problem.k <= MOST_PAIRS else 0.0

    def run(self, problem: KMedianInstance, run: Run[Placement]) -> None:
        space, k, pairs = (
            problem.require_coordinates("continuous"),
            problem.k,
            problem.k * problem.num_clients,
        )
        if pairs > MOST_PAIRS:
            raise InputError(
                f"The method 'continuous' takes {MOST_PAIRS:,} clients times k at most, got {pairs:,}. "
                "Use 'anneal'."
            )
        tracks = int(np.clip(_PAIRS_IN_ALL / (pairs * _STEPS_A_SITE * k), 2, _TRACKS))
        num_steps, cycles = optional_count("num_steps", self.num_steps), whole_number("cycles", self.cycles)
        if num_steps is None and not run.budget.uses_all_time:
            num_steps = int(min(_STEPS_A_SITE * k, _PAIRS_IN_ALL / pairs / tracks))
        power = 0.5 if space.metric.norm == 2 and space.metric.finish != SQUARED else 1.0
        low, high = space.clients.min(axis=0), space.clients.max(axis=0)

        def start(rng: np.random.Generator) -> np.ndarray:
            return space.sites[problem.reduced.seeded(rng)].clip(low, high)

        def offer(found: Annealed) -> None:
            for centres in found.states:
                if run.offer(problem.place(snapped(space, centres))):
                    run.incumbent.details["free_sites"] = centres

        try:
            found = anneal(
                _summed_distance,
                GaussianStep(low, high, scale=0.5 / math.sqrt(k)),
                start,
                args=(np.ascontiguousarray(space.clients.T), problem.weights, space.metric.norm, power),
                num_tracks=tracks,
                num_steps=num_steps,
                contraction=0.05,
                cooling=Reheat(Geometric(), cycles),
                time_limit=max(run.budget.seconds_left, 1e-3) if run.budget.uses_all_time else None,
                seed=run.seed,
                num_threads=run.threads,
            )
        except AnnealingInterrupted as interrupt:
            offer(interrupt.result)
            raise
        offer(found)
