"""Edge lists: two names and perhaps a weight on each line, with or without a header."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.tables import Table, plain, read_rows
from qubo_place.inputs import Network
from qubo_place.spaces import check_points

_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("u", "v"),
    ("node1", "node2"),
    ("tail", "head"),
    ("src", "dst"),
    ("origin", "destination"),
)
_WEIGHTS = ("weight", "length", "distance", "cost", "w")


def read(path: Path, decimal: str | None = None, sheet: str | None = None) -> Network:
    """Nodes keep their names, in the order in which they first occur.

    Lines that start with # are comments.
    """
    rows, delimiter, note = read_rows(path, sheet, comment="#")
    if not rows:
        raise InputError(f"{path} holds no edges.")
    headed = [
        at
        for at, (_, cells) in enumerate(rows[:20])
        if any(set(ends) <= set(map(plain, cells)) for ends in _ENDS)
    ]
    header = (
        rows[headed[0]][1] if headed else ["1", "2", "3"][: 2 + (len(rows[0][1]) > 2 and bool(rows[0][1][2]))]
    )
    table = Table.checked(path, header, rows[headed[0] + 1 :] if headed else rows, bool(headed), delimiter)
    table = replace(table, decimal=decimal)
    named = next((ends for ends in _ENDS if set(ends) <= set(map(plain, header))), ("1", "2"))
    columns, weight = [table.column(name) for name in named], table.find(*_WEIGHTS, "3")
    ends = [table.texts(column) for column in columns]
    for column, names in zip(columns, ends, strict=True):
        table.refuse(column, np.array([not name for name in names]), "an edge needs two nodes")
    place = {
        name: at
        for at, name in enumerate(dict.fromkeys(name for edge in zip(*ends, strict=True) for name in edge))
    }
    check_points(len(place))
    tails, heads = (np.array([place[name] for name in names], np.int64) for names in ends)
    weights = np.ones(len(tails)) if weight is None else table.numbers([weight])[:, 0]
    origin = "edges count 1" if weight is None else f"weights from column {header[weight]}"
    return Network(list(place), tails, heads, weights, origin=origin + note)
