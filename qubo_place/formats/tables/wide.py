"""Wide tables of distances, with a row for each client and a column for each site."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Places
from qubo_place.core.text import abbreviated
from qubo_place.formats.tables import words
from qubo_place.formats.tables.points import find_axes, look_like_degrees
from qubo_place.formats.tables.table import Table
from qubo_place.formats.tables.totals import statistics, totals

_LINES_TO_JUDGE_BY = 2000
# Numbers, single letters and short codes. A longer word in capitals is a name like any other.
_CODES = re.compile(r"(?<![^\W\d_])([A-Z]{1,3}|[a-z])(?![^\W\d_])|\d+")


def id_column(table: Table) -> int | None:
    """Return the column that names the rows, if any does."""
    if table.textual:
        return next((at for at in table.textual if table.is_distinct(at)), table.textual[0])
    corner, ids = table.header[0], table.texts(0)
    if not table.has_header or not table.is_distinct(0):
        return None
    if set(ids) <= set(table.header[1:]) or not corner:
        return 0
    if _follow_a_pattern(table.header)[0] or corner in table.kept:
        return None
    worded = words.mentions(
        corner, words.ID, words.NAME, words.ORIGIN, words.CLIENT, words.SITE, words.OUTLET
    )
    steps = np.diff([int(id_) for id_ in ids]) if all(map(str.isdecimal, ids)) else np.zeros(1)
    return (
        0 if worded or (steps > 0).sum() == len(steps) > 5 or (steps == 1).sum() == len(steps) > 1 else None
    )


def is_square(table: Table) -> bool:
    """Say whether the rows' ids head columns too, or a table without ids has a zero diagonal."""
    ids = id_column(table)
    if ids is not None and table.has_header:
        return len(set(table.texts(ids)) & set(table.header)) > max(1, len(table) / 2)
    columns = [at for at in range(len(table.header)) if at != ids]
    return len(table) == len(columns) > 2 and not any(
        table.texts(column, row + 1)[row].strip("0.,-+eE") for row, column in enumerate(columns)
    )


def names_sites(table: Table, columns: Sequence[int]) -> bool:
    """Say whether the headers plainly are places that distances lead to."""
    headers = [table.header[at] for at in columns if not _is_attribute(table.header[at])]
    places = [
        name for name in headers if words.site_likeness("", [name]) or words.mentions(name, words.DESTINATION)
    ]
    corner = table.header[id_column(table) or 0]
    return len(headers) > 1 and (len(places) > max(1, len(headers) / 2) or bool(re.search(r"[/\\]", corner)))


def is_wide(table: Table) -> bool:
    """Say whether a table without coordinates holds distances, and not features that we do not know."""
    ids = id_column(table)
    columns = [at for at in table.numeric if at != ids and at not in table.textual]
    if not table.has_header or len(columns) < 2:
        return False
    corner = "name" if ids is None else table.header[ids]
    if {words.plain(table.header[at]) for at in columns if not _is_attribute(table.header[at])} == {
        "east",
        "north",
    }:
        return False
    if names_sites(table, columns) or words.mentions(corner, words.ORIGIN):
        return True
    own = [at for at in columns if not _is_attribute(table.header[at])]
    if (
        ids is None
        or len(own) < 2
        or any(re.match(r"-\d", cell) for at in own[:20] for cell in table.texts(at, 20))
    ):
        return False
    for pair in pairwise(table.cells_or_nan(at) for at in own[:10]):
        points = np.column_stack(pair)[np.isfinite(pair).all(axis=0)]
        if len(points) and (len(own) == 2 or (points != points.round(2)).any()) and look_like_degrees(points):
            return False
    proper = [at for at in own if not table.header[at][:1].islower()]
    if not corner or words.plain(corner).startswith("unnamed"):
        return ids in table.textual or len(proper) > len(own) / 2
    generic = words.mentions(corner, words.ID) or words.plain(corner) in ("name", "label")
    if words.mentions(corner, words.CLIENT):
        return len(proper) > len(own) / 2
    return len(proper) > 2 and not generic


def _is_attribute(name: str) -> bool:
    """Say whether a name is nothing but words for an amount or an id, which no place is called."""
    own = words.words(name)
    return bool(own) and all(words.AMOUNT.fullmatch(word) or words.ID.fullmatch(word) for word in own)


def _follow_a_pattern(names: Sequence[str]) -> np.ndarray:
    """Say which names have the shape that most have, as S1 and S2 do, or a word that most have."""
    shapes = [
        name if name.isalpha() and _is_attribute(name) else _CODES.sub(lambda part: _shape(part[0]), name)
        for name in names
    ]
    shape, count = Counter(shapes).most_common(1)[0]
    follow = np.array([own == shape for own in shapes]) & (count >= max(2, len(names) / 2))
    for word, count in Counter(word for name in names for word in set(words.words(name))).most_common(1):
        if count >= max(2 if follow.any() or count == len(names) else 3, 2 * len(names) / 3):
            follow |= [word in words.words(name) for name in names]
    return follow


def _shape(part: str) -> str:
    return "0" if part.isdigit() else "a" if part.islower() else "A"


def _oddly_named(names: Sequence[str]) -> np.ndarray:
    if (follow := _follow_a_pattern(names)).any():
        return ~follow & ~np.array([words.mentions(name, words.SITE, words.OUTLET) for name in names])
    lower, upper = (np.array([test(name[:1]) for name in names]) for test in (str.islower, str.isupper))
    return lower & (upper.sum() >= lower.sum()) | upper & (lower.sum() > upper.sum())


def _stretch(one: np.ndarray, other: np.ndarray) -> float:
    """Distances to two places differ by no more than any detour between them. This is the ratio."""
    known = np.isfinite(one + other)
    return (
        float(np.abs(one - other)[known].max() / max((one + other)[known].min(), 1e-300))
        if known.any()
        else 0.0
    )


def _out_of_range(lines: np.ndarray, suspects: Sequence[int], factor: float) -> np.ndarray:
    """Say which of the ``suspects`` among ``lines[line, across]`` cannot be distances like the others.

    A remote place is far from everything alike, so only one that is ``factor`` times off counts for that.
    """
    lines, odd = lines[:, :_LINES_TO_JUDGE_BY], np.zeros(len(lines), bool)
    # A greatest value that recurs stands for no route.
    greatest = lines == np.max(lines, where=np.isfinite(lines), initial=0)
    lines = np.where(np.isinf(lines) | (greatest & (greatest.any(axis=1).sum() > 1)), np.nan, lines)
    sizes = np.nansum(lines, axis=1) / np.isfinite(lines).sum(axis=1).clip(1)
    for at in suspects if len(lines) > 2 else ():
        others = np.delete(np.arange(len(lines)), at)[:: 1 + len(lines) // 200]
        size, usual = sizes[at], np.median(sizes[others])
        off = max(size, usual) / max(min(size, usual), 1e-300) if size else 1.0
        some = lines[others[np.argsort(np.abs(sizes[others] - usual))[:4]]]
        breaks = np.median([_stretch(lines[at], other) for other in some]) > 1.5
        metric = breaks and lines.shape[1] >= 12 and len(some) > 2
        metric = metric and all(_stretch(one, other) <= 1.1 for one in some for other in some)
        odd[at] = metric or (breaks and off > 3) or off > factor
    return odd


def _edges(count: int) -> list[int]:
    """Rows that describe the sites, such as their rents, stand at the top or at the bottom."""
    return sorted({0, *range(max(0, count - 3), count)})


def _site_columns(table: Table, columns: list[int], values: np.ndarray, ids: list[str]) -> list[int]:
    """Return the places among ``columns`` of those that are sites."""
    names = [table.header[at] for at in columns]
    listed = set(ids)
    matched = np.array([name in listed for name in names]) & table.has_header
    hinted = np.array([words.mentions(name, words.AMOUNT, words.TOTAL, words.ID) for name in names])
    hinted &= ~_follow_a_pattern(names) & (hinted.sum() < len(names))
    summaries = statistics(
        values.T, [at for at, name in enumerate(names) if words.mentions(name, words.EXTREME)]
    )
    if matched.sum() > max(1, len(names) / 2) and not all(map(str.isdecimal, names)):
        # The ids say which columns are sites. Another is one only if its distances fit with theirs.
        stray = [
            np.median([_stretch(own, other) for other in values.T[matched][:5]]) > 1.5
            for own in values.T[~matched]
        ]
        unused, doubts = np.zeros(len(names), bool), {"no row has its name": ~matched}
        unused[~matched] = stray
        unused = (unused | hinted) & ~matched & ~(_follow_a_pattern(names) & ~hinted)
    else:
        odd_name = _oddly_named(names) & table.has_header
        suspects = np.flatnonzero(~_follow_a_pattern(names) & table.has_header)
        clients = values[~_out_of_range(values, _edges(len(values)), 8)]  # odd rows are asked about later
        odd_values = _out_of_range(clients.T, suspects[-50:].tolist(), np.inf)
        unused = hinted & (odd_name | odd_values)
        doubts = {
            "its values do not fit the distances beside it": odd_values,
            "it is named like an amount or a total": hinted,
            "it is named unlike the other columns": odd_name,
        }
    doubts["it holds the least, greatest or mean of the other columns"] = np.isin(
        np.arange(len(names)), summaries
    )
    settled = np.array([name in table.kept for name in names])
    for why, doubtful in doubts.items():
        if (asked := doubtful & ~unused & ~settled).any():
            raise table.ask_about("column", [names[at] for at in np.flatnonzero(asked)], why, "site")
    return np.flatnonzero(~unused | settled).tolist()


def _doubt_rows(table: Table, values: np.ndarray, ids: list[str], sites: list[str]) -> None:
    edges = _edges(len(ids))
    near = sorted({*edges, *range(min(len(ids), 50))})
    follow = dict(zip(near, _follow_a_pattern([ids[at] for at in near]), strict=True))
    edges = [at for at in edges if not follow[at] and ids[at] not in sites]
    named = [at for at in near if not follow[at] and _is_attribute(ids[at])]
    named += [at for at in edges if words.mentions(ids[at], words.AMOUNT, words.TOTAL) and at not in named]
    uniform = all(follow[at] or ids[at] in sites for at in near if at not in edges)
    alike = sum(follow[at] or ids[at] in sites for at in near) > 2
    doubts: dict[str, Iterable[int]] = {
        "it is named like an amount or a total": named,
        "its values do not fit the distances beside it": np.flatnonzero(_out_of_range(values, edges, 8)),
        "it holds the least, greatest or mean of the other rows": statistics(
            values, [at for at in edges if words.mentions(ids[at], words.EXTREME)]
        ),
        "it is named unlike the other rows": [
            at for at in edges if uniform and alike and at and len(edges) < len(ids) / 2 and len(ids[at]) > 2
        ],
    }
    for why, rows in doubts.items():
        table.doubt_rows(rows, ids, why, "client")


def _certain_totals(table: Table, kind: str, lines: np.ndarray, names: list[str]) -> list[int]:
    """Return the totals that chance cannot explain, and ask about the others."""
    named = [at for at in _edges(len(names)) if words.mentions(names[at], words.TOTAL)]
    averages = set(named) & set(statistics(lines, named))
    found = [at for at in sorted({*totals(lines), *averages}) if names[at] not in table.kept]
    certain = lines.size - lines.shape[1] >= 12 and lines.shape[1] > 2
    doubtful = [at for at in found if not certain and not words.mentions(names[at], words.TOTAL)]
    if doubtful and kind == "row":
        table.doubt_rows(doubtful, names, "it holds the totals of the rows above it", "client")
    elif doubtful:
        raise table.ask_about(kind, [names[at] for at in doubtful], "it holds the rows' totals", "site")
    return [at for at in found if at not in doubtful]


def _sites_are_in_rows(table: Table, corner: str, ids: list[str], headers: list[str], by_shape: bool) -> bool:
    down, across = [*re.split(r"[/\\]", corner), ""][:2]
    rows, columns = words.site_likeness(down, ids), words.site_likeness(across, headers)
    if rows >= 2 and columns < 0:
        return True
    fewer_rows = (by_shape and len(headers) > 1.5 * len(ids)) - (len(ids) > len(headers))
    if rows + fewer_rows > columns and not set(ids) <= set(headers):
        raise table.question(
            f"the sites may be the rows ({abbreviated(ids, 2)}) or the columns ({abbreviated(headers, 2)}). "
            "Give --sites-in rows or --sites-in columns."
        )
    return False


def _completed(distances: np.ndarray) -> tuple[np.ndarray, bool]:
    """Fill in a blank diagonal, and a triangle that is all blank or zero. Says whether it was that."""
    np.fill_diagonal(distances, np.where(np.isnan(distances.diagonal()), 0, distances.diagonal()))
    below = np.tri(len(distances), k=-1, dtype=bool)
    for side in (below, below.T):
        own, other = distances[side], distances.T[side]
        if (np.isnan(own).all() or (len(distances) > 2 and not own.any())) and (other > 0).any():
            return np.where(side, distances.T, distances), True
    return distances, False


def refuse_repeats(table: Table, side: str, ids: Sequence[str]) -> None:
    for name, count in Counter(ids).items():
        if count > 1 or not name:
            raise InputError(
                f"{table.source} names the {side} {name!r} twice, or leaves a name empty. If it has a row "
                "for each pair, name its columns with --ids CLIENT,SITE,DISTANCE."
            )


def read_wide(
    table: Table, id_at: int | None, sites_in: str | None, claimed: Collection[int], by_shape: bool = True
) -> Places:
    """``id_at`` is the column of ids, if that is known, and ``claimed`` columns are no sites.

    Unless ``by_shape``, having few rows is no reason to think that those are the sites.
    """
    if sites_in not in (None, "rows", "columns"):
        raise InputError(f"sites_in must be 'rows' or 'columns', got {sites_in!r}.")
    id_at = id_column(table) if id_at is None else id_at
    listed = set() if id_at is None else set(table.texts(id_at))
    square = is_square(table)
    columns = [
        at
        for at, name in enumerate(table.header)
        if at != id_at and (at in table.numeric or name in listed or (square and not table.has_header))
    ]
    follow = dict(zip(columns, _follow_a_pattern([table.header[at] for at in columns] or [""]), strict=False))
    axes = {
        at
        for axes in find_axes(table)
        for at in axes.columns
        if not all(follow.values()) and not words.mentions(axes.qualifier, words.SITE)
    }
    attributes = axes | {at for at in columns if _is_attribute(table.header[at]) and not follow[at]}
    attributes -= {at for at in columns if table.header[at] in listed | table.kept}
    columns = [at for at in columns if at not in attributes and at not in claimed]
    columns = [
        at for at in columns if at not in table.textual or follow[at] or table.header[at] in table.kept
    ]
    if not columns:
        raise InputError(f"{table.source} has no column of distances beside its column of names.")

    values = table.cells(columns)
    ids = [str(at) for at in range(len(table))] if id_at is None else table.texts(id_at)
    if id_at is not None:
        rows = _certain_totals(table, "row", values, ids)
        table, values = table.without(rows, "totals"), np.delete(values, rows, axis=0)
        ids = table.texts(id_at)
    if table.has_header:
        summed = _certain_totals(table, "column", values.T, [table.header[at] for at in columns])
        columns, values = np.delete(columns, summed).tolist(), np.delete(values, summed, axis=1)
    sites = _site_columns(table, columns, values, [] if id_at is None else ids)
    columns, values = [columns[at] for at in sites], values[:, sites]
    headers = [table.header[at] for at in columns]
    if id_at is not None:
        _doubt_rows(table, values, ids, headers)
        refuse_repeats(table, "client", ids)
    refuse_repeats(table, "site", headers)

    mirrored, same = False, set(ids) == set(headers) and id_at is not None and table.has_header
    if same:
        place = {name: at for at, name in enumerate(headers)}
        order = [place[name] for name in ids]
        columns, values, headers = [columns[at] for at in order], values[:, order], ids
    if same or (square and len(ids) == len(headers)):
        values, mirrored = _completed(values)
    table.refuse(columns, np.isnan(values), "the cell is empty. Write inf for a pair that is forbidden.")
    table.refuse(columns, values < 0, "got {!r}, but a distance must not be negative.")
    table.refuse(columns, (values >= 1e140) & (values < np.inf), "{!r} is too large.")

    places = Places(distances=values, client_column=table.amounts)
    places.names = None if id_at is None else table.labelled(ids)
    places.site_names = places.names if same or (square and not table.has_header) else table.labelled(headers)
    if square and id_at is None and len(ids) == len(headers) and table.has_header:
        places.names = places.site_names
    if not table.has_header and not square:
        places.site_names = None
    corner = "" if id_at is None else table.header[id_at]
    if sites_in is None and id_at is not None and table.has_header and not same:
        sites_in = "rows" if _sites_are_in_rows(table, corner, ids, headers, by_shape) else "columns"
    places.site_column = table.amounts if same else places.site_column
    if sites_in == "rows":
        places.names, places.site_names = places.site_names, places.names
        places.client_column, places.site_column = places.site_column, places.client_column
        places.distances = np.ascontiguousarray(values.T)
    used = {*columns, *claimed}
    places.reading = {
        "Names": "none; rows count from 0" if id_at is None else table.headings([id_at]),
        "Distances": f"a {'column' if sites_in == 'rows' else 'row'} for each client"
        + ("; one triangle mirrors the other" if mirrored else ""),
        "Sites": f"the {sites_in or 'columns'} {abbreviated(ids if sites_in == 'rows' else headers, 8)}",
        "Unused": table.headings(at for at in range(len(table.header)) if at != id_at and at not in used),
    } | table.notes
    return places
