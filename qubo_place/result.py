"""What `solve` returns."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import dimod
import numpy as np

from penalties.diagnosis import diagnose
from penalties.multipliers import Multipliers
from penalties.search import Round
from qubo_place.problem import Problem
from qubo_place.sampling import Sampled
from qubo_place.tables import as_html

FORMAT_VERSION = 1


def number(value: float | None) -> str:
    """Format a cost for people."""
    if value is None:
        return "none"
    return f"{value:.7g}" if abs(value) < 1e6 else f"{value:.12g}"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An answer, and an account of what produced it.

    Attributes
    ----------
    solution
        The answer, after any repair and polish. None if nothing feasible was found.
    raw_solution
        What the method itself found, before those.
    timings
        Seconds by stage. Compilation is in none of them but its own.
    lower_bound
        A proven bound on the optimum, or None.
    improvements
        The seconds and the cost of each solution that was the best so far.
    details
        What else the method has to show: ``histogram``, ``free_sites`` or ``frames``.
    """

    problem: Problem
    method: str
    seed: int
    solution: Any
    raw_solution: Any
    timings: dict[str, float]
    lower_bound: float | None
    improvements: list[tuple[float, float]]
    details: dict[str, Any]
    _search: Sampled | None
    _finisher: str
    _diagnosis: str
    chosen_automatically: bool = False
    interrupted: bool = False

    @property
    def sampler(self) -> str | None:
        """The sampler's name. This and the next six are None, or empty, unless the method is a QUBO."""
        return self._search.sampler_name if self._search else None

    @property
    def model(self) -> Any:
        return self._search.model if self._search else None

    @property
    def multipliers(self) -> Multipliers | None:
        """Those of the round with the best feasible sample, or else of the last round."""
        return self._search.findings.multipliers if self._search else None

    @property
    def sampleset(self) -> dimod.SampleSet | None:
        """That round's samples. ``model.to_bqm(multipliers)`` rebuilds its BQM."""
        return self._search.findings.sampleset if self._search else None

    @property
    def history(self) -> list[Round]:
        """A `Round` for each sampler call."""
        return self._search.findings.history if self._search else []

    @property
    def sampled_solution(self) -> Any:
        """The best feasible sample exactly as the sampler drew it."""
        return self.raw_solution if self._search else None

    @property
    def failure(self) -> str | None:
        """What went wrong, if a sampler call failed and ended the search."""
        return self._search.findings.failure if self._search else None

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
        costs = self.problem.guesses(self.num_reads, np.random.default_rng(self.seed))
        return float(costs.max() if self.problem.maximizing else costs.min()) if len(costs) else None

    @property
    def diagnosis(self) -> str:
        """Which families failed, and what to try."""
        if self._diagnosis:
            return self._diagnosis
        if self._search:
            return diagnose(self.history, lambda: self.solution is not None or self.random_cost is not None)
        return "Nothing feasible was found." if self.solution is None else ""

    def summary(self) -> list[tuple[str, str]]:
        """Return the headings and lines that the result prints as."""
        how = f"{self.method}{' (picked by auto)' * self.chosen_automatically}"
        sampler = f", sampler {self.sampler}" if self.sampler else ""
        lines = [
            ("Problem", self.problem.describe()),
            *((heading, text) for heading, text in self.problem.reading.items() if text),
            ("Method", f"{how}{sampler}, seed {self.seed}"),
        ]
        if self.interrupted:
            lines.append(("Interrupted", "this is the best that was found until then"))
        if self.failure:
            lines.append(("Stopped", self.failure))
        if self.solution is None:
            lines.append(("Cost", "none: nothing feasible was found"))
        else:
            lines += [
                ("Cost", number(self.cost) + self._origin()),
                self.problem.describe_solution(self.solution),
            ]
        if self.gap is not None and self.gap < math.inf:
            lines.append(("Quality", self._quality(self.gap)))
        if self._search:
            feasible = sum(entry.reads * entry.feasible_share for entry in self.history)
            rounds = f"{len(self.history)} round{'s' * (len(self.history) != 1)}"
            reads = f"{feasible:.0f} of {self.num_reads} reads feasible, in {rounds}"
            lines.append(("Sampled cost", f"{number(self.sampled_cost)} ({reads})"))
        elif self.solution is not self.raw_solution:
            lines.append(("Before polish", number(self.raw_cost)))
        if self.raw_solution is None:
            lines.append(("Diagnosis", self.diagnosis))
        if self.multipliers:
            weights = ", ".join(f"{name} {weight:.4g}" for name, weight in self.multipliers.items())
            lines.append(("Weights", weights))
        if broken := [entry.broken_share for entry in self.history if entry.broken_share is not None]:
            strength = self.multipliers.chain_strength if self.multipliers is not None else None
            lines.append(("Chains", f"strength {number(strength)}; {np.mean(broken):.1%} broken"))
        compiling = self.timings["compiling"]
        once = f", and {compiling:.1f} s to compile once" * (compiling > 2)
        return [*lines, ("Time", f"{self.timings['total']:.2f} s{once}")]

    def _origin(self) -> str:
        if self.solution is self.raw_solution:
            return " (as sampled)" if self._search else ""
        if self._finisher != "polish":
            return f" (found by {self._finisher}, which auto ran afterwards)"
        return " (after repair and polish)" if self.raw_solution is None else " (after polish)"

    def _quality(self, gap: float) -> str:
        if gap == 0:
            return "optimal, proven"
        percent = math.ceil(1e4 * gap) / 100  # rounded up, so that the claim stays true
        return f"within {percent:g}% of optimal (lower bound {number(self.lower_bound)})"

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON."""
        solutions = [
            None if solution is None else self.problem.solution_data(solution)
            for solution in (self.solution, self.sampled_solution)
        ]
        return {
            "format_version": FORMAT_VERSION,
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
            "interrupted": self.interrupted,
            "failure": self.failure,
            "diagnosis": self.diagnosis,
            "weights": None if self.multipliers is None else dict(self.multipliers),
            "timings": self.timings,
            "history": [asdict(entry) for entry in self.history],
            "improvements": self.improvements,
        }

    def save(self, path: Any) -> None:
        """Write the solution in the format of the suffix, or for ``.json`` the whole result."""
        from qubo_place.formats.output import write_result

        write_result(self, path)

    def plot(self, ax: Any = None) -> Any:
        """Draw the solution, and return the matplotlib axes."""
        from qubo_place.plots import plot_solution

        return plot_solution(self, ax)

    def report(self, path: Any) -> None:
        """Write one HTML page that works offline."""
        from qubo_place.report import write_result

        write_result(self, path)

    def plot_progress(self, ax: Any = None) -> Any:
        """Plot the best cost against time, and return the matplotlib axes."""
        from qubo_place.plots.progress import plot_progress

        return plot_progress(self, ax)

    def plot_histogram(self, ax: Any = None) -> Any:
        """Plot the costs of all solutions, which the method ``exhaustive`` counts."""
        from qubo_place.plots.progress import plot_histogram

        return plot_histogram(self, ax)

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<14}{text}" for heading, text in self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.summary(), header=False)
