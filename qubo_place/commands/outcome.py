"""The figures of a result."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Generic

import dimod
import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.encoding.weighted import QuboSize
from penalties.search.diagnosis import diagnose
from penalties.search.rounds import Round
from qubo_place.commands.tuned_penalty import penalty_lines
from qubo_place.core.incumbent import S, Sampled
from qubo_place.core.problem import Breach, Problem, best_guess
from qubo_place.core.text import Summary, abbreviated, counted, number
from qubo_place.display.tables import as_html, as_lines
from qubo_place.formats.stored import RESULT


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outcome(Generic[S]):
    """`Result` describes the fields. Those about sampling are None, or empty, unless the method is a QUBO."""

    problem: Problem[S]
    method: str
    seed: int
    solution: S | None
    raw_solution: S | None
    found_by: str
    lower_bound: float | None
    timings: dict[str, float]
    improvements: list[tuple[float, float]]
    details: dict[str, Any]
    chosen_automatically: bool
    interrupted: bool
    infeasible: bool
    conflict: list[Hashable]
    _closest: S | None
    _offered: list[S]
    _sampled: Sampled | None
    _diagnosis: str

    @property
    def sampler(self) -> str | None:
        """The sampler's name."""
        return self._sampled.sampler_name if self._sampled else None

    @property
    def model(self) -> PenaltyModel | None:
        """The penalty model that was sampled."""
        return self._sampled.model if self._sampled else None

    @property
    def multipliers(self) -> Multipliers | None:
        """Those of the round with the best feasible sample, or else of the last round."""
        return self._sampled.findings.multipliers if self._sampled else None

    @cached_property
    def sampleset(self) -> dimod.SampleSet | None:
        """That round's samples. ``model.to_bqm(multipliers)`` rebuilds its BQM."""
        call = self._sampled.findings.call if self._sampled else None
        if call is None or self.model is None or self.multipliers is None:
            return None
        return self.model.sampleset(call.sampleset, call.bits, self.multipliers)

    @cached_property
    def qubo_size(self) -> QuboSize | None:
        """The bits, couplings and precision of that round's QUBO."""
        return (
            None if self.model is None or self.multipliers is None else self.model.qubo_size(self.multipliers)
        )

    @property
    def exchanges(self) -> bool:
        """Whether any round was sampled with exchange moves beside single flips."""
        return any(entry.exchanges for entry in self.history)

    @property
    def history(self) -> list[Round]:
        """A `Round` for each sampler call."""
        return self._sampled.findings.history if self._sampled else []

    @property
    def sampled_solution(self) -> S | None:
        """The best feasible sample exactly as the sampler drew it."""
        return self.raw_solution if self._sampled else None

    @cached_property
    def solutions(self) -> list[S]:
        """Distinct feasible solutions that were met on the way, best first."""
        sampled = (
            [self._sampled.model.solution(bits) for _, bits in self._sampled.findings.feasible]
            if self._sampled
            else []
        )
        ranked = sorted(
            [*self._offered, *sampled],
            key=lambda own: (own is not self.solution, self.problem.sign * own.cost),
        )
        distinct: dict[str, S] = {}
        for solution in ranked:
            distinct.setdefault(repr(self.problem.presenter.to_data(solution)), solution)
        return list(distinct.values())

    @cached_property
    def closest(self) -> S | None:
        """Where nothing feasible was found, the least violating solution of a model. Its cost is infinite."""
        if self.solution is not None:
            return None
        if self._closest is None and self._sampled and self._sampled.findings.latest is not None:
            return self.problem.closest_sample(self._sampled.model, self._sampled.findings.latest)
        return self._closest

    @cached_property
    def _breaches(self) -> list[Breach]:
        judged = self.closest if self.solution is None else self.solution
        breaches = [] if judged is None else self.problem.breaches(judged)
        return [own for own in breaches if self.solution is not None or own.cost == math.inf]

    @property
    def violated(self) -> dict[Hashable, float]:
        """By how much `closest` misses each hard row that it breaks, or `solution` each soft row."""
        return {own.row: own.amount for own in self._breaches}

    @property
    def soft_costs(self) -> dict[Hashable, float]:
        """What each soft row that `solution` breaks adds to its cost, or takes from a maximum."""
        return {own.row: own.cost for own in self._breaches if own.cost < math.inf}

    @property
    def failure(self) -> str | None:
        """What went wrong, if a sampler call failed and ended the search."""
        return self._sampled.findings.failure if self._sampled else None

    @property
    def raw_cost(self) -> float | None:
        """The cost of `raw_solution`."""
        return None if self.raw_solution is None else self.raw_solution.cost

    @property
    def cost(self) -> float | None:
        """The cost of `solution`, recomputed from the problem's own data."""
        return None if self.solution is None else self.solution.cost

    @property
    def sampled_cost(self) -> float | None:
        """The cost of `sampled_solution`. Repair and polish never touch it."""
        return None if self.sampled_solution is None else self.sampled_solution.cost

    @property
    def gap(self) -> float | None:
        """The share by which `cost` may exceed the optimum, where there is a bound."""
        if self.cost is None or self.lower_bound is None:
            return None
        if self.cost == self.lower_bound:
            return 0.0
        return abs((self.cost - self.lower_bound) / self.lower_bound) if self.lower_bound else math.inf

    @property
    def num_reads(self) -> int:
        """How many samples the sampler drew in all."""
        return sum(entry.reads for entry in self.history)

    @cached_property
    def random_cost(self) -> float | None:
        """The best cost among as many uniform guesses as the sampler drew, or None if none is feasible."""
        return best_guess(self.problem, self.num_reads, self.seed)[0]

    @property
    def diagnosis(self) -> str:
        """Which families failed, and what to try."""
        if self.conflict:
            rows, together = (
                abbreviated(list(map(str, self.conflict)), 12),
                " together" * (len(self.conflict) > 1),
            )
            return f"The model is infeasible: no values within the bounds meet {rows}{together}."
        if self._diagnosis and self.solution is None:
            return self._diagnosis
        if self._sampled:
            return diagnose(self.history, lambda: self.solution is not None or self.random_cost is not None)
        return "Nothing feasible was found." if self.solution is None else ""

    def summary(self) -> Summary:
        """Return the headings and lines that the result prints as."""
        method = f"{self.method} (picked by auto)" if self.chosen_automatically else self.method
        sampler = f", sampler {self.sampler}" if self.sampler else ""
        seconds = f"{self.timings['total']:.2f} s"
        if self.timings["compiling"] > 2:
            seconds += f", and {self.timings['compiling']:.1f} s to compile once"
        lines = [
            ("Problem", self.problem.describe()),
            *self.problem.reading.items(),
            ("Method", f"{method}{sampler}, seed {self.seed}"),
            ("Interrupted", "this is the best that was found until then" if self.interrupted else ""),
            ("Stopped", self.failure or ""),
            *self._answer_lines(),
            *self._search_lines(),
            ("Time", seconds),
        ]
        return [line for line in lines if line[1]]

    def _answer_lines(self) -> Iterator[tuple[str, str]]:
        breaches = sorted(self._breaches, key=lambda own: -own.cost)
        broken = abbreviated(list(map(str, breaches)), 8)
        if self.solution is None:
            yield (
                "Cost",
                "none: the model is infeasible, proven"
                if self.infeasible
                else "none: nothing feasible was found",
            )
            yield "Closest", broken and f"breaks {broken}"
            return
        yield "Cost", number(self.cost) + self._origin()
        yield self.problem.presenter.headline(self.solution)
        yield "Soft rows", broken and f"broken: {broken}"
        if self.gap == 0:
            yield "Quality", "optimal, proven"
        elif self.gap is not None and self.gap < math.inf:
            percent = math.ceil(1e4 * self.gap) / 100  # rounded up, so that the claim stays true
            yield (
                "Quality",
                f"within {percent:g}% of optimal ({'upper' if self.problem.maximizing else 'lower'} bound "
                f"{number(self.lower_bound)})",
            )

    def _origin(self) -> str:
        if self.solution is self.raw_solution:
            by_another = "" if self.found_by == self.method else f" (found by {self.found_by})"
            return " (as sampled)" if self._sampled else by_another
        if self.found_by == "start":
            return " (the start)"
        if self.found_by != "polish":
            return f" (found by {self.found_by}, which auto ran afterwards)"
        return " (after repair and polish)" if self.raw_solution is None else " (after polish)"

    def _search_lines(self) -> Iterator[tuple[str, str]]:
        if self._sampled:
            feasible = sum(entry.reads * entry.feasible_share for entry in self.history)
            reads = (
                f"{feasible:.0f} of {self.num_reads} reads feasible, in {counted(len(self.history), 'round')}"
            )
            yield "Sampled cost", f"{number(self.sampled_cost)} ({reads})"
        elif self.solution is not self.raw_solution and self.found_by == "polish":
            yield "Before polish", number(self.raw_cost)
        if self.raw_solution is None and (self._sampled or self.solution is None):
            yield "Diagnosis", self.diagnosis
        if self._sampled and self.multipliers is not None and self.qubo_size is not None:
            if self.exchanges:
                yield "Moves", "single flips and exchanges, where other samplers have flips alone"
            if self._sampled.findings.call and self._sampled.findings.call.carried:
                yield "Reads", "the best began where earlier ones ended; for fresh ones, tune with portable"
            if rounds := self._sampled.pretuning_rounds:
                yield (
                    "Tuned first",
                    f"in {counted(rounds, 'round')} of metropolis, whose samples do not count",
                )
            yield from penalty_lines(self._sampled.model, self.multipliers, self.qubo_size)
            if broken := [entry.broken_share for entry in self.history if entry.broken_share is not None]:
                yield (
                    "Chains",
                    f"strength {number(self.multipliers.chain_strength)}; {np.mean(broken):.1%} broken",
                )

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON."""
        solutions = [
            None if solution is None else self.problem.presenter.to_data(solution)
            for solution in (self.solution, self.sampled_solution)
        ]
        return {
            "format_version": RESULT.version,
            "problem": self.problem.name,
            "description": self.problem.describe(),
            "reading": {heading.lower(): text for heading, text in self.problem.reading.items() if text},
            "cost": self.cost,
            "sampled_cost": self.sampled_cost,
            "raw_cost": self.raw_cost,
            "lower_bound": self.lower_bound,
            "method": self.method,
            "sampler": self.sampler,
            "seed": self.seed,
            "solution": solutions[0],
            "sampled_solution": solutions[1],
            "found_by": self.found_by or None,
            "infeasible": self.infeasible,
            "conflict": list(map(str, self.conflict)),
            "closest": None if self.closest is None else self.problem.presenter.to_data(self.closest),
            "violated": {str(row): amount for row, amount in self.violated.items()},
            "soft_costs": {str(row): cost for row, cost in self.soft_costs.items()},
            "interrupted": self.interrupted,
            "failure": self.failure,
            "diagnosis": self.diagnosis,
            "weights": None if self.multipliers is None else dict(self.multipliers),
            "multipliers": None if self.multipliers is None else self.multipliers.to_dict(),
            "qubo_size": self.qubo_size and self.qubo_size._asdict(),
            "exchanges": self.exchanges,
            "timings": self.timings,
            "history": [asdict(entry) for entry in self.history],
            "improvements": self.improvements,
        }

    def __repr__(self) -> str:
        return as_lines(self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.summary(), header=False)
