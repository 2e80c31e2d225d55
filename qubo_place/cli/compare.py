"""``qubo-place compare``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import options as shared
from qubo_place.cli import work
from qubo_place.formats.output import PLOT_SUFFIXES, TABLE_SUFFIXES, write_figure
from qubo_place.plots import blank_figure
from qubo_place.tables import as_text, printable
from samplers.backends import split_list

_COMPARING: shared.Table = {
    "--samplers": {
        "metavar": "A,B",
        "help": "Back ends, each perhaps with options: 'neal,tabu(timeout=5)'.  [default: metropolis]",
    },
    "--methods": {"metavar": "A,B", "help": "Methods.  [default: the QUBO method that suits the size]"},
    "--multipliers": {
        "metavar": "SPEC",
        "multiple": True,
        "help": "As for solve. Repeat it for more entries.",
    },
    "--fixed-bqm": {
        "is_flag": True,
        "default": None,
        "help": "One BQM for all samplers, and no search of their own.",
    },
    "--seeds": {"type": shared.COUNT, "help": "Runs of each entry.  [default: 5]"},
    "--time-limit": {
        "type": float,
        "metavar": "SECONDS",
        "help": "For each run.  [default: 1, unless the work is limited]",
    },
    **shared.only(shared.SOLVING, "--rounds", "--num-reads", "--num-sweeps", "--search", "--inequalities"),
    "--reference": {
        "metavar": "[FILE=]COST",
        "multiple": True,
        "help": "Measure gaps from this.  [default: proven, or the best seen]",
    },
    "--tolerance": {
        "type": float,
        "help": "The gap that still counts as success, such as 0.01.  [default: 0]",
    },
    "--cores": {"type": shared.COUNT, "help": "Threads for each run.  [default: 1]"},
    "--timeout": {
        "type": float,
        "metavar": "SECONDS",
        "help": "When a run counts as hung.  [default: 3 limits and 10 s]",
    },
    **shared.only(shared.SOLVING, "--workers", "--scheduler"),
}


def _references(specs: tuple[str, ...], labels: dict[Path, str]) -> Any:
    try:
        pairs = {name: float(cost) for name, _, cost in (spec.rpartition("=") for spec in specs)}
    except ValueError:
        raise qp.InputError(f"--reference takes COST or FILE=COST, got {' and '.join(specs)}.") from None
    return (
        pairs[""]
        if list(pairs) == [""]
        else {labels.get(Path(name), name): cost for name, cost in pairs.items()}
    )


def _plot(comparison: Any, path: Path) -> None:
    from qubo_place.plots.comparison import plot_comparison

    write_figure(path, plot_comparison(comparison, next(iter(comparison.problems)), blank_figure()))


@click.command()
@shared.problem_options(_COMPARING, files=-1)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The first seed.  [default: 0]")
@click.option(
    "--runs",
    type=shared.OUTPUT,
    default=".",
    help="The file or folder that keeps finished runs, to resume from.  [default: .]",
)
@work.output_option("--out", help="Write the figures as .csv or .tsv, or everything as .json.")
@work.output_option("--plot", help="Plot the first problem's comparison.")
@work.report_option
def compare(seed: int, runs: Path, **options: Any) -> int:
    """Compare samplers and methods, with equal time and cores.

    A reading option goes to the files that take it.
    """
    outputs = [
        work.Output(options["out"], TABLE_SUFFIXES, lambda comparison, path: comparison.save(path)),
        work.Output(options["plot"], PLOT_SUFFIXES, _plot),
        work.report_output(options["report"]),
    ]
    work.check_outputs(outputs, [*shared.input_files(options), runs])
    files = list(dict.fromkeys(options["file"]))
    distinct = len({file.name for file in files}) == len(files)
    labels = {file: file.name if distinct else str(file) for file in files}
    problems = dict(zip(labels.values(), shared.read_problems(options, files), strict=True))
    arguments = shared.take_workers(shared.given(_COMPARING, options))
    shared.allow_own_samplers(arguments.get("samplers", ""))
    arguments |= {name: split_list(arguments[name]) for name in ("samplers", "methods") if name in arguments}
    arguments["multipliers"] = list(map(shared.read_multipliers, options["multipliers"])) or None
    arguments["reference"] = _references(options["reference"], labels)
    arguments["seeds"] = range(seed, seed + min(arguments.get("seeds", 5), 10**6))
    try:
        with work.progress() as show:
            comparison = qp.compare(
                problems, runs=runs, on_run=show and (lambda _, done: show(None, done)), **arguments
            )
    except qp.Interrupted as interrupt:
        comparison = interrupt.result
    solved = any(record["solution"] for record in comparison.runs)
    with work.writing(comparison, outputs, replace=solved or not comparison.interrupted):
        if options["as_json"]:
            work.show_json(comparison.to_dict())
        else:
            for name in problems:
                click.echo(
                    f"{click.style(printable(name), bold=True)}: {printable(comparison.heading(name))}\n"
                )
                for part in (
                    *map(as_text, comparison.tables(name).values()),
                    *map(printable, comparison.failures(name)),
                ):
                    click.echo(f"{part}\n")
            work.show(
                [*comparison.summary(), ("Runs", f"kept in {comparison.file}; delete that to measure afresh")]
            )
    return work.INTERRUPTED if comparison.interrupted else work.SUCCESS if solved else work.NOTHING_FEASIBLE
