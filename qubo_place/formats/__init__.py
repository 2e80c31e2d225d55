"""Files in, problems out."""

import gc
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from penalties.memory import check_memory
from qubo_place.errors import InputError

if TYPE_CHECKING:
    from qubo_place.problem import Problem

MOST_BYTES = 1_000_000_000
# What a file takes in memory once its cells are strings.
_BYTES_A_BYTE = 25


class Format(NamedTuple):
    """A module of this package with a ``read(path, **options)``, and how to tell its files.

    It returns a problem, or the `Places` or `Network` that problems are made from.
    """

    module: str
    suffixes: tuple[str, ...]
    opening: str | None = None  # a pattern for how the file starts, if its suffix is not known


def _lines(*counts: str) -> str:
    """Return a pattern for lines that hold so many numbers each."""
    return "".join(rf"\s*-?[\d.]+([ \t]+-?[\d.]+){{{count}}}[ \t]*(\r|\n|$)" for count in counts)


FORMATS = {
    "dimod": Format("dimod_files", (".bqm", ".cqm"), r"DIMOD[BC]QM"),
    "lp": Format("lp", (".lp",)),
    "qubo": Format("qbsolv", (".qubo",), r"([ \t]*(c\b.*)?\r?\n)*\s*p\s+qubo"),
    "dimacs": Format("dimacs", (".col", ".clq"), r"([ \t]*(c\b.*)?\r?\n)*\s*p\s+(edge|col)"),
    "tsplib": Format(
        "tsplib", (".tsp", ".atsp"), r"(?is)(?=.*DIMENSION\s*:)\s*(NAME|TYPE|COMMENT|DIMENSION)\s*:"
    ),
    "pmed": Format("pmed", (), r"\s*\d+[ \t]+\d+[ \t]+\d+[ \t]*(\r|\n|$)"),
    "pmedcap": Format("pmedcap", (), f"({_lines('0')})?{_lines('1', '2', '3')}"),
    "gset": Format("gset", (), _lines("1", "2")),
    "qaplib": Format("qaplib", (), _lines("0") + r"\s*-?[\d.]+[ \t]+-?[\d.]+"),
    "triples": Format("triples", ()),
    "edges": Format("tables.edges", (".edges", ".edgelist")),
    "matrix": Format("tables.places", ()),
    "table": Format(
        "tables.places", (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".geojson", ".json"), ""
    ),
}
#: Each problem's class, whose ``from_input`` takes what a format returns.
PROBLEMS = {
    "kmedian": "qubo_place.kmedian.problem:KMedian",
    "tsp": "qubo_place.tsp.problem:TSP",
    "qap": "qubo_place.qap.problem:QAP",
    "maxcut": "qubo_place.graphs.maxcut:MaxCut",
    "partition": "qubo_place.graphs.partition:Partition",
    "coloring": "qubo_place.graphs.coloring:Coloring",
}


def _recognise(path: Path) -> str:
    for name, candidate in FORMATS.items():
        if path.suffix.lower() in candidate.suffixes:
            return name
    with path.open("rb") as file:
        # Without these bytes, the ASCII of a UTF-8 or UTF-16 file is all that is left.
        start = file.read(4096).translate(None, b"\0\xef\xbb\xbf\xfe\xff").decode("latin-1")
    return next(
        name
        for name, candidate in FORMATS.items()
        if candidate.opening is not None and re.match(candidate.opening, start)
    )


@contextmanager
def _uncollected() -> Iterator[None]:
    """Rest the garbage collector, which would walk a table's rows again and again and free none."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _taken(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in options.keys() & inspect.signature(function).parameters.keys()}


def read(path: Any, format: str | None = None, problem: str | None = None, **options: Any) -> "Problem":
    """Read a problem for `solve`, `tune` or `compare`.

    Parameters
    ----------
    path
        A file, or a pandas DataFrame, which is read as the same table in a file would be.
    format
        By default it follows from the file's suffix, or else from how it starts.
    problem
        What to solve on these points or this graph. By default k-median if ``k`` is given for
        points, and otherwise what files of this format usually hold.
    options
        Those of the command line, with underscores; see docs/formats.md.
    """
    return read_all([path if hasattr(path, "iloc") else Path(path)], format, problem, **options)[0]


def read_all(
    paths: list[Any], format: str | None = None, problem: str | None = None, **options: Any
) -> list["Problem"]:
    """Read several files. An option goes to those that take it, and at least one must."""
    problems, taken = zip(*(_read(path, format, problem, options) for path in paths), strict=True)
    for name in options.keys() - set().union(*taken):
        source = f"a file like {paths[0]}" if isinstance(paths[0], Path) else "this frame"
        raise InputError(f"The option {name!r} does not apply to {source}, read as {problems[0].name}.")
    return list(problems)


def _read(
    path: Any, format: str | None, problem: str | None, options: dict[str, Any]
) -> tuple["Problem", Any]:
    from qubo_place.problem import Problem

    for argument, value, choices in (("format", format, FORMATS), ("problem", problem, PROBLEMS)):
        if value is not None and value not in choices:
            raise InputError(f"{argument} must be one of {', '.join(choices)}, got {value!r}.")
    chosen = format or (_recognise(path) if isinstance(path, Path) else "table")
    if format is None and problem and chosen == "table":
        chosen = resolve_name(PROBLEMS[problem]).table_format
    if isinstance(path, Path):
        size = path.stat().st_size
        if size > MOST_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_BYTES:,} bytes.")
        check_memory(_BYTES_A_BYTE * size, f"Reading {path}", "Split the file, or pass arrays in Python.")
    elif not FORMATS[chosen].module.startswith("tables."):
        raise InputError(f"A frame is a table, and cannot be read in the format {chosen!r}.")
    reader = import_module(f"{__name__}.{FORMATS[chosen].module}").read
    with _uncollected():
        found = reader(path, **_taken(reader, options | {"format": format}))
    # A reader only glances at these.
    used = _taken(reader, options).keys() - {"weight", "demand", "capacity"}
    if not isinstance(found, Problem):
        usual = "kmedian" if found.problem == "tsp" and "k" in options else found.problem
        make = resolve_name(PROBLEMS[problem or usual]).from_input
        found, used = make(found, **_taken(make, options)), used | _taken(make, options).keys()
    if problem not in (None, found.name):
        raise InputError(f"{path} holds a problem of its own, which cannot be read as {problem}.")
    return found, used
