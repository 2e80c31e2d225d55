"""The options that commands share, and their translation into the library's arguments."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

import qubo_place as qp
from qubo_place.formats import FORMATS, PROBLEMS, read_all
from samplers.backends import BACKENDS, parse_options

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
_RULES = ("sum", "max", "verma-lewis", "momc", "moc", "dimod")

Table = dict[str, dict[str, Any]]

READING: Table = {
    "-k": {"type": int, "help": "How many sites to open, parts to make, or colours to use."},
    "--problem": {"type": click.Choice(list(PROBLEMS)), "help": "What to solve.  [default: by the file]"},
    "--sites": {
        "metavar": "FILE|grid",
        "help": "A table of candidate sites, or every whole-numbered point.  [default: the clients]",
    },
    "--weight": {"metavar": "COLUMN", "help": "Weigh each client's distance by this column."},
    "--open": {
        "metavar": "NAMES",
        "multiple": True,
        "help": "Sites that are open already. They count towards k.",
    },
    "--max-distance": {"type": float, "help": "No client may go farther than this."},
    "--capacity": {"metavar": "NUMBER|COLUMN", "help": "How much demand a site can take."},
    "--demand": {
        "metavar": "NUMBER|COLUMN",
        "help": "What each client takes of a capacity.  [default: its weight]",
    },
    "--distances": {"type": INPUT, "help": "A table of distances, joined to FILE and --sites by id."},
    "--coordinates": {"metavar": "A,B", "help": "The columns that hold coordinates."},
    "--names": {"metavar": "COLUMN", "help": "The column that holds names."},
    "--ids": {
        "metavar": "CLIENT,SITE[,DISTANCE]",
        "help": "The columns of a long table of distances, or of edges.",
    },
    "--sites-in": {"type": click.Choice(["columns", "rows"]), "help": "Where a wide table has its sites."},
    "--header": {
        "type": click.IntRange(min=0),
        "metavar": "ROW",
        "help": "The row that is the header, or 0 for none.  [default: found]",
    },
    "--ignore": {
        "metavar": "NAMES",
        "multiple": True,
        "help": "Rows and columns to leave out, by name or as 'row 7'.",
    },
    "--keep": {"metavar": "NAMES", "multiple": True, "help": "Doubtful rows and columns that are places."},
    "--metric": {"help": "great-circle, floor, round, or a SciPy metric.  [default: by the file]"},
    "--decimal": {
        "type": click.Choice([".", ","]),
        "help": "The decimal mark, where a table leaves it open.",
    },
    "--sheet": {"help": "The sheet of a workbook.  [default: the first visible one with numbers]"},
    "--sites-sheet": {"help": "The sheet that holds the sites, of --sites or else of FILE."},
    "--instance": {"type": COUNT, "help": "Which instance of a capacitated OR-Library file.  [default: 1]"},
    "--format": {
        "type": click.Choice(list(FORMATS)),
        "metavar": "NAME",
        "help": f"One of {', '.join(FORMATS)}.  [default: recognised]",
    },
    "--maximize": {"is_flag": True, "default": None, "help": "Maximise a model's objective."},
    "--integers": {
        "type": click.Choice(["binary", "one-hot", "domain-wall"]),
        "help": "How a model's integers are spelt in bits.",
    },
}
SOLVING: Table = {
    "--method": {"help": "One of the problem's methods; a wrong name lists them.  [default: auto]"},
    "--sampler": {"help": f"{', '.join(BACKENDS)} or package.module:Class.  [default: metropolis]"},
    "--option": {
        "metavar": "NAME=VALUE",
        "multiple": True,
        "help": "An option of the sampler, or of a method without one.",
    },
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
        "type": click.Choice(["mixed", "prices", "slack", "unbalanced"]),
        "help": "How a model's inequalities are encoded.",
    },
    "--rounds": {"type": COUNT, "help": "The most sampler calls to make."},
    "--num-reads": {"type": COUNT, "help": "Reads in each call."},
    "--num-sweeps": {"type": COUNT, "help": "Sweeps in each read."},
    "--threads": {"type": COUNT, "help": "Threads for our own methods and samplers.  [default: all cores]"},
    "--device": {
        "type": click.Choice(["cpu", "cuda"]),
        "help": "Where the Metropolis sampler runs.  [default: cpu]",
    },
    "--workers": {"type": COUNT, "help": "Share out the work among so many local processes."},
    "--scheduler": {"metavar": "ADDRESS", "help": "Or among the workers of this Dask scheduler."},
}


def only(table: Table, *flags: str) -> Table:
    return {flag: table[flag] for flag in flags}


def problem_options(table: Table, files: int = 1) -> Callable[[Any], Any]:
    """Add the input file, the options for reading it, those of ``table``, and --json."""

    def decorate(command: Any) -> Any:
        command = click.option(
            "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else."
        )(command)
        for flag, settings in reversed((READING | table).items()):
            command = click.option(flag, **settings)(command)
        return click.argument("file", type=INPUT, nargs=files, required=True)(command)

    return decorate


def given(table: Iterable[str], options: dict[str, Any]) -> dict[str, Any]:
    names = (flag.lstrip("-").replace("-", "_") for flag in table)
    return {name: options[name] for name in names if options.get(name) not in (None, ())}


def input_files(options: dict[str, Any]) -> list[Path]:
    named = [options.get(name) for name in ("file", "sites", "distances", "multipliers", "topology")]
    named += [setting.partition("=")[2] for setting in options.get("option", ())]
    return [
        Path(path) for paths in named for path in (paths if isinstance(paths, tuple) else [paths]) if path
    ]


def read_problems(options: dict[str, Any], files: list[Path]) -> list[Any]:
    arguments = given(READING, options)
    if "open" in arguments:
        arguments["open_sites"] = arguments.pop("open")
    return read_all(files, **arguments)


def read_problem(options: dict[str, Any]) -> Any:
    return read_problems(options, [options["file"]])[0]


def read_multipliers(spec: str) -> Any:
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


def take_workers(arguments: dict[str, Any]) -> dict[str, Any]:
    if "scheduler" in arguments:
        if "workers" in arguments:
            raise qp.InputError("Give --workers or --scheduler, not both.")
        arguments["workers"] = arguments.pop("scheduler")
    return arguments


def allow_own_samplers(specs: str) -> None:
    """Let ``module:Class`` name a file in the current folder, which comes after all that is installed."""
    if ":" in specs:
        sys.path.append(os.getcwd())


def solving_arguments(options: dict[str, Any], problem: Any) -> dict[str, Any]:
    """Return the keywords for `solve` or `tune`."""
    arguments = take_workers(given(SOLVING, options))
    allow_own_samplers(arguments.get("sampler", ""))
    own = parse_options(list(arguments.pop("option", ())))
    if "threads" in arguments:
        arguments["num_threads"] = arguments.pop("threads")
    if "multipliers" in arguments:
        arguments["multipliers"] = read_multipliers(arguments["multipliers"])
    sampler_options = {"device": arguments.pop("device")} if "device" in arguments else {}
    if arguments.get("method") in problem.methods:
        return own | arguments | {"sampler_options": sampler_options}
    return arguments | {"sampler_options": sampler_options | own}
