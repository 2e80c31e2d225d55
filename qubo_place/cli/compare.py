"""``qubo-place compare``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.flags import Fields, ProblemCommand
from qubo_place.cli.options import (
    COUNT,
    given,
    input_files,
    method_keywords,
    output_option,
    read_multipliers,
    report_option,
    worker_options,
    workers,
)
from qubo_place.core.options import MethodOptions
from qubo_place.core.text import printable
from qubo_place.display.tables import as_text
from qubo_place.formats.output import TABLE_SUFFIXES
from samplers.backends.registry import split_list


def _method_fields() -> Fields:
    return [own for own in MethodOptions.flags() if own.name not in ("sampler", "multipliers")]


def _references(specs: tuple[str, ...], labels: dict[Path, str]) -> float | dict[str, float]:
    try:
        pairs = {name: float(cost) for name, _, cost in (spec.rpartition("=") for spec in specs)}
    except ValueError:
        raise qp.InputError(f"--reference takes COST or FILE=COST, got {' and '.join(specs)}.") from None
    return (
        pairs[""]
        if list(pairs) == [""]
        else {labels.get(Path(name), name): cost for name, cost in pairs.items()}
    )


@click.command(cls=ProblemCommand, method_fields=_method_fields, files=-1)
@click.option(
    "--samplers",
    metavar="A,B",
    help="Back ends, each perhaps with options: 'neal,tabu(timeout=5)'.  [default: metropolis]",
)
@click.option("--methods", metavar="A,B", help="Methods.  [default: the QUBO method that suits the size]")
@click.option(
    "--multipliers", metavar="SPEC", multiple=True, help="As for solve. Repeat it for more entries."
)
@click.option("--fixed-bqm", is_flag=True, help="One BQM for all samplers, and no search of their own.")
@click.option("--seeds", type=COUNT, default=5, help="Runs of each entry.  [default: 5]")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The first seed.  [default: 0]")
@click.option(
    "--time-limit",
    type=float,
    metavar="SECONDS",
    help="For each run.  [default: 1, unless the work is limited]",
)
@click.option(
    "--reference",
    metavar="[FILE=]COST",
    multiple=True,
    help="Measure gaps from this.  [default: proven, or the best seen]",
)
@click.option(
    "--tolerance", type=float, help="The gap that still counts as success, such as 0.01.  [default: 0]"
)
@click.option("--cores", type=COUNT, help="Threads for each run.  [default: 1]")
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="When a run counts as hung.  [default: 3 limits and 10 s]",
)
@worker_options
@click.option(
    "--runs",
    type=click.Path(path_type=Path),
    default=".",
    help="The file or folder that keeps finished runs, to resume from.  [default: .]",
)
@output_option("--out", help="Write the figures as .csv or .tsv, or everything as .json.")
@output_option("--plot", help="Plot the first problem's comparison.")
@report_option
def compare(seed: int, seeds: int, **values: Any) -> int:
    """Compare samplers and methods, with equal time and cores.

    An option goes to the files and the methods that take it.
    """
    from qubo_place.commands.read import read_all

    outputs = [
        work.save_output(values["out"], *TABLE_SUFFIXES),
        work.plot_output(values["plot"]),
        work.report_output(values["report"]),
    ]
    work.check_outputs(outputs, [*input_files(values), values["runs"]])
    files = list(dict.fromkeys(values["file"]))
    distinct = len({file.name for file in files}) == len(files)
    labels = {file: file.name if distinct else str(file) for file in files}
    problems = dict(zip(labels.values(), read_all(files, **values["reading"]), strict=True))
    keywords = method_keywords(values) | given(
        values, "time_limit", "fixed_bqm", "tolerance", "cores", "timeout", "runs"
    )
    keywords |= {name: split_list(text) for name, text in given(values, "samplers", "methods").items()}
    try:
        with work.progress() as show:
            comparison = qp.compare(
                problems,
                multipliers=list(map(read_multipliers, values["multipliers"])) or None,
                seeds=range(seed, seed + min(seeds, 10**6)),
                reference=_references(values["reference"], labels),
                workers=workers(values),
                on_run=None if show is None else lambda _, done: show(None, done),
                **keywords,
            )
    except qp.Interrupted as interrupt:
        comparison = interrupt.result
    solved = any(record["solution"] for record in comparison.runs)
    with work.writing(comparison, outputs, replace=solved or not comparison.interrupted):
        for name in () if values["as_json"] else problems:
            click.echo(f"{click.style(printable(name), bold=True)}: {printable(comparison.heading(name))}\n")
            for part in (
                *map(as_text, comparison.tables(name).values()),
                *map(printable, comparison.failures(name)),
            ):
                click.echo(f"{part}\n")
        kept = "Runs", f"kept in {comparison.file}; delete that to measure afresh"
        work.show([*comparison.summary(), kept], values["as_json"], comparison.to_dict)
    return work.INTERRUPTED if comparison.interrupted else work.SUCCESS if solved else work.NOTHING_FEASIBLE
