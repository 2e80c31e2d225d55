"""What commands share while they work and report: progress, Ctrl-C, printing and exit statuses."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from qubo_place.formats.output import check_output

SUCCESS, NOTHING_FEASIBLE, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def printable(text: str) -> str:
    """Put text on one line, without the control characters by which a name could command a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def check_outputs(outputs: Iterable[tuple[Path | None, tuple[str, ...]]], inputs: list[Path]) -> None:
    taken = list(inputs)
    for path, suffixes in outputs:
        if path is not None:
            check_output(path, suffixes, taken)
            taken.append(path)


@contextmanager
def progress() -> Iterator[Callable[[Any, float], None] | None]:
    """Yield a callback for the search's rounds, which draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    from qubo_place.result import number

    with Progress(
        BarColumn(), TimeElapsedColumn(), "{task.description}", console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("starting; a first run compiles its kernels", total=None)
        yield lambda entry, done: bar.update(
            task,
            total=1,
            completed=done,
            description=f"round {entry.number}, best sample {number(entry.best_cost)}",
        )


def exit_status(result: Any) -> int:
    return INTERRUPTED if result.interrupted else NOTHING_FEASIBLE if result.solution is None else SUCCESS


def show(lines: Iterable[tuple[str, str]]) -> None:
    for heading, text in lines:
        click.echo(f"{click.style(heading.ljust(14), bold=True)}{printable(text)}")


def show_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data, allow_nan=False))


def blank_figure() -> Any:
    """Return a figure that needs no display."""
    from matplotlib.figure import Figure

    return Figure()
