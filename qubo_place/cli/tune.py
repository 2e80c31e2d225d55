"""``qubo-place tune``."""

from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.flags import ProblemCommand
from qubo_place.cli.options import (
    input_files,
    output_option,
    read_problem,
    report_option,
    solving_keywords,
    solving_options,
)
from qubo_place.display.tables import as_text
from qubo_place.formats.output import write_records
from qubo_place.methods import QuboOptions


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


@click.command(cls=ProblemCommand, method_fields=QuboOptions.flags)
@solving_options
@click.option(
    "--grid",
    multiple=True,
    metavar="FAMILY=WEIGHTS",
    help="Try these weights, as 1,2,5 or LOW:HIGH:COUNT, instead of searching. Repeat for more families.",
)
@output_option("--save", help="Write the best multipliers as .json, for --multipliers.")
@output_option("--out", help="Write every round as .csv or .tsv.")
@output_option("--plot", help="Plot feasible share and cost as .png, .svg or .pdf.")
@report_option
def tune(**values: Any) -> int:
    """Show how feasibility and cost follow the multipliers, and which constraints fail."""
    outputs = [
        work.Output(
            values["save"], (".json",), lambda tuning, path: qp.save_multipliers(tuning.multipliers, path)
        ),
        work.Output(values["out"], (".csv", ".tsv"), lambda tuning, path: write_records(path, tuning.rows())),
        work.plot_output(values["plot"]),
        work.report_output(values["report"]),
    ]
    work.check_outputs(outputs, input_files(values))
    axes, problem = dict(map(_axis, values["grid"])) or None, read_problem(values)
    try:
        with work.progress() as show:
            tuning = qp.tune(problem, grid=axes, on_progress=show, **solving_keywords(values, problem))
    except qp.Interrupted as interrupt:
        tuning = qp.Tuning(interrupt.result, axes)
    result = tuning.result
    with work.writing(tuning, outputs if tuning.history else [], replace=not work.found_nothing_yet(result)):
        if not values["as_json"]:
            click.echo(as_text(tuning.cells()) + "\n")
        work.show(
            tuning.conclusion(),
            values["as_json"],
            lambda: result.to_dict() | {"random_cost": result.random_cost},
        )
    return work.exit_status(result)
