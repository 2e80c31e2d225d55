"""``qubo-place embed``, ``export`` and ``decode``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import work
from qubo_place.cli.flags import Fields, ProblemCommand
from qubo_place.cli.options import (
    INPUT,
    given,
    input_files,
    method_keywords,
    output_option,
    read_problem,
    solving_keywords,
    solving_options,
)
from qubo_place.cli.solve import finish, result_options, result_outputs
from qubo_place.core.files import check_output
from qubo_place.core.text import abbreviated
from qubo_place.methods import QuboOptions


def _embedding_fields() -> Fields:
    return [own for own in QuboOptions.flags() if own.name in ("multipliers", "inequalities")]


@click.command(cls=ProblemCommand, method_fields=_embedding_fields)
@click.option("--method", help="A QUBO method.  [default: the one with the fewest variables]")
@click.option(
    "--topology", help="pegasus, zephyr, chimera, a size such as P6, or a chip's .json.  [default: pegasus]"
)
@click.option("--chain-strength", type=float, help="In the model's units.  [default: where a search starts]")
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Look for an embedding this long.  [default: 30]"
)
@click.option("--seed", type=click.IntRange(min=0), help="[default: 0]")
@output_option("--save", help="Write the embedding as .json, for --option embedding=FILE.")
@output_option("--plot", help="Draw the chains on the chip.")
def embed(**values: Any) -> int:
    """Say whether a problem fits an annealing chip, and what precision it needs.

    Status 1 means that it does not.
    """
    outputs = [work.save_output(values["save"], ".json"), work.plot_output(values["plot"])]
    work.check_outputs(outputs, input_files(values))
    keywords = given(values, "method", "topology", "chain_strength", "time_limit", "seed")
    embedding = qp.embed(read_problem(values), **keywords, **method_keywords(values))
    with work.writing(embedding, outputs if embedding.fits else []):
        work.show(embedding.summary(), values["as_json"], embedding.to_dict)
    return work.SUCCESS if embedding.fits else work.NOTHING_FEASIBLE


@click.command(cls=ProblemCommand, method_fields=QuboOptions.flags)
@solving_options
@output_option(
    "--out", required=True, help="The model: .bqm, .qubo, .coo or .npy. Its map goes to OUT.map.json."
)
@click.option("--ising", is_flag=True, help="Write it over spins.")
def export(out: tuple[Path, ...], ising: bool, **values: Any) -> int:
    """Tune a QUBO, and write it for another solver."""
    from qubo_place.commands.export import map_path
    from qubo_place.formats.bqm_output import WRITERS

    for path in out:
        check_output(path, list(WRITERS), input_files(values))
        check_output(map_path(path), [".json"], input_files(values))
    problem = read_problem(values)
    with work.progress() as show:
        tuning = qp.tune(problem, on_progress=show, **solving_keywords(values, problem))
    about, *_ = [qp.export(tuning, path, ising=ising) for path in out]
    lines = [
        ("Problem", about["description"]),
        (
            "Model",
            f"{about['method']}, {len(about['variables']):,} {about['vartype']} variables, in "
            f"{abbreviated(out)}",
        ),
        ("Offset", repr(about["offset"])),
        ("Map", abbreviated(list(map(map_path, out)))),
    ]
    if beta_range := about["multipliers"]["beta_range"]:
        lines.append(("Beta range", "{:.4g} to {:.4g} suits it".format(*beta_range)))
    work.show(lines, values["as_json"], lambda: about)
    return work.SUCCESS


@click.command(cls=ProblemCommand)
@click.option(
    "--samples", type=INPUT, required=True, help="Bits or spins: .npy, .json, or text with a row for each."
)
@click.option("--map", type=INPUT, required=True, help="The file that export wrote, or its .map.json.")
@result_options
def decode(samples: Path, polish: bool, **values: Any) -> int:
    """Filter and decode another solver's samples. Give FILE and its options as for export."""
    from qubo_place.commands.export import map_path

    problem = read_problem(values)
    outputs = result_outputs(problem, values)
    work.check_outputs(outputs, [*input_files(values), samples, map_path(values["map"])])
    return finish(qp.decode(problem, samples, values["map"], polish=polish), outputs, values["as_json"])
