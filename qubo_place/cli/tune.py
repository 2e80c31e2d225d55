"""``qubo-place tune``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.options import OUTPUT, input_files, problem_options, read_problem, solving_arguments
from qubo_place.formats.output import PLOT_SUFFIXES, write_figure, write_table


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


@click.command()
@problem_options
@click.option(
    "--grid",
    multiple=True,
    metavar="FAMILY=WEIGHTS",
    help="Try these weights, as 1,2,5 or LOW:HIGH:COUNT, instead of searching. Repeat for more families.",
)
@click.option("--save", type=OUTPUT, help="Write the best multipliers as .json, for --multipliers.")
@click.option("--out", type=OUTPUT, help="Write every round as .csv or .tsv.")
@click.option("--plot", type=OUTPUT, help="Plot feasible share and cost as .png, .svg or .pdf.")
def tune(
    as_json: bool,
    grid: tuple[str, ...],
    save: Path | None,
    out: Path | None,
    plot: Path | None,
    **options: Any,
) -> int:
    """Show how feasibility and cost follow the multipliers, and which constraints fail."""
    from rich.console import Console

    from qubo_place.plots.tuning import plot_tuning
    from qubo_place.tuning import Tuning

    work.check_outputs(
        [(save, (".json",)), (out, (".csv", ".tsv")), (plot, PLOT_SUFFIXES)], input_files(options)
    )
    axes = dict(map(_axis, grid)) or None
    try:
        with work.progress() as on_round:
            tuning = qp.tune(
                read_problem(options), grid=axes, on_round=on_round, **solving_arguments(options)
            )
    except qp.Interrupted as interrupt:
        tuning = Tuning(interrupt.result, axes)
    try:
        if save and tuning.multipliers is not None:
            qp.save_multipliers(tuning.multipliers, save)
        if out and (rows := tuning.rows()):
            write_table(out, [list(rows[0]), *(list(row.values()) for row in rows)])
        if plot and tuning.history:
            write_figure(plot, plot_tuning(tuning, work.blank_figure()))
    finally:  # a file that cannot be written must not take the findings with it
        if as_json:
            work.show_json(tuning.result.to_dict() | {"random_cost": tuning.result.random_cost})
        else:
            console = Console()
            console.width = console.width if console.is_terminal else 1000
            console.print(tuning.table(), "")
            work.show(tuning.conclusion())
    return work.exit_status(tuning.result)
