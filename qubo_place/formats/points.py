"""Tables of points: which columns are coordinates, names and weights."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.tables import Table, plain, read_table
from qubo_place.kmedian.problem import KMedian

_LATITUDE, _LONGITUDE = ("latitude", "lat"), ("longitude", "lon", "long", "lng")
_NAMES = ("name", "label", "city", "town", "place", "site", "store", "customer", "client", "id")


def _coordinates(table: Table, given: Sequence[str] | None) -> tuple[list[int], bool]:
    """Return the columns, and whether they are latitude and longitude, in that order."""
    if given is not None:
        columns = [table.column(name) for name in given]
        latitudes, longitudes = (
            [at for at in columns if plain(table.header[at]) in names] for names in (_LATITUDE, _LONGITUDE)
        )
        geographic = len(columns) == 2 and len(latitudes) == len(longitudes) == 1
        return latitudes + longitudes if geographic else columns, geographic
    latitude, longitude = table.find(*_LATITUDE), table.find(*_LONGITUDE)
    if latitude is not None and longitude is not None:
        return [latitude, longitude], True
    axes = [table.find(axis, f"{axis}coord", f"{axis}coordinate") for axis in "xyz"]
    if None not in axes[:2]:
        return [at for at in axes if at is not None], False
    numbered = [at for at, name in enumerate(table.header) if re.fullmatch(r"x\d+", plain(name))]
    if len(numbered) > 1:
        return numbered, False
    if not table.has_header and len(table.header) == 2:
        return [0, 1], False
    raise InputError(
        f"{table.path} has no columns x and y, or latitude and longitude. Name the coordinates with "
        "--coordinates, "
        f"out of: {', '.join(table.header)}."
    )


def _points(
    table: Table, columns: list[int], geographic: bool, extra: list[int], decimal: str | None
) -> np.ndarray:
    line, cells = table.rows[-1]
    if {plain(cell) for cell in cells[:2]} & {"total", "totals", "grandtotal", "sum"}:
        raise InputError(
            f"{table.path}, row {line}: this looks like a row of totals, not a point. Delete it."
        )
    values = table.numbers(columns + extra, decimal)
    limits = [(-90, 90), (-360, 360)] if geographic else [(-np.inf, np.inf)] * len(columns)
    for at, (column, (low, high)) in enumerate(
        zip(columns + extra, limits + [(0, np.inf)] * len(extra), strict=True)
    ):
        for row in np.flatnonzero((values[:, at] < low) | (values[:, at] > high))[:1]:
            rule = (
                "a weight must not be negative"
                if at >= len(columns)
                else f"it must be between {low} and {high} degrees"
            )
            raise InputError(
                f"{table.path}, row {table.rows[row][0]}, column {table.header[column]!r}: got "
                f"{values[row, at]:g}, but {rule}."
            )
    return values


def _names(table: Table, given: str | None) -> list[str] | None:
    column = table.find(*_NAMES) if given is None else table.column(given)
    return None if column is None else [name or str(at) for at, name in enumerate(table.texts(column))]


def read(
    path: Path,
    k: int | None = None,
    sites: str | os.PathLike[str] | None = None,
    weight: str | None = None,
    coordinates: Sequence[str] | str | None = None,
    names: str | None = None,
    metric: str | None = None,
    decimal: str | None = None,
) -> KMedian:
    """Read clients, and from ``sites`` the candidates if they differ. Columns go by name, in any case."""
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}.")
    given = [name.strip() for name in coordinates.split(",")] if isinstance(coordinates, str) else coordinates
    known = {"x", "x1", *_LATITUDE, *map(plain, given or ())}
    table = read_table(path, known)
    columns, geographic = _coordinates(table, given)
    metric = metric or ("great-circle" if geographic else "euclidean")
    on_globe = metric == "great-circle" and len(columns) == 2
    values = _points(table, columns, on_globe, [] if weight is None else [table.column(weight)], decimal)
    if k is None:
        raise InputError("A table of points does not say how many sites to open. Give that with -k.")
    options = {"client_names": _names(table, names), "weights": None if weight is None else values[:, -1]}
    if sites is not None:
        others = read_table(Path(sites), known)
        site_columns, also_geographic = _coordinates(others, given)
        if also_geographic != geographic:
            raise InputError(
                f"Of {path} and {sites}, only one has latitude and longitude. Give both in the same "
                "coordinates."
            )
        own_names = names if names is not None and others.find(names) is not None else None
        options |= {
            "sites": _points(others, site_columns, on_globe, [], decimal),
            "site_names": _names(others, own_names),
        }
    problem = KMedian.from_points(values[:, : len(columns)], k, metric=metric, **options)
    weighting = "unweighted" if weight is None else f"weighted by {table.header[table.column(weight)]}"
    problem.origin += f" on columns {', '.join(table.header[at] for at in columns)}; {weighting}"
    return problem
