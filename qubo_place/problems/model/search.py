"""The search on a program: anneals, HiGHS and parts of the best solution, as jobs on threads."""

import math
from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import numpy as np

from qubo_place.core.checks import optional_count
from qubo_place.problems.model import RowSearchOptions
from qubo_place.problems.model.anneals import Annealer, Core, Length
from qubo_place.problems.model.exact_jobs import ExactJobs, suits_highs
from qubo_place.problems.model.jobs import Job, Jobs, Sequel
from qubo_place.problems.model.settings import WHOLE, Halving, Order, Settings, Trial
from qubo_place.problems.model.solutions import SharedSolutions

# Without a time limit, a unit has so many sweeps for each term, within these limits.
_SWEEPS_A_TERM, _UNIT_SWEEPS = 0.06, (8, 300)
_SECONDS_A_SWEEP, _LEAST_SWEEPS_A_TERM = 1e-4, 0.001
# HiGHS gets between these shares of the work.
_EXACT_SHARES = 0.25, 0.8
# On a model of more terms it waits for the first anneals, and leaves the whole alone if their gap is wider.
_SMALL_TERMS, _HOPELESS_GAP = 10_000, 0.05
_PARENTS = 6


class ProgramSearch:
    def __init__(self, shared: SharedSolutions, options: RowSearchOptions, with_highs: bool) -> None:
        self.shared, self.run, self.program = shared, shared.run, shared.program
        program, self.jobs = self.program, Jobs(self.run)
        self.annealer = annealer = Annealer(
            program, options, self.run.budget.share(0.1).deadline, self.jobs.stop
        )
        relaxation = annealer.relaxation
        if relaxation is not None:
            shared.offer_bound(relaxation.bound, doubt=0)
        elif not program.linear.any() and not program.quadratic.nnz:
            shared.offer_bound(program.offset, doubt=0)
        self.halving = Halving(
            self.jobs.rng,
            has_cores=relaxation is not None,
            has_lanes=annealer.bqm is not None,
            has_rows=len(program.soft) > 0,
            has_shares=annealer.unsplit is not program,
        )
        self.exact = (
            ExactJobs(shared, self.jobs, relaxation)
            if with_highs and suits_highs(program, self.jobs.timed)
            else None
        )
        self.asked_sweeps = optional_count("num_sweeps", options.num_sweeps)
        self.least_sweeps = _LEAST_SWEEPS_A_TERM * (program.size + program.matrix.nnz)
        self.unit_sweeps = float(np.clip(_SWEEPS_A_TERM * program.terms, *_UNIT_SWEEPS))
        #: The best of the anneals that started afresh, with their costs, and the units of all anneals.
        self.parents: list[tuple[float, np.ndarray]] = []
        self.units = 0.0

    def search(self, start: np.ndarray | None) -> None:
        self.annealer.compile()
        self.jobs.work_through(self._jobs(start), self._is_over)

    def _is_over(self) -> bool:
        # After a proof of infeasibility, the first two rungs still look for the closest solution.
        return self.run.over or (self.run.incumbent.infeasible and self.halving.has_finished(1))

    def _jobs(self, start: np.ndarray | None) -> Iterator[Job]:
        exact, halving = self.exact, self.halving
        if start is not None:
            # What a partial start gives is held at first, while the rest is filled in.
            left_open = np.isnan(start)
            core = self.annealer.part(left_open, start) if left_open.any() else None
            order = Order(Settings(WHOLE, 1 if core is None else 3), 1, None)
            yield self._anneal(order, np.where(left_open, self.annealer.first_values(), start), core)
        yield self._anneal(halving.next_order())
        while self.program.terms > _SMALL_TERMS and not halving.has_ordered(0):
            yield self._anneal(halving.next_order())
        if exact is not None and (self.program.terms <= _SMALL_TERMS or not self._is_far_from_proof()):
            yield exact.whole()
        while True:
            if exact is not None and halving.has_ordered(0) and self._is_turn_of(exact):
                yield exact.part([x for _, x in self.parents])
            else:
                yield self._anneal(halving.next_order())

    def _is_far_from_proof(self) -> bool:
        cost, relaxation = self.shared.cost, self.annealer.relaxation
        bound = -math.inf if relaxation is None else relaxation.bound
        return cost < math.inf and cost - bound > _HOPELESS_GAP * abs(cost - self.program.offset)

    def _is_turn_of(self, exact: ExactJobs) -> bool:
        """HiGHS gets more, the further it is ahead of the anneals, measured by how much they differ."""
        lead = self.parents[0][0] - self.shared.cost if self.parents else math.inf
        share = 1 if lead == math.inf else lead / (lead + self.halving.spread()) if lead > 0 else 0
        share = float(np.clip(share, *_EXACT_SHARES))
        return not self.run.incumbent.infeasible and exact.units < share * (exact.units + self.units)

    def _anneal(self, order: Order, start: np.ndarray | None = None, core: Core | None = None) -> Job:
        shared, jobs, (settings, units, rung) = self.shared, self.jobs, order
        if start is None and rung is None:
            start = shared.closest[1] if shared.best is None else shared.best
        own = core or self.annealer.core(
            settings.core, shared.best if start is None else start, settings.unsplit
        )
        seed = jobs.new_seed()
        sweeps, seconds = (
            self.asked_sweeps or int(max(units * self.unit_sweeps, self.least_sweeps)),
            jobs.seconds_left,
        )
        if stretched := jobs.timed and not self.asked_sweeps:
            wanted = max(units * jobs.unit_seconds, self.least_sweeps * _SECONDS_A_SWEEP)
            seconds = seconds if wanted > seconds / 1.5 else wanted
        target = self.run.target_energy
        length = Length(None if stretched else sweeps, seconds, -math.inf if target is None else target)
        self.units += units

        def job() -> Sequel:
            x, weights = self.annealer.anneal(own, settings, start, seed, length)
            return partial(finish, x, weights, None if self.exact is None else self.exact.with_best_reals(x))

        def finish(x: np.ndarray, weights: np.ndarray, mended: np.ndarray | None) -> None:
            judged = shared.offer(x, "anneal")
            if mended is not None:
                judged, x = min(
                    (judged, x), (shared.offer(mended, "HiGHS on a part"), mended), key=itemgetter(0)
                )
            if shared.best is None and self.halving.has_finished(0):
                # Where weights have far to rise, no one anneal would get them there.
                own.weights[:] = np.maximum(own.weights, np.sqrt(own.weights * weights))
            if rung is not None:
                self.halving.trials[rung].append(Trial(*judged, settings))
                if not judged[0]:
                    self.parents = sorted([*self.parents, (judged[1], x)], key=itemgetter(0))[:_PARENTS]

        return job
