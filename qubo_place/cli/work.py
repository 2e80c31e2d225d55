"""What commands share while they work and report: progress, Ctrl-C, printing and exit statuses."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import click

from qubo_place.formats.output import check_output
from qubo_place.tables import printable

SUCCESS, NOTHING_FEASIBLE, BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 0, 1, 2, 130, 141


class Output(NamedTuple):
    """The files that were asked for under one option, and what writes a result to one of them."""

    paths: Sequence[Path]
    suffixes: tuple[str, ...]
    write: Callable[[Any, Path], Any]


def output_option(*names: str, **settings: Any) -> Any:
    """Return an option that names a file to write, and may be repeated."""
    return click.option(*names, type=click.Path(path_type=Path), multiple=True, **settings)


report_option = output_option("--report", help="Write one .html page that works offline.")


def report_output(paths: Sequence[Path]) -> Output:
    return Output(paths, (".html",), lambda result, path: result.report(path))


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def check_outputs(outputs: Iterable[Output], inputs: list[Path]) -> None:
    taken = list(inputs)
    for paths, suffixes, _ in outputs:
        for path in paths:
            check_output(path, suffixes, taken)
            taken.append(path)


@contextmanager
def writing(result: Any, outputs: Iterable[Output], replace: bool = True) -> Iterator[None]:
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

    from qubo_place.result import number
    from samplers.compiler import announcing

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


def found_nothing_yet(result: Any) -> bool:
    return bool(result.interrupted and result.solution is None)


def exit_status(result: Any) -> int:
    return INTERRUPTED if result.interrupted else NOTHING_FEASIBLE if result.solution is None else SUCCESS


def show(lines: Iterable[tuple[str, str]]) -> None:
    for heading, text in lines:
        click.echo(f"{click.style(heading.ljust(14), bold=True)}{printable(text)}")


def show_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data, allow_nan=False))
