"""What commands share while they work and report: progress, Ctrl-C, printing and exit statuses."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import click

import qubo_place as qp
from qubo_place.core.files import check_output
from qubo_place.core.text import Summary, number, printable
from qubo_place.display.figures import PLOT_SUFFIXES, write_figure

SUCCESS, NOTHING_FEASIBLE, BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 0, 1, 2, 130, 141


class Output(NamedTuple):
    """The files that were asked for under one option, and what writes a result to one of them."""

    paths: Sequence[Path]
    suffixes: tuple[str, ...]
    write: Callable[[Any, Path], object]


def report_output(paths: Sequence[Path]) -> Output:
    return Output(paths, (".html",), lambda result, path: result.report(path))


def plot_output(
    paths: Sequence[Path], draw: Callable[[Any], object] = lambda result: result.plot()
) -> Output:
    return Output(paths, PLOT_SUFFIXES, lambda result, path: write_figure(path, lambda: draw(result)))


def save_output(paths: Sequence[Path], *suffixes: str) -> Output:
    return Output(paths, suffixes, lambda result, path: result.save(path))


def check_outputs(outputs: Iterable[Output], inputs: list[Path]) -> None:
    taken = list(inputs)
    for paths, suffixes, _ in outputs:
        for path in paths:
            check_output(path, suffixes, taken)
            taken.append(path)


@contextmanager
def writing(result: object, outputs: Iterable[Output], replace: bool = True) -> Iterator[None]:
    """Write every file that can be written, let the caller print, and only then raise what went wrong.

    Work that was interrupted before it found anything must not ``replace`` files that exist.
    """
    errors: list[BaseException] = []
    for path, write in ((path, write) for paths, _, write in outputs for path in paths):
        try:
            if replace or not path.exists():
                write(result, path)
        except (Exception, KeyboardInterrupt) as error:
            errors.append(error)
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush complains
        errors.append(click.exceptions.Exit(CLOSED_PIPE))
    if errors:
        raise errors[0]


@contextmanager
def progress() -> Iterator[Callable[[float | None, float | None], None] | None]:
    """Yield a callback for the best cost and the share done, which draws a bar on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    from samplers.support.compiler import announcing

    bar = Progress(
        BarColumn(), TimeElapsedColumn(), "{task.description}", console=Console(stderr=True), transient=True
    )
    task = bar.add_task("starting", total=None)

    def show(cost: float | None, done: float | None) -> None:
        bar.update(task, description="working" if cost is None else f"best cost {number(cost)}")
        if done is not None:
            bar.update(task, total=1.001, completed=done)

    bar.start()
    try:
        with announcing(lambda: bar.update(task, description="compiling kernels, which happens once")):
            yield show
    finally:
        with suppress(OSError):  # after SIGHUP the terminal is gone, and the result must still be written
            bar.stop()


def found_nothing_yet(result: "qp.Result") -> bool:
    return bool(result.interrupted and result.solution is None)


def exit_status(result: "qp.Result") -> int:
    return INTERRUPTED if result.interrupted else NOTHING_FEASIBLE if result.solution is None else SUCCESS


def show(summary: Summary, as_json: bool = False, data: Callable[[], object] = dict) -> None:
    """Print the summary, or else the data as one line of JSON."""
    if as_json:
        click.echo(json.dumps(data(), allow_nan=False))
        return
    for heading, text in summary:
        click.echo(f"{click.style(heading.ljust(14), bold=True)}{printable(text)}")
