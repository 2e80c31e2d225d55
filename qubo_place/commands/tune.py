"""`tune`: the multiplier search, or a grid over the weights, looked at for its own sake."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic

import dimod

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.feedback import Proposals
from penalties.search.rounds import Round
from qubo_place.commands.result import Result, report_cards, report_sections
from qubo_place.commands.solve import solve
from qubo_place.commands.tuned_penalty import HEADINGS
from qubo_place.core.errors import InputError, as_input_errors
from qubo_place.core.files import PathLike
from qubo_place.core.incumbent import S
from qubo_place.core.problem import Problem
from qubo_place.core.registry import methods_of
from qubo_place.core.text import Summary, number
from qubo_place.display.report import write_page
from qubo_place.display.rounds import plot_rounds, round_rows, round_table
from qubo_place.display.tables import as_lines, as_text
from qubo_place.problems.model.posing import Found, Solvable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_GRID_POINTS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Generic[S]):
    """What `tune` returns: how feasibility and cost followed the multipliers. It prints as a table.

    ``result`` is the search's `Result`, which is not polished.
    """

    result: Result[S]
    grid: dict[str, list[float]] | None = None

    @property
    def history(self) -> list[Round]:
        return self.result.history

    @property
    def multipliers(self) -> Multipliers | None:
        """Those that drew the best feasible sample, or else the last ones."""
        return self.result.multipliers

    @property
    def model(self) -> PenaltyModel | None:
        return self.result.model

    @property
    def diagnosis(self) -> str:
        return self.result.diagnosis

    def rows(self) -> list[dict[str, Any]]:
        """Return one flat row for each round, ready for ``pandas.DataFrame``."""
        return round_rows(self.history)

    def cells(self) -> list[list[str]]:
        """Return a header and rows for people. A long search is thinned."""
        return round_table(self.history, MOST_GRID_POINTS if self.grid else 25)

    def conclusion(self) -> Summary:
        """Return the headings and lines that follow the table, the diagnosis last."""
        headings: tuple[str, ...] = (
            "Problem",
            "Method",
            "Interrupted",
            "Stopped",
            "Sampled cost",
            "Moves",
            "Reads",
            "Tuned first",
        )
        headings += (*HEADINGS, "Chains")
        kept = [
            line for line in self.result.summary() if line[0] in (*headings, *self.result.problem.reading)
        ]
        result = self.result
        guessing = f"{number(result.random_cost)} (the best feasible of {result.num_reads} uniform guesses)"
        return [*kept, ("Guessing", guessing), ("Diagnosis", self.diagnosis)]

    @property
    def _varied(self) -> list[str]:
        return [name for name, weights in (self.grid or {}).items() if len(weights) > 1]

    def plot(self) -> "Figure":
        """Plot feasible share and cost."""
        return plot_rounds(
            self.history, self.result.random_cost, self._varied, self.result.problem.maximizing
        )

    def report(self, path: PathLike) -> None:
        """Write one ``.html`` page that works offline."""
        sections = report_sections(self.result, self.conclusion(), self._varied)
        write_page(path, f"Tuning {self.result.problem.title}", report_cards(self.result), sections)

    def __repr__(self) -> str:
        return f"{as_text(self.cells())}\n\n{as_lines(self.conclusion())}"


def tune(
    problem: Solvable[Found],
    method: str = "auto",
    sampler: "str | dimod.Sampler | None" = None,
    *,
    grid: Mapping[str, Iterable[float]] | None = None,
    **options: Any,
) -> Tuning[Found]:
    """Search for multipliers, or try every combination of the weights in ``grid``.

    ``grid`` maps a family, or ``"chain_strength"``, to the weights to try. Families that it leaves out
    keep the weights in ``multipliers``, or else their defaults. Other arguments are those of `solve`,
    but nothing is polished and no proof ends the search.
    """
    if isinstance(problem, Problem) and method in methods_of(problem):
        raise InputError(f"The method {method!r} samples no QUBO, so it has no multipliers to tune.")
    if isinstance(problem, Problem):
        problem.best_formulation()  # refuses one that has none
    options |= {"polish": False, "stop_early": False}
    if grid is None:
        return Tuning(solve(problem, method, sampler, **options))
    with as_input_errors():
        axes = {name: [float(weight) for weight in weights] for name, weights in grid.items()}
    size = math.prod(map(len, axes.values()))
    if not axes or not 0 < size <= MOST_GRID_POINTS:
        raise InputError(
            f"A grid needs between 1 and {MOST_GRID_POINTS:,} combinations of weights, got "
            f"{size if axes else 0:,}."
        )
    if options.pop("search", None) not in (None, True) or options.pop("rounds", None) is not None:
        raise InputError(
            "A grid takes the place of the search and sets the number of rounds. Leave those two out."
        )

    return Tuning(solve(problem, method, sampler, search=_Grid(axes), rounds=size, **options), axes)


@dataclass(frozen=True)
class _Grid:
    """A strategy that needs no feedback, so that workers can take its points side by side."""

    axes: dict[str, list[float]]

    @property
    def families(self) -> set[str]:
        return self.axes.keys() - {"chain_strength"}

    @as_input_errors()
    def points(self, model: PenaltyModel, start: Multipliers) -> list[Multipliers]:
        points = []
        for values in itertools.product(*self.axes.values()):
            weights = dict(zip(self.axes, values, strict=True))
            strength = weights.pop("chain_strength", start.chain_strength)
            weights = start.weights | model.check_multipliers(weights).weights
            points.append(replace(start, weights=weights, beta_range=None, chain_strength=strength))
        return points

    def __call__(self, model: PenaltyModel, start: Multipliers) -> Proposals:
        for point in self.points(model, start):  # noqa: UP028 (a list cannot take the feedback)
            yield point
