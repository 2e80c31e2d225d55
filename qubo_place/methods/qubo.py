"""The QUBO search: formulate, and tune the multipliers with a sampler."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import field, replace

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel, Weights
from penalties.search.calls import SamplerCaller
from penalties.search.chains import tuning_chain_strength
from penalties.search.feedback import NeedsNoFeedback, Strategy
from penalties.search.focus import RELAXING
from penalties.search.prices import price_work
from penalties.search.rounds import Findings, round_seeds, search_rounds
from penalties.search.strategies import STRATEGIES, fixed, is_general, other_encodings, plain_weights, prices
from qubo_place.core.budget import Budget
from qubo_place.core.checks import between, one_of, optional_count, whole_number
from qubo_place.core.errors import InputError, as_input_errors
from qubo_place.core.incumbent import Sampled
from qubo_place.core.method import Method
from qubo_place.core.problem import Problem
from qubo_place.core.run import Run
from qubo_place.core.text import abbreviated
from qubo_place.methods import QuboOptions
from qubo_place.methods.chips import tune_for_chip
from qubo_place.workers.pool import Workers
from qubo_place.workers.shared_calls import SharedCaller
from samplers.backends.registry import Backend, embeds, find_sampler
from samplers.support.clock import clock
from samplers.support.protocols import PAID_CALLS, Embeds, Metered, Suggests, is_paid, keywords_of

# With nothing to learn between calls, the default work goes into fewer, longer anneals.
_UNSEARCHED_SWEEPS = 1000
# A search learns little in fewer rounds than this, however many reads each has.
_LEAST_ROUNDS = 20
# The share of the budget after which an encoding that has drawn nothing feasible is given up.
_FIRST_ENCODING = 0.7


class QuboSearch(QuboOptions, Method[Problem]):
    """Offers each best sample exactly as it was drawn."""

    polished = True
    formulation: str = field(default="qubo", metadata={"internal": True})

    def least_seconds(self, problem: Problem) -> float:
        formulation, ours = problem.formulations[self.formulation], self.sampler == "metropolis"
        return formulation.least_seconds(problem) + (0 if ours else formulation.expanding_seconds(problem))

    def run(self, problem: Problem, run: Run) -> None:
        with ExitStack() as stack:
            with as_input_errors():
                backend = stack.enter_context(closing(find_sampler(self.sampler, self.sampler_options)))
                search = _Search(self, problem, backend, run)
            run.incumbent.seconds["formulating"] = clock() - run.budget.started
            search.prepare(stack)
            try:
                search.run_rounds()
            finally:
                search.offer_best()
                run.incumbent.seconds |= search.findings.seconds


class _Search:
    """A problem's penalty model, the sampler for it, and what they have found."""

    def __init__(self, options: QuboSearch, problem: Problem, backend: Backend, run: Run) -> None:
        self.options, self.run, self.sampler = options, run, backend.sampler
        self.findings, self._offered_cost = Findings(portable=options.portable), math.inf
        strategy = _find_strategy(options.search)
        self.model = model = search_model(
            problem,
            options.formulation,
            options.multipliers,
            options.inequalities,
            strategy is prices,
            options.continuous_step,
        )
        if isinstance(strategy, NeedsNoFeedback):
            self.model = model = model.suiting(dict.fromkeys(strategy.families, 1.0))
        model.on_hardware, self.start = embeds(self.sampler), model.check_multipliers(options.multipliers)
        if model.source.maximizing != problem.maximizing:
            raise InputError(
                f"The model of {options.formulation!r} and its problem must agree on maximizing."
            )
        self.caller = self._caller(backend)
        # There is something to tune if the model has penalties or chains. A grid tunes, but does not adapt.
        self.searching = strategy is not fixed and (len(model.squares) > 0 or model.on_hardware)
        self.strategy = strategy if len(model.squares) else fixed
        self.adapts = self.searching and not isinstance(self.strategy, NeedsNoFeedback)
        self.pretunes = model.on_hardware and self.strategy in (prices, plain_weights)
        #: Whether the general price search runs, which alone leaves bits out and changes encodings.
        self.formulates = is_general(model, self.strategy)
        if options.max_bits is not None and not self.formulates:
            raise InputError("max_bits applies only to the price search on a model with constraints.")
        model.most_bits = optional_count("max_bits", options.max_bits) or math.inf
        self.work = price_work(model) if self.formulates else model.default_work()
        self._workers: Workers | None = None
        self.caller.defaults, self.budget = self._defaults(), self._budget()
        self.sampled = run.incumbent.sampled = Sampled(backend.name, model, self.findings)

    def _caller(self, backend: Backend) -> SamplerCaller:
        sizes = {"num_reads": self.options.num_reads, "num_sweeps": self.options.num_sweeps}
        given: dict[str, int] = {
            name: whole_number(name, size) for name, size in sizes.items() if size is not None
        }
        if unknown := given.keys() - keywords_of(self.sampler):
            raise InputError(f"{backend.name} takes no option {min(unknown)!r}.")
        exchanges = False if self.options.portable else self.options.exchanges
        if exchanges is not None and "exchanges" in keywords_of(self.sampler):
            given["exchanges"] = exchanges
        kind = SamplerCaller if self.options.workers is None else SharedCaller
        return kind(
            self.sampler,
            {},
            given | backend.options,
            clock,
            paid=is_paid(self.sampler),
            may_carry=not self.options.portable,
        )

    def _defaults(self) -> dict[str, object]:
        """Return the keywords for each call that the user did not give."""
        settings: dict[str, object] = {"num_reads": self.work.reads}
        if self.run.num_threads is not None:
            settings["num_threads"] = self.run.num_threads
        # Without constraints to get wrong, one anneal as long as the time limit does best.
        if not self.run.budget.uses_all_time or len(self.model.squares):
            settings["num_sweeps"] = (
                self.work.sweeps if self.searching else max(self.work.sweeps, _UNSEARCHED_SWEEPS)
            )
        return settings | dict(self.sampler.suggested if isinstance(self.sampler, Suggests) else {})

    def _budget(self) -> Budget:
        """Return the run's budget, with its work counted in sampler calls."""
        options = self.options
        rounds: float | None = optional_count("rounds", options.rounds)
        if rounds is None and not self.searching and options.num_reads and options.num_sweeps:
            rounds = 1
        usual = PAID_CALLS if self.pretunes and self.formulates else self.work.rounds if self.searching else 1
        rounds = self.run.budget.with_work(usual, rounds).work
        if isinstance(self.sampler, Metered):
            rounds = min(rounds, max(self.sampler.most_calls, 1))  # with none left, the call says so
        elif self.caller.paid and options.rounds is None:
            rounds = min(rounds, PAID_CALLS)
        if impossible := self.model.impossible_rows():
            self.run.incumbent.diagnosis = (
                f"The model is infeasible: no values within the bounds meet {abbreviated(impossible, 5)}."
            )
            self.run.incumbent.infeasible, rounds = True, 1
        return replace(self.run.budget, work=rounds)

    def prepare(self, stack: ExitStack) -> None:
        """Tune for a chip and embed, or make ready to search. Send the model to any workers."""
        if self.pretunes:
            with as_input_errors():
                self._tuned = tune_for_chip(
                    self.model, self.strategy, self.start, self.sampler, replace(self.run, budget=self.budget)
                )
            self.run.incumbent.sampled = self.sampled = self.sampled._replace(
                pretuning_rounds=self._tuned.rounds
            )
        elif isinstance(self.sampler, Embeds):
            self.sampler.prepare(self.model.size, self.model.cover)
        if self.searching:
            self.caller.whole_seconds = self.budget.seconds_left
            self.caller.longest_round = self.budget.seconds_left / _LEAST_ROUNDS
            self.caller.most_sweeps = math.inf if self.budget.work == math.inf else self.work.longest
        if isinstance(self.caller, SharedCaller):
            self._workers = stack.enter_context(Workers(self.options.workers, self.run.num_threads or 1))
            self.caller.attach(self._workers, self.model, self.start)
            if isinstance(self.strategy, NeedsNoFeedback):
                points = map(self.model.complete, self.strategy.points(self.model, self.start))
                self.caller.foresee(zip(points, round_seeds(self.run.seed), strict=False))

    def run_rounds(self) -> None:
        """Search, and while nothing is feasible turn to other encodings, each with half of what is left."""
        free = self.formulates and not (self.pretunes or self.start or self.options.inequalities)
        others, until = other_encodings(self.model) if free else iter(()), _FIRST_ENCODING
        while (model := self._search(until, others)) is not None:
            model.most_bits, until = self.model.most_bits, (1 + until) / 2
            self.model, self.start = model, Multipliers()
            self.findings = Findings(
                list(self.findings.history), seconds=self.findings.seconds, portable=self.options.portable
            )
            self.sampled = self.sampled._replace(model=model, findings=self.findings)
            if isinstance(self.caller, SharedCaller) and self._workers is not None:
                self.caller.attach(self._workers, model, self.start)

    def _search(self, giving_up: float, others: Iterator[PenaltyModel]) -> PenaltyModel | None:
        """Return the next of the ``others`` if nothing is feasible within this share of the budget."""
        run, budget = self.run, self.budget
        self.model.portable = self.options.portable
        self.model.relax_until = budget.share(RELAXING).deadline
        proposals = self._tuned.resumed() if self.pretunes else self.strategy(self.model, self.start)
        if self.adapts and self.model.on_hardware and "chain_strength" not in self.caller.overrides:
            proposals = tuning_chain_strength(proposals, self.start.chain_strength)
        for latest, next_seconds in search_rounds(
            self.model, proposals, self.caller, run.seed, self.findings, run.deadline
        ):
            run.incumbent.sampled, spent = self.sampled, budget.spent(latest.number)
            self.offer_best()
            run.prove()
            run.report(spent)
            if self.options.on_round is not None:
                self.options.on_round(latest, spent)
            # What cannot be cut short is not begun unless it can end in time.
            if latest.number >= budget.work or run.satisfied or next_seconds >= budget.seconds_left:
                break
            hopeless = spent >= giving_up and latest.number >= _LEAST_ROUNDS and not self.findings.feasible
            if hopeless and (other := next(others, None)) is not None:
                return other
        return None

    def offer_best(self) -> None:
        if self.findings.best_cost < self._offered_cost:
            self._offered_cost = self.findings.best_cost
            self.run.offer(solution := self.model.solution(self.findings.feasible[0][1]))
            compiled = self.model.compiled
            if self.model.choices.presolve and not (
                len(compiled.cost.row) or compiled.soft or len(compiled.grid)
            ):
                self.run.offer_bound(solution.cost)  # a model without an objective has no better solution


def search_model(
    problem: Problem,
    formulation: str,
    multipliers: Weights,
    inequalities: str | None,
    learns_prices: bool = True,
    continuous_step: float | None = None,
) -> PenaltyModel:
    """Return the penalty model that a search from these multipliers samples."""
    saved = multipliers.inequalities if isinstance(multipliers, Multipliers) else None
    model = problem.formulations[formulation].for_search(problem, learns_prices, inequalities or saved)
    if continuous_step is not None:
        if not len(model.compiled.grid):
            raise InputError("continuous_step applies only to a model with continuous variables.")
        step = between("continuous_step", continuous_step)
        model = PenaltyModel(model.source, *model.choices._replace(continuous_step=step))
    return model.suiting(multipliers)


def _find_strategy(search: bool | str | Strategy) -> Strategy:
    if callable(search):
        return search
    name = {True: "prices", False: "off"}[search] if isinstance(search, bool) else search
    one_of("search", name, STRATEGIES)
    return STRATEGIES[name]
