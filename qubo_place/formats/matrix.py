"""Tables of distances: wide, with a column for each site, or long, with a row for each pair."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.tables import Table, is_number, plain, read_table, split_names
from qubo_place.inputs import Column, Places
from qubo_place.problem import abbreviated
from qubo_place.spaces import check_size

DISTANCES = ("distance", "dist", "km", "miles", "cost", "time", "traveltime", "minutes", "duration", "length")
_CLIENT = re.compile("client|customer|demand|tract|house|patient")
_SITE = re.compile("site|facility|store|depot|warehouse|candidate|hub|plant|cent(er|re)")
_FROM, _TO = re.compile("^(from|orig|source|start|i$)"), re.compile("^(to(?![tw])|dest|target|end|j$)")
_WEIGHTS = ("demand", "weight", "population", "households", "people", "pop")
_SUMMARIES = ("total", "sum", "average", "mean", "min", "minimum", "max", "maximum", "capacity")
_LIKE_A_DISTANCE = re.compile("distance|kilomet|miles|minutes|traveltime")


def _distance_column(table: Table) -> int | None:
    found = table.find(*DISTANCES)
    like = [at for at, name in enumerate(table.header) if _LIKE_A_DISTANCE.search(plain(name))]
    return like[0] if found is None and len(like) == 1 else found


def _id_columns(table: Table) -> list[int]:
    """Return the two columns that name a long table's pairs, in their order, or none."""
    distance = _distance_column(table)
    if distance is None:
        return []
    names = {
        at: plain(name)
        for at, name in enumerate(table.header)
        if at != distance and name and plain(name) not in (*_WEIGHTS, "capacity")
    }
    roles = [
        [at for at, name in names.items() if role.search(name)][:1] for role in (_CLIENT, _SITE, _FROM, _TO)
    ]
    wordy = [
        at
        for at, name in names.items()
        if name.endswith(("name", "id")) or not is_number(table.rows[0][1][at])
    ]
    choices = roles[0] + roles[1], roles[2] + roles[3], wordy, list(names)
    return next((columns for columns in choices if len(set(columns)) == len(columns) == 2), [])


def _with_header(table: Table) -> Table:
    """Take a first row of numbered sites for the header that it is."""
    first = table.rows[0][1]
    if table.has_header or is_number(first[0]) or len(table.rows) < 2:
        return table
    return replace(table, header=first, rows=table.rows[1:], has_header=True)


def _is_square(table: Table) -> bool:
    if table.has_header:
        sites = [name for name in table.header[1:] if plain(name) not in _WEIGHTS]
        return len(table.rows) > 1 and sorted(sites) == sorted(table.texts(0))
    return len(table.rows) == len(table.header) > 2 and all(
        not cells[at].strip("0.,") for at, (_, cells) in enumerate(table.rows)
    )


def recognised(table: Table, has_coordinates: bool) -> bool:
    """Say whether a table plainly holds distances."""
    wide, pair = _with_header(table), _id_columns(table)
    if _is_square(wide):
        return True
    if pair and all(len(set(table.texts(at))) < len(table.rows) for at in pair):
        return not has_coordinates or len(set(zip(*map(table.texts, pair), strict=True))) == len(table.rows)
    if has_coordinates or not wide.has_header or len(wide.header) < 3:
        return False
    corner, sites = plain(wide.header[0]), [name for name in wide.header[1:] if plain(name) not in _WEIGHTS]
    stems = {re.sub(r"[\W_]*(\d+|(?<![A-Za-z])[A-Za-z])$", "", name).casefold() for name in sites}
    if (sites and all(_SITE.search(name.casefold()) for name in sites)) or stems == {"s"}:
        return True
    unlabelled = not corner and not is_number(wide.rows[0][1][0])
    return bool(unlabelled or _FROM.search(corner) or (len(stems) == 1 and _CLIENT.search(corner)))


def _refuse_negative(table: Table, columns: Sequence[int], values: np.ndarray) -> np.ndarray:
    for at in np.flatnonzero((values < 0).any(axis=0))[:1]:
        table.refuse(columns[at], values[:, at] < 0, "a distance must not be negative")
    return values


def _wide(table: Table, about_clients: Collection[str | None]) -> Places:
    table = _with_header(table)
    if len(table.header) > 1 and all(
        re.search(r"[^\W\d]", cell) and plain(cell) != "inf" for cell in table.texts(1)
    ):
        raise InputError(
            f"{table.path} has names in column {table.header[1]!r}, where a wide table has "
            "distances. If it has a "
            "row for each pair, name its columns with --ids CLIENT,SITE,DISTANCE."
        )
    table.refuse(
        0,
        np.array([plain(name) in _SUMMARIES for name in table.texts(0)]),
        "that row is no client; delete it",
    )
    # A column such as demand describes the client, and is no site.
    others = {*_WEIGHTS, *_SUMMARIES, *map(plain, filter(None, about_clients))}
    columns = [
        at for at in range(table.has_header, len(table.header)) if plain(table.header[at]) not in others
    ]
    if not columns:
        raise InputError(f"{table.path} has no column of distances beside its column of names.")
    places = Places(
        f"distances from a table with a row for each client{table.note}", client_column=table.amounts([])
    )
    if left_out := [
        table.header[at] for at in range(table.has_header, len(table.header)) if at not in columns
    ]:
        places.origin += f"; not sites: {abbreviated(left_out)}"
    if table.has_header:
        places.names, sites = table.texts(0), [table.header[at] for at in columns]
        for side, ids in (("client", places.names), ("site", sites)):
            _refuse_repeats(table, side, ids)
        if set(sites) == set(places.names):
            column_of = dict(zip(sites, columns, strict=True))
            sites, columns = places.names, [column_of[name] for name in places.names]
        places.site_names = sites
    if places.names == places.site_names and len(columns) == len(table.rows):
        table = _completed(table, columns)
    places.distances = _refuse_negative(table, columns, table.numbers(columns, infinite=True))
    return places


def _completed(table: Table, columns: list[int]) -> Table:
    """Fill in a square table's diagonal, and one of its triangles, where all of it is left blank."""
    cells = np.array([[row[at] for at in columns] for _, row in table.rows], object)
    blank = (cells == "") | (cells == "-")
    if not blank.any():
        return table
    if blank.diagonal().all():
        np.fill_diagonal(cells, "0")
    for side in (below := np.tri(len(cells), k=-1, dtype=bool), below.T):
        if blank[side].all() and len(cells) > 2:
            cells[side] = cells.T[side]
    rows = np.array([row[: len(table.header)] for _, row in table.rows], object)
    rows[:, columns] = cells
    return replace(
        table, rows=[(line, row) for (line, _), row in zip(table.rows, rows.tolist(), strict=True)]
    )


def _refuse_repeats(table: Table, side: str, ids: Sequence[Hashable]) -> None:
    seen = set()
    for name in ids:
        if name in seen or name == "":
            raise InputError(f"{table.path} names the {side} {name!r} twice, or leaves a name empty.")
        seen.add(name)


def _per_id(table: Table, column: int, codes: np.ndarray, count: int) -> Column:
    """Return what reads a column of a long table that has one value for each id."""

    def values_of(name: str) -> tuple[np.ndarray, str]:
        values, spelt = table.amounts([])(name)
        each = np.full(count, np.nan)
        known, first = np.unique(codes, return_index=True)
        each[known] = values[first]
        table.refuse(
            table.column(name),
            each[codes] != values,
            f"an earlier row has another for this {table.header[column]}",
        )
        if np.isnan(each).any():
            raise InputError(
                f"{table.path} gives no {spelt} for a place that is never its {table.header[column]}."
            )
        return each, spelt

    return values_of


def _client_first(table: Table, pair: list[int], clients: Table | None) -> list[int]:
    """Tell the clients' column from the sites': by a table of clients, by name, by demand, or by number."""
    ids = [table.texts(at) for at in pair]
    distinct = [set(names) for names in ids]
    listed = set() if clients is None else {cell for _, cells in clients.rows for cell in cells}
    weight = table.find(*_WEIGHTS)
    if distinct[0] & distinct[1] and abs(len(distinct[0]) - len(distinct[1])) <= 1:
        return pair
    scores = [
        (
            names <= listed,
            bool(_CLIENT.search(plain(table.header[at]))) - bool(_SITE.search(plain(table.header[at]))),
            weight is not None and len(set(zip(column, table.texts(weight), strict=True))) == len(names),
            len(names),
        )
        for at, column, names in zip(pair, ids, distinct, strict=True)
    ]
    if (
        scores[0][:3] == scores[1][:3]
        and scores[0] < scores[1]
        and _FROM.search(plain(table.header[pair[0]]))
    ):
        one, other = (table.header[at] for at in pair)
        raise InputError(
            f"In {table.path}, the clients may be {one}, or {other}, which has more ids. Name the "
            "clients first: "
            f"--ids {one},{other} or --ids {other},{one}."
        )
    return pair if scores[0] >= scores[1] else pair[::-1]


def _long(table: Table, client: int, site: int, distance: int) -> Places:
    texts = table.texts(client), table.texts(site)
    for column, names in zip((client, site), texts, strict=True):
        table.refuse(column, np.array([not name for name in names]), "the cell must not be empty")
    values = _refuse_negative(table, [distance], table.numbers([distance], infinite=True))[:, 0]
    ids = [list(dict.fromkeys(names)) for names in texts]
    everyone = list(dict.fromkeys(ids[0] + ids[1]))
    # A triangle of pairs among one set of places lacks one place on each side.
    one_set = (
        len(everyone) > 2
        and len(everyone) - min(map(len, ids)) <= 1
        and not (_CLIENT.search(plain(table.header[client])) and len(ids[0]) != len(ids[1]))
        and (set(ids[0]) == set(ids[1]) or len(ids[0]) == len(ids[1]))
    )
    ids = [everyone, everyone] if one_set else ids
    check_size(len(ids[0]), len(ids[1]))
    places = [{name: at for at, name in enumerate(names)} for names in ids]
    rows, columns = (
        np.array([place[name] for name in names]) for place, names in zip(places, texts, strict=True)
    )
    distances = np.full((len(ids[0]), len(ids[1])), np.nan)
    cells, first = np.unique(rows * len(ids[1]) + columns, return_index=True)
    distances.flat[cells] = values[first]
    table.refuse(
        distance, distances[rows, columns] != values, "an earlier row gives this pair another distance"
    )
    names = [table.header[at] for at in (distance, client, site)]
    origin = "column {}, with clients in {} and sites in {}".format(*names) + table.note
    if one_set and not _CLIENT.search(plain(table.header[client])):
        if np.isnan(distances[columns, rows][rows != columns]).all():
            distances, origin = np.fmin(distances, distances.T), f"{origin}, and the same back"
        np.fill_diagonal(distances, np.nan_to_num(distances.diagonal(), posinf=np.inf))
    if missing := int(np.isnan(distances).sum()):
        distances[np.isnan(distances)] = np.inf
        origin += f"; {missing:,} missing pair{'s' * (missing != 1)} forbidden"
    return Places(
        origin,
        ids[0],
        ids[1],
        distances=distances,
        client_column=_per_id(table, client, rows, len(ids[0])),
        site_column=_per_id(table, site, columns, len(ids[1])),
    )


def from_table(
    table: Table, ids: Sequence[str] | None, clients: Table | None, about_clients: Collection[str | None]
) -> Places:
    """``ids`` names a long table's columns of clients and of sites, and perhaps of distances."""
    distance = _distance_column(table)
    if ids is not None:
        columns = [table.column(name) for name in ids] + (
            [distance] if len(ids) == 2 and distance is not None else []
        )
        if len(set(columns)) != 3 or len(columns) != 3:
            raise InputError(
                f"--ids takes CLIENT,SITE,DISTANCE: three columns out of {abbreviated(table.header)}."
            )
        return _long(table, *columns)
    pair = _id_columns(table)
    if distance is None or _is_square(_with_header(table)):
        return _wide(table, about_clients)
    if not pair:
        raise InputError(
            f"It is not clear which columns of {table.path} name the pairs. Give --ids CLIENT,SITE."
        )
    client, site = _client_first(table, pair, clients)
    return _long(table, client, site, distance)


def join(table: Table, ids: Sequence[Hashable], name: str | None, may_omit: bool) -> tuple[int, np.ndarray]:
    """Return the table's column of ids, and the place of each of its rows among ``ids``."""
    place = {str(own): at for at, own in enumerate(ids)}
    shared = [len(place.keys() & set(table.texts(at))) for at in range(len(table.header))]
    # Row numbers can match numbered ids as well as the ids do, so a column's name settles a tie.
    named = [bool(re.search("id$|name", plain(own))) for own in table.header]
    column = (
        max(range(len(shared)), key=lambda at: (shared[at], named[at]))
        if name is None
        else table.column(name)
    )
    names = table.texts(column)
    table.refuse(
        column, np.array([own not in place for own in names]), "the table of distances has no such id"
    )
    _refuse_repeats(table, "id", names)
    if len(names) < len(place) and not may_omit:
        raise InputError(f"{table.path} has no row for {abbreviated(sorted(place.keys() - set(names)), 5)}.")
    return column, np.array([place[own] for own in names])


def read(
    path: Path,
    ids: Sequence[str] | str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    weight: str | None = None,
    demand: str | None = None,
) -> Places:
    return from_table(read_table(path, DISTANCES, decimal, sheet), split_names(ids), None, (weight, demand))
