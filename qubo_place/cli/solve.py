"""``qubo-place solve``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.options import OUTPUT, input_files, problem_options, read_problem, solving_arguments
from qubo_place.formats.output import PLOT_SUFFIXES, TABLE_SUFFIXES, write_figure
from qubo_place.plots import plot_solution


@click.command()
@problem_options
@click.option(
    "--polish/--no-polish", default=True, help="Repair and improve what the sampler drew.  [default: polish]"
)
@click.option("--out", type=OUTPUT, help="Write the solution as .csv or .tsv, or the result as .json.")
@click.option("--plot", type=OUTPUT, help="Draw the solution as .png, .svg or .pdf.")
def solve(as_json: bool, polish: bool, out: Path | None, plot: Path | None, **options: Any) -> int:
    """Solve a table of points, a p-median file, or a model (.lp, .qubo, dimod)."""
    work.check_outputs([(out, TABLE_SUFFIXES), (plot, PLOT_SUFFIXES)], input_files(options))
    problem = read_problem(options)
    if plot:
        problem.check_drawable()
    try:
        with work.progress() as on_round:
            result = qp.solve(problem, polish=polish, on_round=on_round, **solving_arguments(options))
    except qp.Interrupted as interrupt:
        result = interrupt.result
    try:
        if out and result.solution is not None:
            result.save(out)
        if plot and result.solution is not None:
            write_figure(plot, plot_solution(result, figure=work.blank_figure()).figure)
    finally:  # a file that cannot be written must not take the answer with it
        if as_json:
            work.show_json(result.to_dict())
        else:
            work.show(result.summary())
    return work.exit_status(result)
