"""Files to plain data and back. This is the list of the formats that can be read."""

import re
from pathlib import Path
from typing import NamedTuple

from qubo_place.core.options import FormatOptions
from qubo_place.formats.options import InstanceOptions, MetricOptions, PlaceOptions, TableOptions


class Format(NamedTuple):
    """A module of this package with a ``read(path, options)``, and how to tell its files.

    ``problems`` name what such files usually hold. Of several, the first that takes the most options is read.
    """

    module: str
    problems: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    opening: str | None = None  # a pattern for how the file starts, if its suffix is not known
    options: type[FormatOptions] = FormatOptions


def _lines(*counts: str) -> str:
    """Return a pattern for lines that hold so many numbers each."""
    return "".join(rf"\s*-?[\d.]+([ \t]+-?[\d.]+){{{count}}}[ \t]*(\r|\n|$)" for count in counts)


_COMMENTS = r"([ \t]*(c\b.*)?\r?\n)*\s*"
_TSPLIB = r"(?is)(?=.*DIMENSION\s*:)\s*(NAME|TYPE|COMMENT|DIMENSION)\s*:"
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".geojson", ".json")

FORMATS = {
    "dimod": Format("dimod_files", ("model",), (".bqm", ".cqm"), r"DIMOD[BC]QM"),
    "lp": Format("lp.parser", ("model",), (".lp",)),
    "qubo": Format("qbsolv", ("model",), (".qubo",), _COMMENTS + r"p\s+qubo"),
    "dimacs": Format("dimacs", ("coloring",), (".col", ".clq"), _COMMENTS + r"p\s+(edge|col)"),
    "tsplib": Format("tsplib", ("tsp", "kmedian"), (".tsp", ".atsp"), _TSPLIB, MetricOptions),
    "pmed": Format("pmed", ("kmedian",), (), r"\s*\d+[ \t]+\d+[ \t]+\d+[ \t]*(\r|\n|$)"),
    "pmedcap": Format(
        "pmedcap", ("kmedian",), (), f"({_lines('0')})?{_lines('1', '2', '3')}", InstanceOptions
    ),
    "gset": Format("gset", ("maxcut",), (), _lines("1", "2")),
    "qaplib": Format("qaplib", ("qap",), (), _lines("0") + r"\s*-?[\d.]+[ \t]+-?[\d.]+"),
    "triples": Format("triples", ("model",)),
    "edges": Format("tables.edges", ("maxcut",), (".edges", ".edgelist"), options=TableOptions),
    "matrix": Format("tables.places", ("kmedian",), options=PlaceOptions),
    "table": Format("tables.places", ("kmedian",), _TABLES, "", PlaceOptions),
}


def recognise(path: Path) -> str:
    """Name a file's format, by its suffix or else by how it starts."""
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
