"""Tables of points: which columns are coordinates and which are names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats import matrix
from qubo_place.formats.tables import Table, is_number, plain, read_table, split_names
from qubo_place.inputs import Places, no_columns
from qubo_place.problem import abbreviated

_LATITUDE, _LONGITUDE = ("latitude", "lat"), ("longitude", "lon", "long", "lng")
_NAMES = ("name", "label", "city", "town", "place", "site", "store", "customer", "client", "id")


def _coordinates(table: Table, given: Sequence[str] | None) -> tuple[list[int], bool]:
    """Return the columns, if any, and whether they are latitude and longitude, in that order."""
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
    if None not in (axes := [table.find("easting"), table.find("northing")]):
        return [at for at in axes if at is not None], False
    numbered = [at for at, name in enumerate(table.header) if re.fullmatch(r"x\d+", plain(name))]
    if len(numbered) > 1:
        return numbered, False
    return [0, 1] if not table.has_header and len(table.header) == 2 else [], False


def _no_coordinates(table: Table) -> InputError:
    return InputError(
        f"{table.path} has no columns x and y, or latitude and longitude. Name the coordinates with "
        f"--coordinates, out of: {abbreviated(table.header)}. For a table of distances, give "
        "--format matrix or --ids."
    )


def _points(table: Table, columns: list[int], on_globe: bool, beside: list[int]) -> np.ndarray:
    table.refuse_totals()
    # A column of weights may show the decimal mark that the coordinates leave open.
    values = table.numbers(columns + beside)[:, : len(columns)]
    for at, limit in enumerate((90, 360) if on_globe else ()):
        table.refuse(
            columns[at], np.abs(values[:, at]) > limit, f"it must be between -{limit} and {limit} degrees"
        )
    return values


def _names(table: Table, given: str | None) -> list[str] | None:
    column = table.find(*_NAMES) if given is None else table.column(given)
    if column is None and table.has_header:  # any column of distinct words will do
        words = (
            at
            for at, cell in enumerate(table.rows[0][1][: len(table.header)])
            if cell and not is_number(cell)
        )
        column = next((at for at in words if len(set(table.texts(at))) == len(table.rows)), None)
    return None if column is None else [name or str(at) for at, name in enumerate(table.texts(column))]


def _sites_table(
    path: Path, sites: Any, sheet: str | None, known: set[str], decimal: str | None
) -> Table | None:
    if sites == "grid" or (sites is None and sheet is None):
        return None
    if sheet is None and path.suffix.lower() == ".xlsx" and path.samefile(sites):
        raise InputError(f"The sites are in {path} too, so name their sheet with --sites-sheet.")
    return read_table(Path(sites or path), known, decimal, sheet, numeric=False)


def read(
    path: Path,
    sites: str | os.PathLike[str] | None = None,
    distances: str | os.PathLike[str] | None = None,
    coordinates: Sequence[str] | str | None = None,
    names: str | None = None,
    ids: Sequence[str] | str | None = None,
    metric: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    sites_sheet: str | None = None,
    weight: str | None = None,
    demand: str | None = None,
) -> Places:
    """Read clients, and from ``sites`` the candidates if they differ. Columns go by name, in any case."""
    given = split_names(coordinates)
    known = {"x", "x1", *_LATITUDE, *matrix.DISTANCES, *map(plain, given or ())}
    table = read_table(path, known, decimal, sheet, numeric=distances is None)
    others = _sites_table(path, sites, sites_sheet, known, decimal)
    columns, geographic = _coordinates(table, given)
    # A long table of distances may list coordinates too, and a wide one may have sites named X and Y.
    measured = (
        given is None and distances is None and (ids is not None or matrix.recognised(table, bool(columns)))
    )
    if measured or distances is not None:
        if metric is not None or sites == "grid":
            raise InputError(
                "The distances come from a table, so neither a metric nor a grid of sites applies."
            )
        source = table if measured else read_table(Path(distances or ""), matrix.DISTANCES, decimal)
        places = matrix.from_table(source, split_names(ids), None if measured else table, (weight, demand))
        return _joined(places, None if measured else table, others, given, names)
    if not columns:
        raise _no_coordinates(table)
    metric = metric or ("great-circle" if geographic else "euclidean")
    on_globe = metric == "great-circle" and len(columns) == 2
    own = table.amounts(columns)
    places = Places(
        f"on columns {', '.join(table.header[at] for at in columns)}{table.note}",
        _names(
            table,
            None
            if names and others and others.find(names) is not None and table.find(names) is None
            else names,
        ),
        points=_points(table, columns, on_globe, [] if weight is None else [table.column(weight)]),
        sites=sites,
        metric=metric,
        client_column=own,
        site_column=own if sites is None else no_columns,
    )
    if others is not None:
        site_columns, also_geographic = _coordinates(others, given)
        if not site_columns:
            raise _no_coordinates(others)
        if also_geographic != geographic:
            raise InputError(
                f"Of {path} and {sites}, only one has latitude and longitude. Give both in the same "
                "coordinates."
            )
        places.sites, places.site_column = (
            _points(others, site_columns, on_globe, []),
            others.amounts(site_columns),
        )
        places.origin += others.note.replace("; sheet", "; sites on sheet")
        places.site_names = _names(others, names if names and others.find(names) is not None else None)
    return places


def _joined(
    places: Places, clients: Table | None, sites: Table | None, given: Sequence[str] | None, names: str | None
) -> Places:
    """Add what tables of clients and sites say to the distances. Coordinates then serve pictures alone."""
    assert places.distances is not None
    if sites is None and clients is not None and places.names == places.site_names:
        sites = clients
    found = []
    for axis, table in enumerate((clients, sites)):
        if table is None:
            continue
        ids = [places.names, places.site_names][axis] or ()
        column, rows = matrix.join(
            table, ids, names if names and table.find(names) is not None else None, bool(axis)
        )
        places.distances = places.distances.take(rows, axis)
        columns, geographic = _coordinates(table, given)
        found.append((_points(table, columns, geographic, []) if columns else None, geographic))
        if axis:
            places.site_names, places.site_column = table.texts(column), table.amounts([])
        else:
            places.names, places.client_column = table.texts(column), table.amounts([])
        places.origin += f"; joined to {table.path.name} by {table.header[column]}" * (
            not axis or sites is not clients
        )
    if len(found) == 2 and all(points is not None for points, _ in found) and found[0][1] == found[1][1]:
        places.points, places.sites = found[0][0], found[1][0]
        places.metric = "great-circle" if found[0][1] else None
    return places
