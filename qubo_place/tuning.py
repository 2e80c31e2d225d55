"""`tune`: the multiplier search, or a grid over the weights, looked at for its own sake."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from penalties.search import Round
from penalties.strategies import Proposals
from qubo_place.errors import InputError
from qubo_place.result import Result, number
from qubo_place.solving import solve
from qubo_place.tables import as_text

MOST_GRID_POINTS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """How feasibility and cost followed the multipliers. Nothing here is polished."""

    result: Result
    grid: dict[str, list[float]] | None = None

    @property
    def history(self) -> list[Round]:
        return self.result.history

    @property
    def multipliers(self) -> Multipliers | None:
        """Those that drew the best feasible sample, or else the last ones."""
        return self.result.multipliers

    @property
    def model(self) -> PenaltyModel:
        return self.result.model

    @property
    def diagnosis(self) -> str:
        return self.result.diagnosis

    def rows(self) -> list[dict[str, Any]]:
        """Return one flat row for each round, ready for ``pandas.DataFrame``."""
        return [
            {"round": entry.number}
            | {f"weight {name}": weight for name, weight in entry.weights.items()}
            | (
                {}
                if entry.broken_share is None
                else {"weight chain_strength": entry.chain_strength, "failed chains": entry.broken_share}
            )
            | {f"failed {name}": share for name, share in entry.failed.items()}
            | {"feasible": entry.feasible_share, "cost": entry.cost, "best cost": entry.best_cost}
            for entry in self.history
        ]

    def cells(self, most: int = 25) -> list[list[str]]:
        """Return a header and rows for people.

        A long search is thinned to about ``most``, and its best round.
        """
        rows = self.rows()
        best = next(
            (row for row in rows if row["cost"] is not None and row["cost"] == rows[-1]["best cost"]), None
        )
        stride = 1 if self.grid else -(-len(rows) // most)
        shown = [row for at, row in enumerate(rows) if at % stride == 0 or row is best or row is rows[-1]]
        return [
            list(rows[0] if rows else ["round"]),
            *([_cell(*pair) for pair in row.items()] for row in shown),
        ]

    def conclusion(self) -> list[tuple[str, str]]:
        """Return the headings and lines that follow the table, the diagnosis last."""
        headings = ("Problem", "Method", "Interrupted", "Stopped", "Sampled cost", "Weights", "Chains")
        kept = [
            line for line in self.result.summary() if line[0] in (*headings, *self.result.problem.reading)
        ]
        result = self.result
        guessing = f"{number(result.random_cost)} (the best feasible of {result.num_reads} uniform guesses)"
        return [*kept, ("Guessing", guessing), ("Diagnosis", self.diagnosis)]

    def plot(self) -> Any:
        """Plot feasible share and cost, and return the matplotlib figure."""
        from qubo_place.plots.tuning import plot_tuning

        return plot_tuning(self)

    def report(self, path: Any) -> None:
        """Write one HTML page that works offline."""
        from qubo_place.report import write_tuning

        write_tuning(self, path)

    def __repr__(self) -> str:
        return "\n".join(
            [as_text(self.cells()), "", *(f"{heading:<14}{text}" for heading, text in self.conclusion())]
        )


def _cell(name: str, value: Any) -> str:
    if value is None:
        return "-"
    if name.startswith(("failed", "feasible")):
        return f"{value:.0%}"
    return f"{value:.3g}" if name.startswith("weight") else number(value)


def tune(
    problem: Any,
    method: str = "auto",
    sampler: Any = "metropolis",
    *,
    grid: Mapping[str, Iterable[float]] | None = None,
    **options: Any,
) -> Tuning:
    """Search for multipliers, or try every combination of the weights in ``grid``.

    Families that a grid leaves out keep the weights in ``multipliers``, or else their defaults.
    Other arguments are those of `solve`.
    """
    if method in getattr(problem, "methods", ()):
        raise InputError(f"The method {method!r} samples no QUBO, so it has no multipliers to tune.")
    options |= {"polish": False, "stop_early": False}
    if grid is None:
        return Tuning(solve(problem, method, sampler, **options))
    axes = {name: [float(weight) for weight in weights] for name, weights in grid.items()}
    size = math.prod(map(len, axes.values()))
    if not axes or not 0 < size <= MOST_GRID_POINTS:
        raise InputError(
            f"A grid needs between 1 and {MOST_GRID_POINTS:,} combinations of weights, got "
            f"{size if axes else 0:,}."
        )
    if options.pop("search", True) is not True or options.pop("rounds", None) is not None:
        raise InputError(
            "A grid takes the place of the search and sets the number of rounds. Leave those two out."
        )

    return Tuning(solve(problem, method, sampler, search=_Grid(axes), rounds=size, **options), axes)


@dataclass(frozen=True)
class _Grid:
    """A strategy that needs no feedback, so that workers can take its points side by side."""

    axes: dict[str, list[float]]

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
