"""JSON and tables that we write, with the user's text kept as text."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from qubo_place.core.files import PathLike, write_whole

TABLE_SUFFIXES = (".csv", ".tsv", ".json")


def write_json(path: PathLike, data: object) -> None:
    write_whole(path, (json.dumps(data, allow_nan=False) + "\n").encode())


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    if cell is None or isinstance(cell, int | float):
        return cell
    return f"'{cell}" if str(cell).lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_table(path: PathLike, rows: Iterable[Sequence[object]]) -> None:
    """Write CSV, or TSV by the suffix, in UTF-8."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if Path(path).suffix.lower() == ".tsv" else ",").writerows(
        map(_inert, row) for row in rows
    )
    # Excel reads accents correctly only after a byte-order mark.
    write_whole(path, text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig"))


def write_records(path: PathLike, records: Sequence[dict[str, object]]) -> None:
    """Write dictionaries with the same keys as a table."""
    write_table(path, [list(records[0] if records else ()), *(list(record.values()) for record in records)])
