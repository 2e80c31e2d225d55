"""Long tables of distances, with a row for each pair of a client and a site."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Column, Places
from qubo_place.core.limits import check_size
from qubo_place.formats.tables import words
from qubo_place.formats.tables.table import EMPTY, Table

_ID_WORDS = (words.ID, words.NAME, words.SITE, words.OUTLET, words.ORIGIN, words.DESTINATION)


class Ids(NamedTuple):
    """A column's distinct values in the order of first use, and each row's place among them."""

    column: int
    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, table: Table, column: int) -> "Ids":
        place: dict[str, int] = {}
        codes = np.array([place.setdefault(text, len(place)) for text in table.texts(column)])
        return cls(column, list(place), codes)

    def pairs(self, other: "Ids") -> int:
        return 1 + int(np.count_nonzero(np.diff(np.sort(self.codes * len(other.names) + other.codes))))

    def decides(self, other: "Ids") -> bool:
        """Say whether the other column has one value for each of these ids."""
        return self.pairs(other) == len(self.names)


def _measures(table: Table) -> list[int]:
    """Return the columns that are named like a distance."""
    return [
        at
        for at in table.numeric
        if at not in table.textual and words.mentions(table.header[at], words.DISTANCE)
    ]


def find_pair(table: Table, has_coordinates: bool) -> tuple[Ids, Ids] | None:
    """Return two columns whose ids each recur and whose pairs do not, if the table has such."""
    measures, ids = _measures(table), cache(lambda at: Ids.of(table, at))
    if len(table.header) < 3 or (has_coordinates and not measures):
        return None

    def is_named(at: int) -> bool:
        heading = table.header[at]
        client = words.mentions(heading, words.CLIENT) and not words.mentions(heading, words.AMOUNT)
        return at in table.textual or client or words.mentions(heading, *_ID_WORDS)

    candidates = [at for at in range(len(table.header)) if at not in measures and is_named(at)][:8]
    keys = [at for at in candidates if len(ids(at).names) == len(table)]
    if not measures and (set(keys) & set(table.textual) or (table.is_distinct(0) and len(table.header) > 5)):
        return None
    candidates = [at for at in candidates if at not in keys]
    if len(candidates) < 2 and table.has_header and not set(keys) & set(table.textual):
        whole = [at for at in range(3) if at not in measures and all(map(str.isdecimal, table.texts(at, 50)))]
        candidates = sorted({*candidates, *(at for at in whole if len(ids(at).names) < len(table))})

    def fitness(pair: tuple[Ids, Ids]) -> tuple[int, ...]:
        one, other = pair
        named, textual = (
            sum(test(side.column) for side in pair) for test in (is_named, table.textual.__contains__)
        )
        return named, one.pairs(other), -len(one.names) * len(other.names), textual

    pair = max(combinations(map(ids, candidates), 2), key=fitness, default=None)
    if pair is None:
        return None
    named, distinct, cells, _ = fitness(pair)
    if named == 2 and measures and not has_coordinates and not set(keys) & set(table.textual):
        return pair  # a pair that recurs with another distance is reported later
    dense = -cells <= 2 * distinct or (named == 2 and not has_coordinates)
    return pair if distinct == len(table) and dense and min(len(side.names) for side in pair) > 1 else None


def distance_column(
    table: Table, ends: Sequence[Ids], claimed: Collection[int], needed: bool = True
) -> int | None:
    """Return the one column of numbers that belongs to the pairs, and neither to one end nor to the rows."""
    taken = {*claimed, *table.textual, *(side.column for side in ends)}
    free = [
        at
        for at in table.numeric
        if at not in taken and table.header[at] and not words.mentions(table.header[at], words.ID)
    ]
    named = [at for at in free if at in _measures(table)]
    exact = [
        at for at in free if words.plain(table.header[at]) in ("distance", "dist" if needed else "weight")
    ]
    if not exact and len(named) != 1 and needed:
        free, named = (
            [at for at in own if not any(side.decides(Ids.of(table, at)) for side in ends)]
            for own in (free, named)
        )
    found = exact or named or free
    amount = needed and found and not named and words.mentions(table.header[found[0]], words.AMOUNT)
    if (len(found) == 1 and not amount) or not (found or needed):
        return found[0] if found else None
    option = shlex.quote(",".join([*(table.header[side.column] for side in ends), "COLUMN"]))
    raise table.question(
        f"it is not clear which column measures the pairs, out of: {table.headings(found) or 'none'}. "
        f"Name it with --ids {option}."
    )


def _clients_first(table: Table, pair: tuple[Ids, Ids], listed: Collection[str]) -> tuple[Ids, Ids]:
    """Tell the clients from the sites: by a table of clients, by name, by a demand, or by number."""
    one, other = pair
    if (
        len(set(one.names) ^ set(other.names)) <= 2 < len(one.names) + len(other.names) - 1
        and one.column in table.textual
    ):
        return pair[::-1] if words.mentions(table.header[other.column], words.ORIGIN) else pair
    demands = [
        Ids.of(table, at)
        for at in table.numeric
        if words.plain(table.header[at]) in ("demand", "weight", "population", "people")
    ]
    scores = [
        (
            set(side.names) <= set(listed),
            -words.site_likeness(table.header[side.column], side.names),
            any(map(side.decides, demands)),
        )
        for side in pair
    ]
    if scores[0] != scores[1]:
        return pair if scores[0] > scores[1] else (other, one)
    if words.mentions(table.header[other.column], words.ORIGIN):
        one, other = other, one
    directed = words.mentions(table.header[one.column], words.ORIGIN)
    same = set(one.names) == set(other.names) or len(set(one.names) ^ set(other.names)) == 2 * (
        len(one.names) == len(other.names)
    )
    if same or len(one.names) > len(other.names) or (directed and len(one.names) == len(other.names)):
        return one, other
    if not directed and len(other.names) >= 2 * len(one.names):
        return other, one
    first, second = (table.header[side.column] for side in (one, other))
    raise table.question(
        f"the clients may be {first} or {second}. Name them first: --ids {shlex.quote(f'{first},{second}')} "
        f"or --ids {shlex.quote(f'{second},{first}')}."
    )


def _one_spelling(table: Table, side: Ids, other: Ids) -> tuple[Ids, list[str]]:
    """Merge ids that differ only in letter case or spacing, if together they have each partner once."""
    spellings = defaultdict(list)
    for at, name in enumerate(side.names):
        spellings[" ".join(name.casefold().split())].append(at)
    target, merged = np.arange(len(side.names)), []
    for group in (group for group in spellings.values() if len(group) > 1):
        names, partners = [side.names[at] for at in group], other.codes[np.isin(side.codes, group)]
        if len(set(partners.tolist())) < len(partners) or table.kept & set(names):
            continue
        if len(partners) < len({name.casefold() for name in other.names}):
            raise table.question(
                f"{names[0]!r} and {names[1]!r} may be one place. Spell them alike, or give "
                f"--keep {shlex.quote(names[1])} if they are two."
            )
        target[group] = group[0]
        merged.append(f"{names[1]} is read as {names[0]}")
    stay, codes = np.unique(target, return_inverse=True)
    return Ids(side.column, [side.names[at] for at in stay], codes[side.codes]), merged


def _per_id(table: Table, side: Ids) -> Column:
    """Return what reads a column that has one value for each id."""

    def values_of(name: str) -> tuple[np.ndarray, str]:
        values, spelt = table.amounts(name)
        each, heading = np.full(len(side.names), np.nan), table.header[side.column]
        known, first = np.unique(side.codes, return_index=True)
        each[known] = values[first]
        table.refuse(
            [table.column(name)],
            each[side.codes] != values,
            f"got {{!r}}, but an earlier row has another for this {heading}.",
        )
        if np.isnan(each).any():
            raise InputError(f"{table.source} gives no {spelt} for a place that is never its {heading}.")
        return each, spelt

    return values_of


def read_long(
    table: Table,
    pair: tuple[Ids, Ids] | None,
    ids: Sequence[str] | None,
    listed: Collection[str],
    claimed: Collection[int],
) -> Places:
    """``ids`` names the columns of clients and sites, and perhaps distances. ``listed`` are clients."""
    given = [table.column(name) for name in ids or ()]
    if pair is None or ids is not None:
        if len(set(given)) != len(given) or len(given) not in (2, 3):
            raise InputError(
                "--ids takes CLIENT,SITE,DISTANCE: three columns out of "
                f"{table.headings(range(len(table.header)))}."
            )
        pair = Ids.of(table, given[0]), Ids.of(table, given[1])
    measure = given[2] if len(given) == 3 else distance_column(table, pair, claimed)
    assert measure is not None
    values = table.numbers(measure, infinite=True)
    table.refuse([measure], values < 0, "got {!r}, but a distance must not be negative.")
    for side in pair:
        table.refuse([side.column], np.array([not name for name in side.names])[side.codes], EMPTY)
    (one, merged), (other, also) = _one_spelling(table, *pair), _one_spelling(table, *pair[::-1])

    # Ids that both sides share are the same places, unless one is at a distance from itself.
    everyone = {name: at for at, name in enumerate(dict.fromkeys(one.names + other.names))}
    starts, ends = (np.array([everyone[name] for name in side.names])[side.codes] for side in (one, other))
    shared = len(one.names) + len(other.names) - len(everyone)
    roles = [words.site_likeness(table.header[side.column], []) for side in pair]
    same_ids = (
        shared > 0
        and not values[starts == ends].any()
        and (roles[0] == roles[1] or one.column in table.textual)
    )
    one_set = (
        same_ids and len(everyone) > 2 and shared >= len(everyone) - 2 and len(one.names) == len(other.names)
    )
    if (
        same_ids
        and ids is None
        and len(table) < min(len(one.names) * len(other.names), len(everyone) * (len(everyone) - 1)) / 2
        and shared > min(len(one.names), len(other.names)) / 2
    ):
        option = shlex.quote(",".join(table.header[side.column] for side in pair))
        raise table.question(
            "most pairs of its places have no row. If the rows are roads, give --format edges --problem "
            f"kmedian. If the other pairs are forbidden, give --ids {option}."
        )
    clients, sites = (one, other) if ids is not None else _clients_first(table, (one, other), listed)
    if one_set:
        clients, sites = (
            Ids(side.column, list(everyone), starts if side is one else ends) for side in (clients, sites)
        )

    check_size(len(clients.names), len(sites.names))
    distances = np.full((len(clients.names), len(sites.names)), np.nan)
    cells, first = np.unique(clients.codes * len(sites.names) + sites.codes, return_index=True)
    distances.flat[cells] = values[first]
    table.refuse(
        [measure],
        distances[clients.codes, sites.codes] != values,
        "got {!r}, but an earlier row gives this pair another distance.",
    )
    remarks = merged + also
    if one_set and np.isnan(distances[sites.codes, clients.codes][starts != ends]).all():
        distances = np.fmin(distances, distances.T)
        remarks.append("each holds both ways")
    if same_ids and not (starts == ends).any():
        row = {name: at for at, name in enumerate(clients.names)}
        own = [(row[name], at) for at, name in enumerate(sites.names) if name in row]
        distances[tuple(zip(*own, strict=True))] = 0
    if missing := int(np.isnan(distances).sum()):
        distances[np.isnan(distances)] = np.inf
        remarks.append(f"{missing:,} missing pair{'s' * (missing != 1)} forbidden")
    used = {clients.column, sites.column, measure, *claimed}
    return Places(
        names=table.labelled(clients.names),
        site_names=table.labelled(sites.names),
        distances=distances,
        client_column=_per_id(table, clients),
        site_column=_per_id(table, sites),
        reading={
            "Names": f"clients in {table.header[clients.column]}",
            "Distances": "; ".join([f"column {table.header[measure]}", *remarks]),
            "Sites": f"in {table.header[sites.column]}",
            "Unused": table.headings(at for at in range(len(table.header)) if at not in used),
        }
        | table.notes,
    )
