"""Tables of points: which columns are coordinates, whether they are degrees, and which holds names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qubo_place.core.inputs import ON_GLOBE, MetricLike
from qubo_place.formats.tables import words
from qubo_place.formats.tables.table import Table
from qubo_place.formats.tables.totals import statistics, totals

_LATITUDE = "lat(?:itud(?:e|ine)?|itüde)?|breite(?:ngrad)?|breedte(?:graad)?|широта|纬度|緯度"
_LONGITUDE = "lon(?:gitud(?:e|ine)?|g)?|lng|l(?:ä|ae)nge(?:ngrad)?|lengte(?:graad)?|долгота|经度|経度"
_PAIRS = {
    "degrees": (_LATITUDE, _LONGITUDE),
    "unknown": ("x", "y"),
    "projected": ("easting|rechtswert", "northing|hochwert"),
}
_ABOUT_AXES = re.compile("[ck]o+r|pos|utm|point|loc|wgs")
_WKT = re.compile(r"POINT ?Z? ?\((\S+) (\S+)(?: \S+)?\)", re.IGNORECASE)
_BOTH = re.compile(r"[(\[]?(-?\d+\.\d+), ?(-?\d+\.\d+)[)\]]?")
_LENGTH_UNIT = re.compile(r"[(\[_ ](k?m|mm|cm|mi|miles|ft|px)[)\]]?$", re.IGNORECASE)


class Axes(NamedTuple):
    """Columns of coordinates. Their names say ``degrees``, ``projected``, or nothing: ``unknown``."""

    columns: list[int]
    kind: str
    #: What the names have besides the axis, as ``store`` in "Store Latitude".
    qualifier: str = ""


def _qualifiers(table: Table, columns: Sequence[int], axis: str) -> dict[str, list[int]]:
    """Group the columns whose name has this axis in it by the rest of that name."""
    found: dict[str, list[int]] = {}
    for at in columns:
        name = words.plain(table.header[at])
        for match in re.finditer(axis, name):
            found.setdefault(f"{name[: match.start()]}|{name[match.end() :]}", []).append(at)
    return found


def find_axes(table: Table, columns: Sequence[int] | None = None) -> list[Axes]:
    """Return the pairs of columns whose names differ only in the axis, the plainest first."""
    columns = [at for at in table.numeric if at not in table.textual] if columns is None else columns
    found = []
    for kind, pair in _PAIRS.items():
        first, second, third = (_qualifiers(table, columns, axis) for axis in (*pair, "z"))
        for rest in (rest for rest in first if rest in second):
            spelt_apart = "x" in words.words(table.header[first[rest][0]]) or _ABOUT_AXES.search(rest)
            if kind == "unknown" and not spelt_apart:  # Max and May are no axes
                continue
            own = first[rest] + second[rest] + (third.get(rest, []) if kind == "unknown" else [])
            if len(first[rest]) > 1 or len(second[rest]) > 1:
                raise table.question(f"of {table.headings(own)}, name the coordinates with --coordinates.")
            measured = kind == "unknown" and _LENGTH_UNIT.search(table.header[own[0]])
            found.append(Axes(own, "projected" if measured else kind, rest.strip("|")))
    named = [
        [at for at in columns if words.mentions(table.header[at], re.compile(axis))]
        for axis in _PAIRS["degrees"]
    ]
    if (
        len(named[0]) == len(named[1]) == 1
        and named[0] != named[1]
        and not any(a.kind == "degrees" for a in found)
    ):
        found.append(Axes(named[0] + named[1], "degrees", "other"))
    numbered = [at for at in columns if re.fullmatch(r"x\d+", words.plain(table.header[at]))]
    if not found and len(numbered) > 1:
        found.append(Axes(numbered, "projected"))
    return sorted(found, key=lambda axes: (bool(axes.qualifier), axes.kind != "degrees"))


def choose_axes(table: Table, given: Sequence[str] | None) -> Axes | None:
    if given is not None:
        columns = [table.column(name) for name in given]
        named = [axes for axes in find_axes(table, columns) if len(axes.columns) == len(columns)]
        return named[0] if named else Axes(columns, "given")
    found = find_axes(table)
    if len(found) > 1 and found[0].qualifier and found[0].kind == found[1].kind:
        one, other = (",".join(table.header[at] for at in axes.columns) for axes in found[:2])
        raise table.question(f"it has several pairs of coordinates. Give --coordinates '{one}' or '{other}'.")
    if found:
        return found[0]
    columns = [at for at in table.numeric if at not in table.textual and table.header[at]]
    unnamed = not table.has_header or [table.header[at] for at in columns] == ["0", "1"]
    return Axes(columns, "given") if unnamed and len(columns) == 2 else None


def with_split_points(table: Table) -> Table:
    """Make two columns of one that holds whole points, as ``POINT (10.7 59.9)`` or ``59.9, 10.7``."""
    for at in table.textual:
        for pattern, axes in ((_WKT, "xy"), (_BOTH, "12")):
            if pattern.fullmatch(table.texts(at, 1)[0]) and not find_axes(table):
                cells = table.texts(at)
                parts = [
                    found.groups() if (found := pattern.fullmatch(cell)) else (cell, cell) for cell in cells
                ]
                header = [f"{table.header[at]} {axis}" for axis in axes]
                return replace(
                    table,
                    header=[*table.header[:at], *header, *table.header[at + 1 :]],
                    columns=[*table.columns[:at], *np.array(parts, object).T, *table.columns[at + 1 :]],
                )
    return table


def look_like_degrees(points: np.ndarray) -> bool:
    """Say whether points fit on the globe, and lie unlike those of a plane, which start near its origin."""
    sizes = np.abs(points).max(axis=0)
    if points.shape[1] != 2 or sizes.min() > 90 or sizes.max() > 180 or (points == np.rint(points)).all():
        return False
    low, high = points.min(axis=0), points.max(axis=0)
    gap, extent = np.maximum(low, -high).clip(0), high - low
    chance = (extent / np.maximum(gap + extent, 1e-9)) ** (len(points) - 1)
    worldwide = low.min() < -20 and extent.max() > 150 and sizes.max() > 100 and sizes.min() < 80
    return bool(worldwide or ((gap > 10) & (gap > extent / 2) & (chance < 0.01)).any())


def find_names(table: Table, given: str | None, taken: Collection[int]) -> int | None:
    """Return the column that names the rows: words before numbers, and distinct ones first."""
    if given is not None:
        return table.column(given)

    def fitness(at: int) -> tuple[bool, ...] | None:
        heading, textual, distinct = table.header[at], at in table.textual, table.is_distinct(at)
        named = words.mentions(heading, words.NAME, words.SITE, words.OUTLET, words.CLIENT)
        if textual:
            exact = words.plain(heading) == "name"
            return (exact or distinct, True, exact, named) if named or distinct else None
        is_id = words.mentions(heading, words.ID) or named or (at == 0 and (not heading or table.has_header))
        whole = at > 0 or bool(heading and named) or all(map(str.isalnum, table.texts(at, 50)))
        if distinct and is_id and whole and not words.mentions(heading, words.AMOUNT):
            return True, False, words.mentions(heading, words.NAME), bool(heading)
        return None

    fits = {at: fit for at in range(len(table.header)) if at not in taken and (fit := fitness(at))}
    return max(fits, key=fits.__getitem__, default=None)


class Points(NamedTuple):
    table: Table  # without its row of totals
    values: np.ndarray
    metric: MetricLike
    description: str


def read_points(table: Table, axes: Axes, metric: MetricLike, names: int | None) -> Points:
    """Read the coordinates, as latitude and longitude if the metric is on the globe."""
    table, columns = _without_blank_total(table, axes.columns), axes.columns
    degrees = metric in ON_GLOBE or (metric is None and axes.kind == "degrees")
    values = np.column_stack([table.numbers(at, 360 if degrees else np.inf) for at in columns])
    texts = None if names is None else table.texts(names)
    _doubt_totals(table, values, texts)
    placed = values[values.any(axis=1)]
    if metric is None and axes.kind in ("unknown", "given") and len(placed) and look_like_degrees(placed):
        order = "with X as the longitude" if axes.kind == "unknown" else "latitude first"
        raise table.question(
            f"the columns {table.headings(columns)} may be degrees. Give --metric great-circle if they are "
            f"({order}), or --metric euclidean for a plane."
        )
    description = table.headings(columns)
    if degrees and len(columns) == 2:
        if axes.kind in ("unknown", "projected") and np.abs(values[:, 1]).max() <= 90:
            columns, values = columns[::-1], values[:, ::-1]
        table.refuse(
            columns[:1], np.abs(values[:, 0]) > 90, "got {!r}, but a latitude is within 90 degrees of 0."
        )
        table.refuse(
            columns[1:], np.abs(values[:, 1]) > 360, "got {!r}, but a longitude is within 360 degrees of 0."
        )
        description = "latitude from {}, longitude from {}".format(*(table.header[at] for at in columns))
    _doubt_geocoding(table, values, texts, degrees)
    return Points(table, values, metric or ("great-circle" if degrees else "euclidean"), description)


def _without_blank_total(table: Table, coordinates: list[int]) -> Table:
    """A last row without coordinates, in which some column adds up, is no place."""
    if any(table.columns[at].dtype != object or table.columns[at][-1] for at in coordinates):
        return table
    filled = [at for at in table.numeric if at not in table.textual and table.columns[at][-1] != ""]
    adds_up = any(len(table) - 1 in totals(table.cells([at])) for at in filled)
    return table.without([len(table) - 1] if adds_up else [], "a total")


def _is_exact_sum(values: np.ndarray) -> bool:
    """Round numbers such as 10, 20 and 30 add up by chance."""
    parts = values[:-1]
    return bool(
        (parts > 0).all()
        and np.isclose(parts.sum(), values[-1], rtol=1e-9)
        and len(set(parts.tolist())) > 3
        and values[-1] > 30 * np.gcd.reduce(parts.clip(0, 2**53).astype(np.int64))
    )


def _doubt_totals(table: Table, values: np.ndarray, names: list[str] | None) -> None:
    last = len(table) - 1
    if values.shape[1] > 1:
        found = [at for at in totals(values) if at in (0, last) or (names and not names[at])]
        table.doubt_rows(found, names, "it holds the totals of the other rows", "place")
        central = [at for at in statistics(values, []) if at == last and (values != np.rint(values)).any()]
        table.doubt_rows(central if names else [], names, "it lies at the mean of the other rows", "place")
    for column in (at for at in table.numeric[:30] if at not in table.textual and last > 3):
        if table.columns[column][-1] != "" and _is_exact_sum(table.cells_or_nan(column)):
            table.doubt_rows([last], names, f"its {table.header[column]} is the sum of the others", "place")
    if names and last and words.mentions(names[last], words.TOTAL):
        table.doubt_rows([last], names, "it is named like a row of totals", "place")
    if names and last > 1 and not names[last] and all(names[:last]):
        table.doubt_rows([last], names, "it alone has no name, like a row of totals", "place")


def _doubt_geocoding(table: Table, values: np.ndarray, names: list[str] | None, degrees: bool) -> None:
    placed = values[values.any(axis=1)]
    if len(placed) < 2 or (degrees and (placed == np.rint(placed)).all()):
        return
    gap = np.abs(placed).max(axis=1).min()
    if gap > (2 if degrees else max(1000, 3 * np.ptp(placed, axis=0).max())):
        unplaced = np.flatnonzero(~values.any(axis=1))
        table.doubt_rows(unplaced, names, "it lies at 0, 0, where a failed lookup puts an address", "place")
    if degrees and len(placed) > 4 and values.shape[1] == 2:
        off, swapped = (np.hypot(*(own - np.median(placed, axis=0)).T) for own in (values, values[:, ::-1]))
        strays = np.flatnonzero((off > 5 + 4 * np.median(off)) & (swapped < off / 4))
        table.doubt_rows(strays, names, "its latitude and longitude seem to be swapped", "place")
