"""A QUBO method: formulate, and search the multipliers with a sampler."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from penalties.chains import with_chain_strength
from penalties.drawing import Draw
from penalties.model import one_of
from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel, Weights
from penalties.search import Budget, Findings, Round, round_seeds
from penalties.search import search as run_search
from penalties.strategies import STRATEGIES, Strategy, fixed, prices
from qubo_place.errors import InputError
from qubo_place.problem import Problem, abbreviated
from qubo_place.runs import Run
from qubo_place.workers.draws import SharedDraw
from qubo_place.workers.pool import Workers
from samplers.backends import PAID_CALLS, Backend, embeds, is_paid
from samplers.checks import whole_number
from samplers.compiler import clock

# With nothing to learn between calls, the default effort goes into fewer, longer anneals.
_UNSEARCHED_SWEEPS = 1000
_LATEST_POLISHED = 8
# A search learns little in fewer rounds than this, however many reads each has.
_LEAST_ROUNDS = 20


@dataclass(frozen=True)
class Sampling:
    """The arguments of `solve` that only a QUBO method takes."""

    sampler: Any = "metropolis"
    multipliers: Weights = None
    search: bool | str | Strategy = True
    rounds: int | None = None
    num_reads: int | None = None
    num_sweeps: int | None = None
    sampler_options: Mapping[str, Any] | None = None
    inequalities: str | None = None
    on_round: Callable[[Round, float], Any] | None = None
    workers: Any = None

    def given(self) -> list[str]:
        """Name those that differ from their defaults."""
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return [
            name
            for name, (value, default) in values.items()
            if not (type(value) is type(default) and value == default)
            and not (name == "sampler_options" and not value)
        ]


class Sampled(NamedTuple):
    """What a result keeps of a search. The sampler, which may hold a connection, is no part of it."""

    sampler_name: str
    model: PenaltyModel
    findings: Findings


class Search:
    """A problem's penalty model, the sampler for it, and what they have found."""

    def __init__(
        self, problem: Problem, method: str, options: Sampling, backend: Backend, threads: int | None
    ) -> None:
        self.problem, self.options, self.findings = problem, options, Findings()
        self.sampler_name, sampler, own_options = backend.name, backend.sampler, backend.options
        strategy = _find_strategy(options.search)
        saved = options.multipliers.inequalities if isinstance(options.multipliers, Multipliers) else None
        self.model = problem.formulate_for_search(method, strategy is prices, options.inequalities or saved)
        self.model = self.model.suiting(options.multipliers)
        self.model.on_hardware = embeds(sampler)
        self.start = self.model.check_multipliers(options.multipliers)
        self.searching = strategy is not fixed and bool(len(self.model.squares))
        self.strategy = strategy if self.searching else fixed
        self.sizes = {
            name: whole_number(name, getattr(options, name))
            for name in ("num_reads", "num_sweeps")
            if getattr(options, name) is not None
        }
        kind = Draw if options.workers is None else SharedDraw
        self.draw, self.threads = (
            kind(sampler, {}, self.sizes | own_options, clock, paid=is_paid(sampler)),
            threads,
        )
        self.searching = self.searching or (strategy is not fixed and self.draw.takes("chain_strength"))
        for name in self.sizes:
            if not self.draw.takes(name):
                raise InputError(f"{self.sampler_name} takes no option {name!r}.")
        self._ahead = getattr(self.strategy, "points", None)
        if (
            self.searching
            and not self._ahead
            and self.draw.takes("chain_strength")
            and "chain_strength" not in own_options
        ):
            self.strategy = with_chain_strength(self.strategy)

    def run(self, run: Run) -> None:
        """Search until the budget ends, and offer the run each best sample exactly as it was drawn."""
        model, findings, effort, rounds = self.model, self.findings, self.model.effort(), self.options.rounds
        settings = {"num_reads": effort.reads, "num_threads": self.threads}
        if not run.timed or len(model.squares):  # without constraints to get wrong, one long anneal does best
            settings["num_sweeps"] = (
                effort.sweeps if self.searching else max(effort.sweeps, _UNSEARCHED_SWEEPS)
            )
        settings |= getattr(self.draw.sampler, "suggested", {})
        self.draw.settings = {name: value for name, value in settings.items() if value is not None}
        if self.searching:
            self.draw.longest_round = (run.deadline - clock()) / _LEAST_ROUNDS
        if rounds is None and (not run.timed or (not self.searching and len(self.sizes) == 2)):
            rounds = effort.rounds if self.searching else 1
        if self.options.rounds is None and self.draw.paid and self.draw.most_calls == math.inf:
            rounds = min(rounds or PAID_CALLS, PAID_CALLS)
        if impossible := model.impossible_rows():
            rounds, run.diagnosis = (
                1,
                (f"The model is infeasible: no values within the bounds meet {abbreviated(impossible, 5)}."),
            )
        budget = Budget(
            math.inf if rounds is None else whole_number("rounds", rounds),
            run.deadline,
            lambda: run.satisfied,
            clock,
        )
        offered = math.inf

        def offer() -> None:
            nonlocal offered
            if findings.best_cost < offered:
                offered = findings.best_cost
                run.offer(model.solution(findings.feasible[0][1]))

        def after_round(entry: Round) -> None:
            offer()
            if effort.growth > 1 and self.searching and not (self._ahead or model.on_hardware):
                self.draw.settings = {**self.draw.settings, "num_sweeps": effort.sweeps_in(entry.number)}
            run.prove(last=False)
            share = min(
                1.0, max(entry.number / budget.rounds, (clock() - run.started) / (run.deadline - run.started))
            )
            run.report(share)
            if self.options.on_round is not None:
                self.options.on_round(entry, share)

        try:
            with self._drawing(run.seed):
                run_search(
                    model, self.strategy, self.start, self.draw, budget, run.seed, findings, after_round
                )
        finally:
            offer()
            run.seconds |= findings.seconds

    @contextmanager
    def _drawing(self, seed: int) -> Iterator[None]:
        if not isinstance(self.draw, SharedDraw):
            self.draw.prepare(self.model)
            yield
            return
        with Workers(self.options.workers, self.threads or 1) as workers:
            self.draw.attach(workers, self.model, self.start)
            if self._ahead:
                points = map(self.model.complete, self._ahead(self.model, self.start))
                self.draw.foresee(zip(points, round_seeds(seed), strict=False))
            yield

    def starts(self) -> Iterator[Any]:
        """Yield what polish starts from: the best feasible samples, and some of the last round's reads."""
        yield from (self.model.solution(bits) for _, bits in self.findings.feasible)
        for bits in () if self.findings.latest is None else self.findings.latest[:_LATEST_POLISHED]:
            if (repaired := self.problem.repair(self.model, bits)) is not None:
                yield repaired


def _find_strategy(search: bool | str | Strategy) -> Strategy:
    if callable(search):
        return search
    named: dict[Any, Strategy] = {**STRATEGIES, "off": fixed, True: prices, False: fixed}
    one_of("search", search, named)
    return named[search]
