"""Files in, problems out."""

import inspect
import os
import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qubo_place.errors import InputError

if TYPE_CHECKING:
    from qubo_place.problem import Problem

MOST_BYTES = 1_000_000_000


class Format(NamedTuple):
    """A module of this package with a ``read(path, **options)``, and how to tell its files."""

    module: str
    suffixes: tuple[str, ...]
    opening: str | None = None  # a pattern for how the file starts, if its suffix is not known


FORMATS = {
    "dimod": Format("dimod_files", (".bqm", ".cqm"), r"DIMOD[BC]QM"),
    "lp": Format("lp", (".lp",)),
    "qubo": Format("qbsolv", (".qubo",), r"(\s*c\b.*\n)*\s*p\s+qubo"),
    "pmed": Format("pmed", (), r"\s*\d+[ \t]+\d+[ \t]+\d+[ \t]*(\r|\n|$)"),
    "table": Format("points", (".csv", ".tsv"), ""),
}


def _recognise(path: Path) -> Format:
    for candidate in FORMATS.values():
        if path.suffix.lower() in candidate.suffixes:
            return candidate
    with path.open("rb") as file:
        # Without these bytes, the ASCII of a UTF-8 or UTF-16 file is all that is left.
        start = file.read(4096).translate(None, b"\0\xef\xbb\xbf\xfe\xff").decode("latin-1")
    return next(
        candidate
        for candidate in FORMATS.values()
        if candidate.opening is not None and re.match(candidate.opening, start)
    )


def read(path: str | os.PathLike[str], format: str | None = None, **options: Any) -> "Problem":
    """Read a problem for `solve` or `tune`.

    Parameters
    ----------
    format
        ``"table"``, ``"pmed"``, ``"lp"``, ``"qubo"`` or ``"dimod"``. By default it follows from the
        file's suffix, or else from how it starts.
    options
        For a table: ``k``, ``sites``, ``weight``, ``coordinates``, ``names``, ``metric`` and
        ``decimal``. For a p-median file: ``k``. For the others: ``maximize``, and for a constrained
        model ``integers``.
    """
    path = Path(path)
    if format is not None and format not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}, got {format!r}.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES:,} bytes.")
    reader = import_module(f"{__name__}.{(FORMATS[format] if format else _recognise(path)).module}").read
    for name in options.keys() - inspect.signature(reader).parameters.keys():
        raise InputError(f"The option {name!r} does not apply to a file like {path}.")
    return reader(path, **options)
