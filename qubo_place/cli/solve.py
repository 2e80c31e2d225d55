"""``qubo-place solve``."""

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
from qubo_place.formats.output import PLOT_SUFFIXES, TABLE_SUFFIXES, write_figure
from qubo_place.plots import blank_figure, plot_solution
from qubo_place.plots.progress import plot_histogram, plot_progress

result_options = work.stacked(
    click.option(
        "--polish/--no-polish", default=True, help="Repair and improve what was found.  [default: polish]"
    ),
    work.output_option(
        "--out",
        help="Write the solution (.csv, .tsv, .geojson, .tour, .sln) or the result (.json).",
    ),
    work.output_option("--plot", help="Draw the solution as .png, .svg or .pdf."),
    work.report_option,
)


@click.command()
@problem_options(SOLVING)
@click.option("--target", type=float, metavar="COST", help="Stop once this cost is reached.")
@result_options
@work.output_option("--plot-progress", "progress", help="Plot cost against time.")
@work.output_option("--histogram", help="Plot the costs of all solutions, for the method exhaustive.")
@work.output_option("--gif", help="Animate the method ring.")
def solve(
    polish: bool,
    target: float | None,
    progress: tuple[Path, ...],
    histogram: tuple[Path, ...],
    gif: tuple[Path, ...],
    **options: Any,
) -> int:
    """Place facilities, or solve a tour, an assignment, a graph problem or a model."""
    problem = read_problem(options)
    for paths, method in ((histogram, "exhaustive"), (gif, "ring")):
        if paths and options["method"] != method:
            raise qp.InputError(f"Cannot write {paths[0]}: that needs --method {method}.")
    outputs = [
        *result_outputs(problem, options),
        work.Output(progress, PLOT_SUFFIXES, drawing(plot_progress)),
        work.Output(histogram, PLOT_SUFFIXES, drawing(plot_histogram)),
        work.Output(gif, (".gif",), lambda result, path: result.details["frames"].save(path)),
    ]
    work.check_outputs(outputs, input_files(options))
    try:
        with work.progress() as show:
            result = qp.solve(
                problem, polish=polish, target=target, on_progress=show, **solving_arguments(options, problem)
            )
    except qp.Interrupted as interrupt:
        result = interrupt.result
    return finish(result, outputs, options["as_json"])


def drawing(plot: Any) -> Any:
    return lambda result, path: write_figure(path, plot(result, figure=blank_figure()).figure)


def result_outputs(problem: Any, options: dict[str, Any]) -> list[work.Output]:
    if options["plot"]:
        problem.check_drawable()
    return [
        work.Output(
            options["out"], (*TABLE_SUFFIXES, *problem.writers()), lambda result, path: result.save(path)
        ),
        work.Output(options["plot"], PLOT_SUFFIXES, drawing(plot_solution)),
        work.report_output(options["report"]),
    ]


def finish(result: Any, outputs: list[work.Output], as_json: bool) -> int:
    if result.solution is None:  # these two can say why
        outputs = [
            output._replace(
                paths=[path for path in output.paths if path.suffix.lower() in (".html", ".json")]
            )
            for output in outputs
        ]
    with work.writing(result, outputs, replace=not work.found_nothing_yet(result)):
        work.show_json(result.to_dict()) if as_json else work.show(result.summary())
    return work.exit_status(result)
