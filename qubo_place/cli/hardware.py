"""``qubo-place embed``, ``export`` and ``decode``."""

from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.cli import options as shared
from qubo_place.cli import work
from qubo_place.cli.solve import drawing, finish, result_options, result_outputs
from qubo_place.formats.output import PLOT_SUFFIXES, check_output

_EMBEDDING: shared.Table = {
    "--method": {"help": "A QUBO method.  [default: the one with the fewest variables]"},
    "--topology": {
        "help": "pegasus, zephyr, chimera, a size such as P6, or a chip's .json.  [default: pegasus]"
    },
    "--multipliers": {"metavar": "SPEC", "help": "As for solve.  [default: where a search starts]"},
    "--chain-strength": {"type": float, "help": "In the model's units.  [default: where a search starts]"},
    "--time-limit": {
        "type": float,
        "metavar": "SECONDS",
        "help": "Look for an embedding this long.  [default: 30]",
    },
    "--seed": {"type": click.IntRange(min=0), "help": "[default: 0]"},
    **shared.only(shared.SOLVING, "--inequalities"),
}


@click.command()
@shared.problem_options(_EMBEDDING)
@work.output_option("--save", help="Write the embedding as .json, for --option embedding=FILE.")
@work.output_option("--plot", help="Draw the chains on the chip.")
def embed(save: tuple[Path, ...], plot: tuple[Path, ...], **options: Any) -> int:
    """Say whether a problem fits an annealing chip, and what precision it needs.

    Status 1 means that it does not.
    """
    from qubo_place.plots.embedding import plot_embedding

    outputs = [
        work.Output(save, (".json",), lambda embedding, path: embedding.save(path)),
        work.Output(plot, PLOT_SUFFIXES, drawing(plot_embedding)),
    ]
    work.check_outputs(outputs, shared.input_files(options))
    arguments = shared.given(_EMBEDDING, options)
    if "multipliers" in arguments:
        arguments["multipliers"] = shared.read_multipliers(arguments["multipliers"])
    embedding = qp.embed(shared.read_problem(options), **arguments)
    with work.writing(embedding, outputs if embedding.fits else []):
        work.show_json(embedding.to_dict()) if options["as_json"] else work.show(embedding.summary())
    return work.SUCCESS if embedding.fits else work.NOTHING_FEASIBLE


@click.command()
@shared.problem_options(shared.SOLVING)
@work.output_option(
    "--out",
    required=True,
    help="The model: .bqm, .qubo, .coo or .npy. Its map goes to OUT.map.json.",
)
@click.option("--ising", is_flag=True, help="Write it over spins.")
def export(out: tuple[Path, ...], ising: bool, **options: Any) -> int:
    """Tune a QUBO, and write it for another solver."""
    from qubo_place.exchange import map_path
    from qubo_place.formats.bqm_output import WRITERS
    from qubo_place.problem import abbreviated

    for path in out:
        check_output(path, list(WRITERS), shared.input_files(options))
        check_output(map_path(path), [".json"], shared.input_files(options))
    problem = shared.read_problem(options)
    with work.progress() as show:
        tuning = qp.tune(problem, on_progress=show, **shared.solving_arguments(options, problem))
    about, *_ = [qp.export(tuning, path, ising=ising) for path in out]
    hot, cold = about["multipliers"]["beta_range"] or (None, None)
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
    work.show_json(about) if options["as_json"] else work.show(
        lines + ([("Beta range", f"{hot:.4g} to {cold:.4g} suits it")] if hot else [])
    )
    return work.SUCCESS


@click.command()
@shared.problem_options({})
@click.option(
    "--samples",
    type=shared.INPUT,
    required=True,
    help="Bits or spins: .npy, .json, or text with a row for each.",
)
@click.option("--map", type=shared.INPUT, required=True, help="The file that export wrote, or its .map.json.")
@result_options
def decode(samples: Path, polish: bool, **options: Any) -> int:
    """Filter and decode another solver's samples. Give FILE and its options as for export."""
    from qubo_place.exchange import map_path

    problem = shared.read_problem(options)
    outputs = result_outputs(problem, options)
    work.check_outputs(outputs, [*shared.input_files(options), samples, map_path(options["map"])])
    return finish(qp.decode(problem, samples, options["map"], polish=polish), outputs, options["as_json"])
