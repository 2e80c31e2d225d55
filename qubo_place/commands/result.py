"""What `solve` returns, and its files, pictures and report."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qubo_place.commands.outcome import Outcome
from qubo_place.commands.tuned_penalty import penalty_table
from qubo_place.core.errors import InputError
from qubo_place.core.files import PathLike, check_output, write_whole
from qubo_place.core.incumbent import S
from qubo_place.core.text import Summary, number
from qubo_place.display.figures import new_figure
from qubo_place.display.machine import machine, machine_line
from qubo_place.display.progress import plot_histogram, plot_progress
from qubo_place.display.report import MOST_ROWS, CaptionedTable, Section, picture, write_page
from qubo_place.display.rounds import plot_rounds, round_table
from qubo_place.formats.output import TABLE_SUFFIXES, write_json, write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PENALTY = (
    "Each row g costs its weight times a square, plus its price times g. Saved multipliers hold all of "
    "this, and any bits that were left out. The families' weights alone rebuild the QUBO only if no more is "
    "listed above."
)


class Result(Outcome[S]):
    """An answer, and an account of what produced it. It prints as a summary.

    Attributes
    ----------
    solution, cost
        The answer, after any repair and polish. None if nothing feasible was found: see ``diagnosis``.
    found_by
        The method that found it, or ``"polish"``.
    solutions
        Distinct feasible solutions, best first.
    closest, violated, soft_costs
        Without a solution, the least violating one, and by how much it misses each hard row. With one,
        by how much it misses each soft row, and what that costs.
    infeasible, conflict
        Whether it is proven that there is no solution, and some rows that cannot hold together.
    raw_solution, raw_cost
        What the first method itself found.
    sampled_solution, sampled_cost
        The same, if that was a QUBO method. Judge a sampler or a formulation by these.
    multipliers, qubo_size, exchanges
        The whole tuned penalty, its QUBO's size and precision, and whether exchange moves were used.
    lower_bound, gap
        A proven bound on the optimum, or None. A gap of 0 proves the answer optimal.
    timings
        Seconds by stage. Compilation is in none of them but its own.
    improvements
        The seconds and the cost of each solution that was the best so far.
    details
        What else the method has to show: ``histogram``, ``free_sites`` or ``frames``.
    """

    def _solution_to(self, purpose: str) -> S:
        if self.solution is None:
            raise InputError(f"There is no solution to {purpose}. {self.diagnosis}")
        return self.solution

    def save(self, path: PathLike) -> None:
        """Write the solution as ``.csv``, ``.tsv`` or in the problem's own format, or all as ``.json``."""
        suffix, presenter = Path(path).suffix.lower(), self.problem.presenter
        check_output(path, (*TABLE_SUFFIXES, *presenter.writers()))
        if suffix == ".json":
            write_json(path, self.to_dict())
        elif suffix in TABLE_SUFFIXES:
            write_table(path, presenter.table(self._solution_to("write")))
        else:
            write_whole(path, presenter.writers()[suffix](self._solution_to("write")).encode())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the solution."""
        solution, presenter = self._solution_to("draw"), self.problem.presenter
        if reason := presenter.why_no_picture():
            raise InputError(reason)
        ax = ax or new_figure(7, 6).subplots()
        presenter.draw(solution, ax)
        raw = f" (best raw sample: {number(self.sampled_cost)})" if self.sampler else f" by {self.method}"
        ax.set_title(f"Cost {number(self.cost)}{raw}")
        return ax

    def plot_progress(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the best cost against time."""
        self._solution_to("plot")
        raw, sign = self.raw_cost, self.problem.sign
        own = [point for point in self.improvements if raw is not None and sign * (point[1] - raw) >= 0]
        stages = {
            "raw sample" if self.sampler else self.method: own,
            "afterwards": self.improvements[len(own) :],
        }
        return plot_progress(ax, stages, self.timings["total"], self.lower_bound)

    def plot_histogram(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the costs of all solutions, which the method ``exhaustive`` counts."""
        if "histogram" not in self.details:
            raise InputError("Only the method 'exhaustive' counts the costs of all solutions.")
        counts, edges = self.details["histogram"]
        return plot_histogram(ax, counts, edges, self._solution_to("plot").cost)

    def report(self, path: PathLike) -> None:
        """Write one ``.html`` page that works offline."""
        cards = [("Cost", number(self.cost)), *report_cards(self)]
        write_page(
            path, f"{self.problem.title} by {self.method}", cards, report_sections(self, self.summary())
        )


def report_cards(result: Result[S]) -> Summary:
    cards = []
    if result.sampler:
        cards += [
            ("Best raw sample", number(result.sampled_cost)),
            ("Random guessing", number(result.random_cost)),
        ]
    elif result.raw_cost != result.cost:
        cards.append(("Before polish", number(result.raw_cost)))
    if result.lower_bound is not None:
        cards.append(("Proven bound", number(result.lower_bound)))
    return [*cards, ("Seconds", f"{result.timings['total']:.2f}")]


def report_sections(result: Result[S], facts: Summary, varied: Sequence[str] = ()) -> Iterator[Section]:
    answer, time = Section("The answer", facts=facts), Section("Cost against time")
    if result.solution is not None:
        if not result.problem.presenter.why_no_picture():
            answer.pictures.append(picture("The solution.", result.plot))
        header, *rows = result.problem.presenter.table(result.solution)
        shown = [
            [number(cell) if isinstance(cell, float) else str(cell) for cell in row]
            for row in (header, *rows[:MOST_ROWS])
        ]
        cut = f": the first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
        answer.tables.append(CaptionedTable(f"The solution in full{cut}", shown, folded=True))
        time.pictures.append(picture("Each new best solution.", result.plot_progress))
    yield answer
    if "frames" in result.details:
        yield Section("The ring", animation=result.details["frames"].to_dict())
    if result.history:
        draw = partial(plot_rounds, result.history, result.random_cost, varied, result.problem.maximizing)
        drawn = picture("What the sampler drew in each round, before any polish.", draw)
        rounds = CaptionedTable("Round by round", round_table(result.history, MOST_ROWS), folded=True)
        yield Section("The multiplier search", result.diagnosis, pictures=[drawn], tables=[rounds])
    if result.model is not None and result.multipliers and (count := len(result.model.squares)):
        cut = f": the first {MOST_ROWS} of {count:,}" if count > MOST_ROWS else ""
        table = CaptionedTable(
            f"Row by row{cut}", penalty_table(result.model, result.multipliers, MOST_ROWS), folded=True
        )
        yield Section("The tuned penalty", _PENALTY, tables=[table])
    if "histogram" in result.details:
        time.pictures.append(picture("The costs of all solutions.", result.plot_histogram))
    stages = {stage.capitalize(): f"{seconds:.3f}" for stage, seconds in result.timings.items()}
    time.tables.append(
        CaptionedTable(
            "Seconds. Compilation is not part of the total.", [list(stages), list(stages.values())]
        )
    )
    yield time
    yield Section("Made with", facts=[("Machine", machine_line(machine()))])
