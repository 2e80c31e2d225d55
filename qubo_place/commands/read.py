"""`read`: files in, problems out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import qubo_place.problems  # noqa: F401 (it registers ours)
from qubo_place.core.checks import check_memory, one_of
from qubo_place.core.errors import InputError, WrongArgument, as_input_errors
from qubo_place.core.files import PathLike
from qubo_place.core.inputs import Network, Places, Source
from qubo_place.core.labels import is_frame
from qubo_place.core.limits import gc_paused
from qubo_place.core.options import FormatOptions, ProblemOptions
from qubo_place.core.problem import Problem
from qubo_place.core.registry import PROBLEMS, problem_class
from qubo_place.formats import FORMATS, recognise
from qubo_place.formats.options import TableOptions

MOST_BYTES = 1_000_000_000
# What a file takes in memory once its cells are strings.
_MEMORY_PER_FILE_BYTE = 25
_HOLDINGS: dict[type, str] = {Places: "places", Network: "a graph"}


def read(path: Source, format: str | None = None, problem: str | None = None, **options: object) -> Problem:
    """Read a problem for `solve`, `tune` or `compare`.

        Parameters
        ----------
        path
            A file, or a pandas DataFrame, which is read as the same table in a file would be.
        format
            One of {formats}.
            By default it follows from the file's suffix, or else from how it starts.
        problem
            One of {problems}, or one that was registered.
            By default it is what files of this format usually hold, or k-median if ``k`` is given for points.
    {options}

        Raises
        ------
        InputError
            If the file is wrong, an option does not apply to it, or a doubt would change the answer. The
            message then names the option that settles it.
    """
    return read_all([path], format, problem, **options)[0]


read.__doc__ = (read.__doc__ or "").format(
    formats=", ".join(FORMATS),
    problems=", ".join(PROBLEMS),
    options="\n".join(
        f"    {own.name}\n        {own.metadata['flag'].help}"
        for own in (*ProblemOptions.flags(), *FormatOptions.flags())
    ),
)


@as_input_errors()
def read_all(
    sources: Sequence[Source], format: str | None = None, problem: str | None = None, **options: object
) -> list[Problem]:
    """Read several files. An option goes to those that take it, and at least one must."""
    for argument, value, choices in (("format", format, FORMATS), ("problem", problem, PROBLEMS)):
        if value is not None:
            one_of(argument, value, choices)
    problems, taken = zip(*(_read(source, format, problem, options) for source in sources), strict=True)
    if unused := options.keys() - set().union(*taken):
        source = "this frame" if is_frame(sources[0]) else f"a file like {sources[0]}"
        raise InputError(
            f"The option {min(unused)!r} does not apply to {source}, read as {problems[0].name}."
        )
    return list(problems)


def _read(
    source: Source, format: str | None, problem: str | None, given: dict[str, object]
) -> tuple[Problem, list[str]]:
    """Return the problem, and the options that it and its format take."""
    source = source if is_frame(source) else _checked_path(source)
    name = format or (recognise(source) if isinstance(source, Path) else "table")
    candidates = [problem] if problem else FORMATS[name].problems
    # TSPLIB's points are a tour, unless options such as k show that they are meant for k-median.
    problem_type = max(
        map(problem_class, candidates),
        key=lambda problem_type: len(given.keys() & problem_type.options.declared()),
    )
    if Path in problem_type.reads and isinstance(source, Path):
        return problem_type.from_input(
            source, problem_type.options.take(given)
        ), problem_type.options.declared()
    chosen = FORMATS[problem_type.table_format if format is None and name == "table" else name]
    if is_frame(source) and not issubclass(chosen.options, TableOptions):
        raise InputError(
            f"A frame is a table, and cannot be read in the format {format or problem_type.table_format!r}."
        )
    options = replace(
        chosen.options.take(given), format=format, claimed=problem_type.options.take(given).columns()
    )
    with gc_paused():
        found = import_module(f"qubo_place.formats.{chosen.module}").read(source, options)
    if not isinstance(found, problem_type.reads):
        what = "This frame" if is_frame(source) else source
        raise InputError(
            f"{what} holds {_HOLDINGS.get(type(found), 'a problem of its own')}, and cannot be read as "
            f"{problem_type.name}."
        )
    built = problem_type.from_input(found, problem_type.options.take(getattr(found, "stated", {}) | given))
    return built, chosen.options.declared() + problem_type.options.declared()


def _checked_path(source: PathLike) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise WrongArgument(f"Expected the path of a file, or a DataFrame, got {type(source).__name__}.")
    path = Path(source)
    if (size := path.stat().st_size) > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES:,} bytes.")
    check_memory(_MEMORY_PER_FILE_BYTE * size, f"Reading {path}", "Split the file, or pass arrays in Python.")
    return path
