"""``qubo-place solve``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.flags import ProblemCommand
from qubo_place.cli.options import (
    FlagValues,
    given,
    input_files,
    output_option,
    read_problem,
    report_option,
    solving_keywords,
    solving_options,
    stacked,
)
from qubo_place.core.options import MethodOptions
from qubo_place.formats.output import TABLE_SUFFIXES

result_options = stacked(
    click.option(
        "--polish/--no-polish", default=True, help="Repair and improve what was found.  [default: polish]"
    ),
    output_option(
        "--out", help="Write the solution (.csv, .tsv, .geojson, .tour, .sln) or the result (.json)."
    ),
    output_option("--plot", help="Draw the solution as .png, .svg or .pdf."),
    report_option,
)


@click.command(cls=ProblemCommand, method_fields=MethodOptions.flags)
@solving_options
@click.option("--target", type=float, metavar="COST", help="Stop once this cost is reached.")
@click.option(
    "--start", type=click.Path(path_type=Path), metavar="FILE", help="Start from an earlier result's JSON."
)
@result_options
@output_option("--plot-progress", help="Plot cost against time.")
@output_option("--histogram", help="Plot the costs of all solutions, for the method exhaustive.")
@output_option("--gif", help="Animate the method ring.")
def solve(**values: Any) -> int:
    """Place facilities, or solve a tour, an assignment, a graph problem or a model."""
    problem = read_problem(values)
    for paths, method in ((values["histogram"], "exhaustive"), (values["gif"], "ring")):
        if paths and values["method"] != method:
            raise qp.InputError(f"Cannot write {paths[0]}: that needs --method {method}.")
    outputs = [
        *result_outputs(problem, values),
        work.plot_output(values["plot_progress"], qp.Result.plot_progress),
        work.plot_output(values["histogram"], qp.Result.plot_histogram),
        work.Output(values["gif"], (".gif",), lambda result, path: result.details["frames"].save(path)),
    ]
    work.check_outputs(outputs, input_files(values))
    keywords = solving_keywords(values, problem) | given(values, "polish", "target")
    if values["start"]:
        keywords["start"] = _stored_solution(problem, values["start"])
    try:
        with work.progress() as show:
            result = qp.solve(problem, on_progress=show, **keywords)
    except qp.Interrupted as interrupt:
        result = interrupt.result
    return finish(result, outputs, values["as_json"])


def _stored_solution(problem: "qp.Problem", path: Path) -> object:
    from qubo_place.formats.stored import RESULT

    data = RESULT.read(path)
    try:
        return problem.presenter.from_data(data["solution"] or data["closest"])
    except (KeyError, TypeError, NotImplementedError):
        raise qp.InputError(f"{path} holds no solution that this problem can start from.") from None


def result_outputs(problem: "qp.Problem", values: FlagValues) -> list[work.Output]:
    if values["plot"] and (reason := problem.presenter.why_no_picture()):
        raise qp.InputError(reason)
    saving = work.save_output(values["out"], *TABLE_SUFFIXES, *problem.presenter.writers())
    return [saving, work.plot_output(values["plot"]), work.report_output(values["report"])]


def finish(result: "qp.Result", outputs: list[work.Output], as_json: bool) -> int:
    if result.solution is None:  # only the report and the JSON are written, since they hold the diagnosis
        outputs = [
            output._replace(
                paths=[path for path in output.paths if path.suffix.lower() in (".html", ".json")]
            )
            for output in outputs
        ]
    with work.writing(result, outputs, replace=not work.found_nothing_yet(result)):
        work.show(result.summary(), as_json, result.to_dict)
    return work.exit_status(result)
