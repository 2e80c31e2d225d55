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
            | {f"failed {name}": share for name, share in entry.failed.items()}
            | {"feasible": entry.feasible_share, "cost": entry.cost, "best cost": entry.best_cost}
            for entry in self.history
        ]

    def table(self, most: int = 25) -> Any:
        """Return a rich table. A long search is thinned to about ``most`` rows and its best round."""
        from rich import box
        from rich.table import Column, Table
        from rich.text import Text

        rows = self.rows()
        best = next(
            (row for row in rows if row["cost"] is not None and row["cost"] == rows[-1]["best cost"]), None
        )
        stride = 1 if self.grid else -(-len(rows) // most)
        table = Table(
            *(
                Column(Text(name.replace(" ", "\n", 1)), justify="right", overflow="fold")
                for name in (rows[0] if rows else ())
            ),
            box=box.SIMPLE_HEAD,
            padding=0,
            show_edge=False,
        )
        for at, row in enumerate(rows):
            if at % stride == 0 or row is best or row is rows[-1]:
                table.add_row(
                    *(_cell(name, value) for name, value in row.items()),
                    style="bold" if row is best else None,
                )
        return table

    def conclusion(self) -> list[tuple[str, str]]:
        """Return the headings and lines that follow the table, the diagnosis last."""
        kept = [
            line
            for line in self.result.summary()
            if line[0] in ("Problem", "Method", "Interrupted", "Sampled cost", "Weights")
        ]
        result = self.result
        guessing = f"{number(result.random_cost)} (the best feasible of {result.num_reads} uniform guesses)"
        return [*kept, ("Guessing", guessing), ("Diagnosis", self.diagnosis)]

    def plot(self) -> Any:
        """Plot feasible share and cost, and return the matplotlib figure."""
        from qubo_place.plots.tuning import plot_tuning

        return plot_tuning(self)

    def __repr__(self) -> str:
        from rich.console import Console

        console = Console(width=200, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            console.print(self.table())
        return "\n".join([captured.get(), *(f"{heading:<14}{text}" for heading, text in self.conclusion())])


def _cell(name: str, value: Any) -> str:
    if name.startswith(("failed", "feasible")):
        return f"{value:.0%}"
    return f"{value:.3g}" if name.startswith("weight") else "-" if value is None else number(value)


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
    if grid is None:
        return Tuning(solve(problem, method, sampler, polish=False, **options))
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

    def walk(model: PenaltyModel, start: Multipliers) -> Proposals:
        points = [
            model.check_multipliers(dict(zip(axes, weights, strict=True)))
            for weights in itertools.product(*axes.values())
        ]
        for point in points:
            yield replace(start, weights=start.weights | point.weights, beta_range=None)

    return Tuning(solve(problem, method, sampler, polish=False, search=walk, rounds=size, **options), axes)
