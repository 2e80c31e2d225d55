"""One self-contained HTML page for a result, a tuning or a comparison."""

import base64
import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2

from qubo_place.comparing.entries import machine, machine_line
from qubo_place.formats.output import check_output, write_whole
from qubo_place.plots import blank_figure, new_figure, plot_solution
from qubo_place.plots.comparison import plot_comparison
from qubo_place.plots.progress import plot_histogram, plot_progress
from qubo_place.plots.tuning import plot_tuning
from qubo_place.result import Result, number
from qubo_place.tuning import Tuning

if TYPE_CHECKING:
    from qubo_place.comparing.comparison import Comparison

_MOST_ROWS = 500


class Picture(NamedTuple):
    source: str
    caption: str


class Table(NamedTuple):
    caption: str
    rows: Sequence[Sequence[str]]
    folded: bool = False


@dataclass
class Section:
    title: str
    text: str = ""
    facts: Sequence[tuple[str, str]] = ()
    warnings: Sequence[str] = ()
    tables: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    animation: dict[str, Any] | None = None


def _picture(caption: str, draw: Callable[[Any], Any]) -> Picture:
    """Draw on a fresh figure. As a bitmap, its size does not grow with the number of points."""
    figure, image = blank_figure(), io.BytesIO()
    draw(figure)
    figure.savefig(image, format="png", dpi=150)
    return Picture("data:image/png;base64," + base64.b64encode(image.getvalue()).decode(), caption)


def _write(
    path: str | os.PathLike[str], title: str, cards: list[tuple[str, str]], sections: Iterator[Section]
) -> None:
    check_output(Path(path), (".html",))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    own = {
        name: files(__name__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "player.js")
    }
    page = environment.from_string(own["page.html"]).render(
        title=title,
        cards=cards,
        sections=list(sections),
        day=date.today(),
        style=own["page.css"],
        player=own["player.js"],
    )
    write_whole(path, page.encode(errors="replace"))


def _cards(result: Result, polished: bool) -> list[tuple[str, str]]:
    cards = [("Cost", number(result.cost))] * polished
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


def _answer(result: Result, facts: Sequence[tuple[str, str]]) -> Section:
    section = Section("The answer", facts=facts)
    if result.solution is not None:
        if result.problem.can_draw():
            section.pictures.append(
                _picture("The solution.", lambda figure: plot_solution(result, figure=figure))
            )
        header, *rows = result.problem.solution_table(result.solution)
        shown = [
            [number(cell) if isinstance(cell, float) else str(cell) for cell in row]
            for row in rows[:_MOST_ROWS]
        ]
        cut = f": the first {_MOST_ROWS} of {len(rows):,} rows" * (len(rows) > _MOST_ROWS)
        section.tables.append(Table(f"The solution in full{cut}", [header, *shown], folded=True))
    return section


def _course(tuning: Tuning) -> Iterator[Section]:
    result = tuning.result
    if "frames" in result.details:
        yield Section("The ring", animation=result.details["frames"].to_dict())
    if result.history:
        picture = _picture(
            "What the sampler drew in each round, before any polish.",
            lambda figure: plot_tuning(tuning, figure),
        )
        rounds = Table("Round by round", tuning.cells(_MOST_ROWS), folded=True)
        yield Section("The multiplier search", result.diagnosis, pictures=[picture], tables=[rounds])
    time = Section("Cost against time")
    if result.solution is not None:
        time.pictures.append(
            _picture("Each new best solution.", lambda figure: plot_progress(result, figure=figure))
        )
    if "histogram" in result.details:
        time.pictures.append(
            _picture("The costs of all solutions.", lambda figure: plot_histogram(result, figure=figure))
        )
    stages = {stage.capitalize(): f"{seconds:.3f}" for stage, seconds in result.timings.items()}
    time.tables.append(
        Table("Seconds. Compilation is not part of the total.", [list(stages), list(stages.values())])
    )
    yield time
    yield Section("Made with", facts=[("Machine", machine_line(machine()))])


def write_result(result: Result, path: str | os.PathLike[str]) -> None:
    sections = iter([_answer(result, result.summary()), *_course(Tuning(result))])
    _write(path, f"{result.problem.title} by {result.method}", _cards(result, True), sections)


def write_tuning(tuning: Tuning, path: str | os.PathLike[str]) -> None:
    sections = iter([_answer(tuning.result, tuning.conclusion()), *_course(tuning)])
    _write(path, f"Tuning {tuning.result.problem.title}", _cards(tuning.result, False), sections)


def _compared(comparison: "Comparison", name: str) -> Section:
    problem = comparison.problems[name]
    section = Section(name, comparison.heading(name), warnings=comparison.failures(name))
    section.tables += [Table(caption, rows) for caption, rows in comparison.tables(name).items()]
    caption = "Each mark, and each line, is one seed. A run that drew nothing feasible has no filled mark."
    section.pictures.append(_picture(caption, lambda figure: plot_comparison(comparison, name, figure)))
    solved = [record for record in comparison.runs if record["problem"] == name and record["solution"]]
    if solved and problem.can_draw():
        best = min(solved, key=lambda record: problem.sign * record["cost"])
        section.pictures.append(
            _picture(
                f"The best solution after polish, {number(best['cost'])}, by {best['entry']} on "
                f"seed {best['seed']}.",
                lambda figure: problem.draw(
                    problem.restore(best["solution"]), new_figure(figure, 7, 6).subplots()
                ),
            )
        )
    return section


def write_comparison(comparison: "Comparison", path: str | os.PathLike[str]) -> None:
    entries = {record["entry"] for record in comparison.runs}
    counts = {
        "Problems": comparison.problems,
        "Entries": entries,
        "Seeds": comparison.settings["seeds"],
        "Runs": comparison.runs,
    }
    sections = [_compared(comparison, name) for name in comparison.problems]
    method = "Time to solution is one run's time, times the runs needed for 99% success. "
    method += "Costs are recomputed from the samples."
    sections.append(Section("Method", method, facts=comparison.summary()))
    _write(
        path,
        "Sampler comparison",
        [(name, str(len(items))) for name, items in counts.items()],
        iter(sections),
    )
