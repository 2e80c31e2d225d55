"""The options that commands share, and their translation into the library's arguments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.formats import FORMATS

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)
_RULES = ("sum", "max", "verma-lewis", "momc", "moc", "dimod")

_READING: dict[str, dict[str, Any]] = {
    "-k": {"type": int, "help": "How many sites to open."},
    "--sites": {"type": INPUT, "help": "A table of candidate sites.  [default: the clients]"},
    "--weight": {"metavar": "COLUMN", "help": "Weigh each client's distance by this column."},
    "--coordinates": {"metavar": "A,B", "help": "The columns that hold coordinates."},
    "--names": {"metavar": "COLUMN", "help": "The column that holds names."},
    "--metric": {"help": "great-circle, or a SciPy metric such as cityblock.  [default: by the columns]"},
    "--decimal": {
        "type": click.Choice([".", ","]),
        "help": "The decimal mark, where a table leaves it open.",
    },
    "--format": {"type": click.Choice(list(FORMATS)), "help": "The file's format.  [default: recognised]"},
    "--maximize": {"is_flag": True, "default": None, "help": "Maximise a model's objective."},
    "--integers": {
        "type": click.Choice(["binary", "one-hot", "domain-wall"]),
        "help": "How a model's integers are spelt in bits.",
    },
}
_SOLVING: dict[str, dict[str, Any]] = {
    "--method": {"help": "assignment or compact for k-median, qubo for a model.  [default: auto]"},
    "--sampler": {"help": "metropolis, tempering or neal.  [default: metropolis]"},
    "--seed": {"type": click.IntRange(min=0), "help": "Repeat a run.  [default: drawn and shown]"},
    "--time-limit": {"type": float, "metavar": "SECONDS", "help": "Search for this long."},
    "--multipliers": {
        "metavar": "SPEC",
        "help": f"Start from 'onehot=1,cover=2', one number, a saved file, or a rule: {', '.join(_RULES)}.",
    },
    "--search": {
        "type": click.Choice(["prices", "grow", "bisect", "off"]),
        "help": "How multipliers are tuned.  [default: prices]",
    },
    "--inequalities": {
        "type": click.Choice(["prices", "slack", "unbalanced"]),
        "help": "How a model's inequalities are encoded.",
    },
    "--rounds": {"type": _COUNT, "help": "The most sampler calls to make."},
    "--num-reads": {"type": _COUNT, "help": "Reads in each call."},
    "--num-sweeps": {"type": _COUNT, "help": "Sweeps in each read."},
    "--threads": {"type": _COUNT, "help": "Threads for our samplers.  [default: all cores]"},
    "--device": {
        "type": click.Choice(["cpu", "cuda"]),
        "help": "Where the Metropolis sampler runs.  [default: cpu]",
    },
}


def problem_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the input file, and the options for reading and solving it."""
    command = click.option(
        "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else."
    )(command)
    for flag, settings in reversed((_READING | _SOLVING).items()):
        command = click.option(flag, **settings)(command)
    return click.argument("file", type=INPUT)(command)


def _given(table: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    names = (flag.lstrip("-").replace("-", "_") for flag in table)
    return {name: options[name] for name in names if options[name] is not None}


def input_files(options: dict[str, Any]) -> list[Path]:
    return [Path(options[name]) for name in ("file", "sites", "multipliers") if options[name]]


def read_problem(options: dict[str, Any]) -> Any:
    return qp.read(options["file"], **_given(_READING, options))


def _multipliers(spec: str) -> Any:
    if spec in _RULES:
        return spec
    if Path(spec).is_file():
        return qp.load_multipliers(spec)
    try:
        if "=" not in spec:
            return float(spec)
        return {
            name.strip(): float(weight)
            for name, _, weight in (part.rpartition("=") for part in spec.split(","))
        }
    except ValueError:
        raise qp.InputError(
            f"--multipliers takes 'name=1,other=2', a number, a file or one of {', '.join(_RULES)}; "
            f"got {spec!r}."
        ) from None


def solving_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords for `solve` or `tune`."""
    arguments = _given(_SOLVING, options)
    sampler_options = {
        name: arguments.pop(flag)
        for flag, name in (("threads", "num_threads"), ("device", "device"))
        if flag in arguments
    }
    if "multipliers" in arguments:
        arguments["multipliers"] = _multipliers(arguments["multipliers"])
    return arguments | {"sampler_options": sampler_options}
