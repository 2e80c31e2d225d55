"""Edge lists: two names and perhaps a weight in each row, with or without a header."""

import re
from collections.abc import Sequence

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Network, Source
from qubo_place.core.limits import check_points
from qubo_place.formats.options import TableOptions
from qubo_place.formats.tables import words
from qubo_place.formats.tables.long import Ids, distance_column
from qubo_place.formats.tables.numbers import is_number
from qubo_place.formats.tables.sources import TableReader
from qubo_place.formats.tables.table import Table, split_names


def _has_header(table: Table, ids: Sequence[str] | None) -> bool:
    """Say whether the first of a table's rows of words is a header. A header's names are no nodes."""
    first = [table.texts(at, 1)[0] for at in range(len(table.header))]
    if ids is not None:
        return set(ids) <= set(first) and not set(ids) <= set(table.header)
    later = [name for at in range(len(first)) for name in table.texts(at)[1:]]
    if not later or set(first) & set(later) or any(map(is_number, first)):
        return False
    ends = (words.ORIGIN, words.DESTINATION, words.ID, words.NAME)
    paired = re.fullmatch(r"(\w+?)(_a \1_b|_?1 \1_?2)", " ".join(first[:2]), re.IGNORECASE)
    if (paired or all(words.mentions(name, *ends) for name in first[:2])) and not any(
        words.words(name)[:1] == words.words(first[0])[:1] for name in later[:100]
    ):
        return True
    if len(set(later)) == len(later):  # no node has a second edge, so the first row's need not either
        return False
    raise table.question(
        f"the row {', '.join(first)} may be a header or an edge. Give --header {table.lines[0]} if it is a "
        "header, or --header 0."
    )


def _ends(table: Table) -> list[int]:
    """Return the two columns of nodes: those named so, or else those that share the most names."""
    columns = range(len(table.header))
    named = [
        [at for at in columns if words.mentions(table.header[at], end)]
        for end in (words.ORIGIN, words.DESTINATION)
    ]
    if all(named) and named[0][0] != named[1][0]:
        return [named[0][0], named[1][0]]
    if len(table.textual) == 2:
        return table.textual
    if table.has_header and len(columns) > 2 and (len(table.textual) > 2 or table.is_distinct(0)):
        names = [set(table.texts(at)) for at in columns]
        weighted = len(columns) == 3 and words.mentions(table.header[2], words.DISTANCE, words.AMOUNT)
        if not weighted and not (table.textual and names[0] & names[1]):
            raise table.question("it is not clear which columns hold the nodes. Give --ids FROM,TO,WEIGHT.")
    return [0, 1]


def read(source: Source, options: TableOptions) -> Network:
    """Nodes keep their names, in the order in which they first occur."""
    reader, given = TableReader(options.decimal, options.ignore), split_names(options.ids)
    table = reader(source, options.sheet, options.header)
    if len(table.header) < 2 or (given is not None and len(given) not in (2, 3)):
        raise InputError(f"{table.source} needs two columns of nodes, and perhaps one of weights.")
    if options.header is None and not table.has_header and _has_header(table, given):
        table = reader(source, options.sheet, int(table.lines[0]))
    reader.check_ignored()
    columns = _ends(table) if given is None else [table.column(name) for name in given]
    ends = [Ids.of(table, at) for at in columns[:2]]
    if len(columns) == 3 or (not table.has_header and len(table.header) == 3):
        weight: int | None = columns[2] if len(columns) == 3 else 2
    else:
        weight = distance_column(table, ends, (), needed=False)
    if not table.has_header and len(table.header) > 3 and given is None:
        raise table.question("it has more than three columns and no header. Give --ids 1,2,3 or the like.")
    texts = [table.texts(side.column) for side in ends]
    for side, names in zip(ends, texts, strict=True):
        table.refuse([side.column], np.array([not name for name in names]), "an edge needs two nodes.")
    place = {
        name: at
        for at, name in enumerate(dict.fromkeys(n for edge in zip(*texts, strict=True) for n in edge))
    }
    check_points(len(place))
    tails, heads = (np.array([place[name] for name in side.names], np.int64)[side.codes] for side in ends)
    reading = {
        "Names": f"nodes in {table.headings(columns[:2])}",
        "Edges": "each counts 1" if weight is None else f"weights from column {table.header[weight]}",
        "Unused": table.headings(at for at in range(len(table.header)) if at not in (*columns, weight)),
    }
    weights = np.ones(len(tails)) if weight is None else table.numbers(weight)
    return Network(list(place), tails, heads, weights, reading=reading | table.notes)
