"""``qubo-place tune``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.options import (
    SOLVING,
    input_files,
    problem_options,
    read_problem,
    solving_arguments,
)
from qubo_place.formats.output import PLOT_SUFFIXES, write_figure, write_records
from qubo_place.plots import blank_figure
from qubo_place.tables import as_text


def _axis(spec: str) -> tuple[str, list[float]]:
    import numpy as np

    name, _, values = spec.rpartition("=")
    try:
        if ":" not in values:
            return name, [float(value) for value in values.split(",")]
        low, high, count = values.split(":")
        if 0 < float(low) <= float(high) < np.inf and int(count) <= 10_000:
            return name, np.geomspace(float(low), float(high), int(count)).tolist()
    except ValueError:
        pass
    raise qp.InputError(
        f"--grid takes FAMILY=1,2,5 or FAMILY=LOW:HIGH:COUNT with 0 < LOW <= HIGH, got {spec!r}."
    )


def _plot(tuning: Any, path: Path) -> None:
    from qubo_place.plots.tuning import plot_tuning

    write_figure(path, plot_tuning(tuning, blank_figure()))


@click.command()
@problem_options(SOLVING)
@click.option(
    "--grid",
    multiple=True,
    metavar="FAMILY=WEIGHTS",
    help="Try these weights, as 1,2,5 or LOW:HIGH:COUNT, instead of searching. Repeat for more families.",
)
@work.output_option("--save", help="Write the best multipliers as .json, for --multipliers.")
@work.output_option("--out", help="Write every round as .csv or .tsv.")
@work.output_option("--plot", help="Plot feasible share and cost as .png, .svg or .pdf.")
@work.report_option
def tune(
    grid: tuple[str, ...],
    save: tuple[Path, ...],
    out: tuple[Path, ...],
    plot: tuple[Path, ...],
    **options: Any,
) -> int:
    """Show how feasibility and cost follow the multipliers, and which constraints fail."""
    from qubo_place.tuning import Tuning

    outputs = [
        work.Output(save, (".json",), lambda tuning, path: qp.save_multipliers(tuning.multipliers, path)),
        work.Output(out, (".csv", ".tsv"), lambda tuning, path: write_records(path, tuning.rows())),
        work.Output(plot, PLOT_SUFFIXES, _plot),
        work.report_output(options["report"]),
    ]
    work.check_outputs(outputs, input_files(options))
    axes, problem = dict(map(_axis, grid)) or None, read_problem(options)
    try:
        with work.progress() as show:
            tuning = qp.tune(problem, grid=axes, on_progress=show, **solving_arguments(options, problem))
    except qp.Interrupted as interrupt:
        tuning = Tuning(interrupt.result, axes)
    with work.writing(
        tuning, outputs if tuning.history else [], replace=not work.found_nothing_yet(tuning.result)
    ):
        if options["as_json"]:
            work.show_json(tuning.result.to_dict() | {"random_cost": tuning.result.random_cost})
        else:
            click.echo(as_text(tuning.cells()) + "\n")
            work.show(tuning.conclusion())
    return work.exit_status(tuning.result)
