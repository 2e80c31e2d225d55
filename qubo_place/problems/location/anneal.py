"""The method ``anneal``, and polish, which is its coldest case."""

import numpy as np

from qubo_place.core.budget import Budget
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.problems.location.capacitated import anneal_loaded
from qubo_place.problems.location.instance import KMedianInstance, Placement
from qubo_place.problems.location.median_search import (
    Medians,
    MedianSearch,
    default_work,
    improve,
    search_medians,
)
from qubo_place.problems.location.reduced import seeding_seconds


def uncapacitated_round(problem: KMedianInstance, seed: int, threads: int, deadline: float) -> MedianSearch:
    """Run one round of the search without capacities. The deadline only cuts it short."""
    run = Run[Medians](seed, threads, Budget(ends=deadline))
    return search_medians(problem.reduced, run, lambda medians: medians, default_work(problem.reduced) / 50)


class Anneal(Method[KMedianInstance]):
    """Anneal the medians, and under capacities the assignment too."""

    leaves_time = False

    def least_seconds(self, problem: KMedianInstance) -> float:
        tabulating = 0 if problem.capacities is None else 1e-7 * problem.num_clients * problem.k
        return seeding_seconds(problem.num_clients, problem.k) + tabulating

    def run(self, problem: KMedianInstance, run: Run[Placement]) -> None:
        instance = problem.reduced
        free = instance.candidates[: instance.k]
        if problem.capacities is not None:
            if not instance.is_trivial:
                free = uncapacitated_round(
                    problem, run.seed, run.threads, run.budget.share(0.25).deadline
                ).medians
            anneal_loaded(problem, run, np.append(problem.open_sites, free))
        elif instance.is_trivial:
            run.offer_optimum(problem.place_beside_open(free))
        else:
            search_medians(
                instance,
                run,
                lambda medians: problem.place_beside_open(medians.sites),
                default_work(instance),
            )
            run.incumbent.bound_is_final = bool(run.incumbent.bound)
            if run.best is None and problem.covering is not None:
                run.offer(polish(problem, problem.covering, run.deadline))
        if run.best is None:
            run.incumbent.diagnosis = (
                "No solution was found that serves every client within the limits, and there may be none. "
                "Raise k or loosen them, allow more time, or let the method 'milp' decide."
            )


def polish(problem: KMedianInstance, start: Placement | np.ndarray, deadline: float) -> Placement | None:
    """Descend from a solution, or from any number of open sites."""
    opened = start.medians if isinstance(start, Placement) else start
    if problem.capacities is not None and isinstance(start, Placement):
        medians, assignment = opened, start.assignment
    else:
        placement = problem.place_beside_open(
            improve(problem.reduced, np.setdiff1d(opened, problem.open_sites), deadline)
        )
        if placement.cost == np.inf and problem.covering is not None and opened is not problem.covering:
            return polish(problem, problem.covering, deadline)
        if problem.capacities is None:
            return placement
        medians, assignment = placement.medians, None
    run = Run[Placement](seed=0, num_threads=1, budget=Budget(ends=deadline))
    anneal_loaded(problem, run, medians, assignment, polishing=True)
    return run.best
