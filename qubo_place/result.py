"""What `solve` returns."""

import html
import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import dimod
import numpy as np

from penalties.diagnosis import diagnose
from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from penalties.search import Round
from qubo_place.problem import Problem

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
    sampled_solution
        The best feasible sample exactly as the sampler drew it, or None.
    multipliers, sampleset
        Those of the round that drew it, or else of the last round.
        ``model.to_bqm(multipliers)`` rebuilds that round's BQM.
    history
        A `Round` for each sampler call.
    timings
        Seconds by stage. Compilation is in none of them but its own.
    lower_bound
        A proven bound on the optimum, or None.
    """

    problem: Problem
    method: str
    sampler: str
    seed: int
    solution: Any
    sampled_solution: Any
    model: PenaltyModel
    multipliers: Multipliers | None
    sampleset: dimod.SampleSet | None
    history: list[Round]
    timings: dict[str, float] = field(default_factory=dict)
    lower_bound: float | None = None
    chosen_automatically: bool = False
    interrupted: bool = False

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
        if self.cost <= self.lower_bound:
            return 0.0
        return (self.cost - self.lower_bound) / abs(self.lower_bound) if self.lower_bound else math.inf

    @property
    def num_reads(self) -> int:
        """How many samples the sampler drew in all."""
        return sum(entry.reads for entry in self.history)

    @cached_property
    def random_cost(self) -> float | None:
        """The best cost among as many uniform guesses as the sampler drew, or None if none is feasible."""
        costs = self.problem.random_costs(self.num_reads, np.random.default_rng(self.seed))
        return float(costs.max() if self.problem.maximizing else costs.min()) if len(costs) else None

    @property
    def diagnosis(self) -> str:
        """Which families failed, and what to try."""
        return diagnose(self.history)

    def summary(self) -> list[tuple[str, str]]:
        """Return the headings and lines that the result prints as."""
        lines = [("Problem", self.problem.describe())]
        lines.append(
            (
                "Method",
                f"{self.method}{' (picked by auto)' * self.chosen_automatically}, sampler "
                f"{self.sampler}, seed {self.seed}",
            )
        )
        if self.interrupted:
            lines.append(("Interrupted", "this is the best that was found until then"))
        if self.solution is None:
            lines.append(("Cost", "none: nothing feasible was found"))
        else:
            origin = (
                "as sampled"
                if self.solution is self.sampled_solution
                else "after polish"
                if self.sampled_solution is not None
                else "after repair and polish"
            )
            lines += [
                ("Cost", f"{number(self.cost)} ({origin})"),
                self.problem.describe_solution(self.solution),
            ]
        if self.gap is not None:
            lines.append(("Quality", self._quality(self.gap)))
        feasible = sum(entry.reads * entry.feasible_share for entry in self.history)
        rounds = f"{len(self.history)} round{'s' * (len(self.history) != 1)}"
        lines.append(
            (
                "Sampled cost",
                f"{number(self.sampled_cost)} ({feasible:.0f} of {self.num_reads} reads feasible, "
                f"in {rounds})",
            )
        )
        if self.sampled_solution is None:
            lines.append(("Diagnosis", self.diagnosis))
        if self.multipliers:
            lines.append(
                ("Weights", ", ".join(f"{name} {weight:.4g}" for name, weight in self.multipliers.items()))
            )
        compiling = self.timings.get("compiling", 0)
        lines.append(
            (
                "Time",
                f"{self.timings['total']:.2f} s"
                + f", and {compiling:.1f} s to compile once" * (compiling > 2),
            )
        )
        return lines

    def _quality(self, gap: float) -> str:
        if gap == 0:
            return "optimal, proven by a lower bound"
        if gap == math.inf:
            return "unknown: the lower bound is 0"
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
            "cost": self.cost,
            "sampled_cost": self.sampled_cost,
            "lower_bound": self.lower_bound,
            "method": self.method,
            "sampler": self.sampler,
            "seed": self.seed,
            "solution": solutions[0],
            "sampled_solution": solutions[1],
            "interrupted": self.interrupted,
            "diagnosis": self.diagnosis,
            "weights": None if self.multipliers is None else dict(self.multipliers),
            "timings": self.timings,
            "history": [asdict(entry) for entry in self.history],
        }

    def save(self, path: Any) -> None:
        """Write the solution as a table, or the whole result if the name ends in ``.json``."""
        from qubo_place.formats.output import write_result

        write_result(self, path)

    def plot(self, ax: Any = None) -> Any:
        """Draw the solution, and return the matplotlib axes."""
        from qubo_place.plots import plot_solution

        return plot_solution(self, ax)

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<14}{text}" for heading, text in self.summary())

    def _repr_html_(self) -> str:
        left = 'style="text-align:left"'
        cells = "".join(
            f"<tr><th {left}>{heading}</th><td {left}>{html.escape(text)}</td></tr>"
            for heading, text in self.summary()
        )
        # These classes keep MathJax from reading dollar signs in names as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{cells}</table>'
