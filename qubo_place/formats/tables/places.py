"""Clients and sites from one to three tables: what each table holds, and how they are joined."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import MetricLike, Places, Source, no_columns
from qubo_place.core.labels import is_frame
from qubo_place.core.text import abbreviated
from qubo_place.formats.options import PlaceOptions
from qubo_place.formats.tables import long, wide, words
from qubo_place.formats.tables.points import (
    Axes,
    choose_axes,
    find_axes,
    find_names,
    read_points,
    with_split_points,
)
from qubo_place.formats.tables.sources import WORKBOOKS, TableReader
from qubo_place.formats.tables.table import Table, cell_text, split_names


def read(source: Source, options: PlaceOptions) -> Places:
    """Read clients, and from ``sites`` the candidates if they differ. Each is a path or a frame."""
    sites, distances, names, metric = options.sites, options.distances, options.names, options.metric
    reader, given, grid = (
        TableReader(options.decimal, options.ignore, options.keep),
        split_names(options.coordinates),
        _is_grid(sites),
    )
    ids, sites_in, sites_sheet, amounts = (
        options.ids,
        options.sites_in,
        options.sites_sheet,
        list(options.claimed),
    )
    table = _headed(reader, source, options.sheet, options.header)
    if sites_sheet is None and _same_workbook(source, sites):
        raise InputError(f"The sites are in {source} too, so name their sheet with --sites-sheet.")
    others = None
    if not grid and (sites is not None or sites_sheet is not None):
        others = _headed(reader, source if sites is None else sites, sites_sheet, None)
    measured = table if distances is None else reader(distances)
    reader.check_ignored()
    if names is not None and (others is None or others.find(names) is None):
        table.column(names)
    declared = options.format == "matrix" or distances is not None or sites_in is not None
    places = None
    if declared or ids is not None or given is None:
        clients = None if distances is None else table
        places = read_distances(measured, declared, split_names(ids), names, sites_in, clients, amounts)
    if places is None:
        return _read_located(table, others, grid, given, names, metric, amounts)
    if metric is not None or grid:
        raise InputError("The distances come from a table, so neither a metric nor a grid of sites applies.")
    return _joined(places, None if distances is None else table, others, given, names, amounts)


def _is_grid(sites: object) -> bool:
    return isinstance(sites, str) and sites == "grid"


def _same_workbook(source: Source, sites: "Source | None") -> bool:
    if sites is None or _is_grid(sites) or is_frame(source) or is_frame(sites):
        return False
    return Path(source).suffix.lower() in WORKBOOKS and Path(source).samefile(sites)


def _headed(reader: TableReader, source: Source, sheet: str | None, header: int | None) -> Table:
    """A table of clients or sites that is all words has its header in the first row."""
    table = reader(source, sheet, header)
    if not table.numeric and header is None and not table.has_header:
        first_is_point = len(with_split_points(table).header) > len(table.header)
        table = table if first_is_point else reader(source, sheet, int(table.lines[0]))
    return with_split_points(table)


def _claimed(table: Table, amounts: Iterable[str]) -> list[int]:
    return [at for at in map(table.find, amounts) if at is not None]


def read_distances(
    table: Table, declared: bool, ids: list[str] | None, names: str | None, sites_in: str | None,
    clients: Table | None, amounts: list[str],
) -> Places | None:  # fmt: skip
    """Return None for a table of points, unless it is ``declared`` to hold distances."""
    claimed, square = _claimed(table, amounts), ids is None and wide.is_square(table)
    axes = [] if square or ids is not None else find_axes(table)
    pair = None if square or ids is not None or sites_in else long.find_pair(table, bool(axes))
    listed = {text for at in range(len(clients.header)) for text in clients.texts(at)} if clients else set()
    if pair is not None or ids is not None:
        return long.read_long(table, pair, ids, listed, claimed)
    if declared or square or (not axes and wide.is_wide(table)):
        if clients is not None and sites_in is None and not square:
            across = [name for at, name in enumerate(table.header) if at != wide.id_column(table)]
            down = table.texts(wide.id_column(table) or 0)
            found = [2 * len(listed.intersection(side)) > len(side) for side in (down, across)]
            sites_in = None if found[0] == found[1] else "columns" if found[0] else "rows"
        id_at = None if clients or names is None else table.find(names)
        return wide.read_wide(table, id_at, sites_in, claimed, by_shape=not declared)
    if axes:
        _doubt_distances_beside(table, axes, claimed)
    return None


def _doubt_distances_beside(table: Table, axes: list[Axes], claimed: list[int]) -> None:
    """Ask about a table of points whose other columns are named like sites, or grow as distances do."""
    taken = {*claimed, *table.textual, wide.id_column(table), *(at for own in axes for at in own.columns)}
    others = [at for at in table.numeric if at not in taken]
    points = np.column_stack([table.cells_or_nan(at, 2000) for at in axes[0].columns])
    radial = [at for at in others[:20] if _grows_from_a_point(points, table.cells_or_nan(at, 2000))]
    corner = table.header[wide.id_column(table) or 0]
    from_corner = words.plain(corner) == "from" and (others or axes[0].kind == "unknown")
    # "Depot X" and "Depot Y" are a depot's coordinates beside its name, and else may be two depots.
    sites = axes[0].kind == "unknown" and words.mentions(axes[0].qualifier, words.SITE, words.OUTLET)
    if (
        (sites and axes[0].qualifier not in words.plain(corner))
        or wide.names_sites(table, others)
        or len(radial) > 1
        or from_corner
    ):
        raise table.question(
            f"the columns {table.headings(others or axes[0].columns)} may be distances to sites. Give "
            "--format "
            f"matrix if they are, or --coordinates '{','.join(table.header[at] for at in axes[0].columns)}'."
        )


def _grows_from_a_point(points: np.ndarray, values: np.ndarray) -> bool:
    """A squared distance from one point is a quadratic in the coordinates, which curves up along each."""
    if len(points) < 10 or not np.isfinite(points).all() or not (np.isfinite(values) & (values >= 0)).all():
        return False
    scaled = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-300)
    squares = (values / (values.max() or 1)) ** 2
    terms = np.column_stack([scaled**2, scaled, np.ones(len(points))])
    fit = np.linalg.lstsq(terms, squares, rcond=None)[0]
    curved = (fit[: points.shape[1]] > 0.02 * squares.std()).all()
    return bool(curved and np.var(terms @ fit - squares) < 0.1 * squares.var())


def located(
    table: Table, axes: Axes | None, names: str | None, metric: MetricLike, amounts: Collection[str]
) -> Places:
    """Read one table of points."""
    if axes is None:
        raise table.question(
            "it has no columns x and y, or latitude and longitude. Name the coordinates with --coordinates, "
            f"out of: {abbreviated(table.header)}. For distances give --format matrix or --ids, and for "
            "roads --format edges --problem kmedian."
        )
    taken = [*axes.columns, *_claimed(table, amounts)]
    name_at = find_names(table, names if names and table.find(names) is not None else None, taken)
    table, values, metric, description = read_points(table, axes, metric, name_at)
    texts = None if name_at is None else [name or str(at) for at, name in enumerate(table.texts(name_at))]
    reading = {
        "Names": "none; rows count from 0" if name_at is None else table.headings([name_at]),
        "Coordinates": description,
        "Sites": "the clients",
        "Unused": table.headings(at for at in range(len(table.header)) if at not in (*taken, name_at)),
    }
    return Places(
        names=texts and table.labelled(texts),
        points=values,
        metric=metric,
        client_column=table.amounts,
        site_column=table.amounts,
        reading=reading | table.notes,
    )


def with_sites(clients: Places, sites: Places, source: str) -> Places:
    if clients.metric != sites.metric:
        raise InputError(
            f"Of the clients and {source}, only one has latitude and longitude. Give both in the same "
            "coordinates."
        )
    clients.sites, clients.site_names, clients.site_column = sites.points, sites.names, sites.site_column
    about = [
        f"{heading.lower()}: {text}" for heading, text in sites.reading.items() if text and heading != "Sites"
    ]
    clients.reading["Sites"] = "; ".join([source, *about])
    return clients


def _read_located(
    table: Table,
    others: Table | None,
    grid: bool,
    given: list[str] | None,
    names: str | None,
    metric: MetricLike,
    amounts: list[str],
) -> Places:
    places = located(table, choose_axes(table, given), names, metric, amounts)
    if grid:
        places.sites, places.site_column, places.reading["Sites"] = "grid", no_columns, "a grid"
    if others is None:
        return places
    axes = choose_axes(
        others, given if given and all(others.find(name) is not None for name in given) else None
    )
    # The clients have shown that these coordinates are a plane.
    plane = "euclidean" if places.metric == "euclidean" and axes and axes.kind != "degrees" else None
    return with_sites(places, located(others, axes, names, metric or plane, amounts), others.source)


def _join(table: Table, ids: Sequence[Hashable], name: str | None, may_omit: bool) -> tuple[int, np.ndarray]:
    """Return the table's column of ids, and the place of each of its rows among ``ids``."""
    place = {cell_text(own): at for at, own in enumerate(ids)}
    fits = [
        # Row numbers can match numbered ids as well as the ids do, so a column's name settles a tie.
        (len(place.keys() & set(table.texts(at))), words.mentions(heading, words.ID, words.NAME))
        for at, heading in enumerate(table.header)
    ]
    best = [at for at, fit in enumerate(fits) if fit == max(fits)] if name is None else [table.column(name)]
    names = table.texts(best[0])
    if any(table.texts(at) != names for at in best[1:] if set(table.texts(at)) <= place.keys()):
        raise table.question(
            f"the ids of the distances fit each of {table.headings(best)}. Name one with --names."
        )
    table.refuse(
        best,
        np.repeat([own not in place for own in names], len(best)),
        "the table of distances has no id {!r}.",
    )
    wide.refuse_repeats(table, "id", names)
    if len(names) < len(place) and not may_omit:
        raise InputError(
            f"{table.source} has no row for {abbreviated(sorted(place.keys() - set(names)), 5)}."
        )
    return best[0], np.array([place[own] for own in names])


def _joined(
    places: Places,
    clients: Table | None,
    sites: Table | None,
    given: list[str] | None,
    names: str | None,
    amounts: list[str],
) -> Places:
    """Add what tables of clients and sites say to the distances. Coordinates then serve pictures alone."""
    assert places.distances is not None
    if sites is None and places.names == places.site_names:
        sites = clients
    found = []
    for axis, table in enumerate((clients, sites)):
        if table is None:
            continue
        ids = [places.names, places.site_names][axis] or ()
        column, rows = _join(
            table, ids, names if names and table.find(names) is not None else None, bool(axis)
        )
        places.distances = places.distances.take(rows, axis)
        axes = choose_axes(table, given)
        if axes is not None:
            found.append(
                (np.column_stack([table.numbers(at) for at in axes.columns]), axes.kind == "degrees")
            )
        used = {column, *_claimed(table, amounts), *(axes.columns if axes else ())}
        unused = table.headings(at for at in range(len(table.header)) if at not in used)
        if axis:
            places.site_names, places.site_column = [ids[row] for row in rows], table.amounts
        else:
            places.names, places.client_column = [ids[row] for row in rows], table.amounts
        if not axis or table is not clients:
            places.reading["Sites" if axis else "Names"] += (
                f"; joined to {table.source} by {table.header[column]}"
            )
            places.reading["Unused"] = "; ".join(filter(None, [places.reading["Unused"], unused]))
    if len(found) == 2 and found[0][1] == found[1][1]:
        places.points, places.sites = found[0][0], found[1][0]
        places.metric = "great-circle" if found[0][1] else None
    return places
