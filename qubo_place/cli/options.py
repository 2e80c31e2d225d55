"""The flags that commands share, and their translation into the library's arguments."""

import os
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import qubo_place as qp
from qubo_place.core.registry import methods_of
from qubo_place.methods import WEIGHT_RULES
from samplers.backends.registry import parse_options

if TYPE_CHECKING:
    from penalties.encoding.penalty_model import Weights

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)

#: A command's values, by the names of its flags.
FlagValues = dict[str, Any]
Decorator = Callable[[Callable[..., int]], Callable[..., int]]


def stacked(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def output_option(*names: str, help: str, required: bool = False) -> Decorator:
    """Return a flag that names a file to write, and may be repeated."""
    return click.option(*names, type=click.Path(path_type=Path), multiple=True, help=help, required=required)


report_option = output_option("--report", help="Write one .html page that works offline.")
worker_options = stacked(
    click.option("--workers", type=COUNT, help="Share out the work among so many local processes."),
    click.option("--scheduler", metavar="ADDRESS", help="Or among the workers of this Dask scheduler."),
)
solving_options = stacked(
    click.option("--method", help="One of the problem's methods; a wrong name lists them.  [default: auto]"),
    click.option(
        "--option",
        metavar="NAME=VALUE",
        multiple=True,
        help="An option of the sampler, or of a method without one.",
    ),
    click.option("--seed", type=click.IntRange(min=0), help="Repeat a run.  [default: drawn and shown]"),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Search for this long."),
    click.option(
        "--threads", type=COUNT, help="Threads for our own methods and samplers.  [default: all cores]"
    ),
    click.option(
        "--device",
        type=click.Choice(["cpu", "cuda"]),
        help="Where the Metropolis sampler runs.  [default: cpu]",
    ),
    worker_options,
)


def given(values: FlagValues, *names: str) -> FlagValues:
    """Return the values that the user gave, of these flags or else of all."""
    return {name: values[name] for name in names or values if values[name] not in (None, ())}


def input_files(values: FlagValues) -> list[Path]:
    """Return all that a command may read, which no output may replace."""
    files = values["file"] if isinstance(values["file"], tuple) else [values["file"]]
    named = [
        *map(values["reading"].get, ("sites", "distances")),
        values["method_options"].get("multipliers"),
        values.get("topology"),
    ]
    named += [
        *values.get("multipliers", ()),
        *(setting.partition("=")[2] for setting in values.get("option", ())),
    ]
    return [*files, *map(Path, filter(None, named))]


def read_problem(values: FlagValues) -> "qp.Problem":
    return qp.read(values["file"], **values["reading"])


def read_multipliers(spec: str) -> "Weights":
    if spec in WEIGHT_RULES:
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
            f"--multipliers takes 'name=1,other=2', a number, a file or one of {', '.join(WEIGHT_RULES)}; "
            f"got {spec!r}."
        ) from None


def workers(values: FlagValues) -> int | str | None:
    if values["workers"] and values["scheduler"]:
        raise qp.InputError("Give --workers or --scheduler, not both.")
    return values["workers"] or values["scheduler"]


def allow_own_modules() -> None:
    """Let a plug-in or a sampler be a file in the current folder, which comes after all that is installed."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


def method_keywords(values: FlagValues) -> FlagValues:
    """Return the options of methods, as the library takes them."""
    options = dict(values["method_options"])
    if "multipliers" in options:
        options["multipliers"] = read_multipliers(options["multipliers"])
    if ":" in (options.get("sampler") or values.get("samplers") or ""):
        allow_own_modules()
    return options


def solving_keywords(values: FlagValues, problem: "qp.Problem") -> FlagValues:
    """Return the keywords for `solve` or `tune`."""
    keywords = method_keywords(values) | given(values, "method", "seed", "time_limit")
    keywords |= {"num_threads": values["threads"], "workers": workers(values)}
    own, device = parse_options(list(values["option"])), given(values, "device")
    if values["method"] in methods_of(problem):
        return own | keywords | {"sampler_options": device}
    return keywords | {"sampler_options": device | own}
