"""Delimited text as people and spreadsheets save it: cells, the header, and columns of numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.text import read_text

Row = tuple[int, list[str]]

_DELIMITERS = "\t;|, "
_ROWS_TO_JUDGE_BY = 200
_LIKE_A_NUMBER = re.compile(r"[+-]?[\d.,]*\d[\d.,]*(e[+-]?\d+)?", re.IGNORECASE)
_TIDY = str.maketrans({"\u2212": "-", "\u00a0": None, "\u202f": None, "'": None, "\u2019": None})
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}\b)")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}(\{other}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?", re.IGNORECASE
    )
    for mark, other in (".,", ",.")
}


def _tidy(cell: str) -> str:
    return _SPACED_THOUSANDS.sub("", cell.translate(_TIDY))


def _is_number(cell: str) -> bool:
    return bool(_LIKE_A_NUMBER.fullmatch(_tidy(cell)))


def plain(name: str) -> str:
    """Reduce a column's name to what identifies it: no letter case, spacing or unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Table:
    """A file's rows with their line numbers. Without a header, columns are named 1, 2 and so on."""

    path: Path
    header: list[str]
    rows: list[Row]
    has_header: bool
    delimiter: str

    def find(self, *names: str) -> int | None:
        """Return the column with the first of these names that occurs."""
        for name in names:
            found = [at for at, own in enumerate(self.header) if plain(own) == plain(name)]
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {name!r}. Rename all but one.")
            if found:
                return found[0]
        return None

    def column(self, name: str) -> int:
        """Return the column that the user named."""
        at = self.header.index(name) if self.header.count(name) == 1 else self.find(name)
        if at is None:
            raise InputError(
                f"{self.path} has no column {name!r}. Its columns are: {', '.join(self.header)}."
            )
        return at

    def texts(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    def numbers(self, columns: Sequence[int], decimal: str | None = None) -> np.ndarray:
        """Read columns as ``[row, column]``. One decimal mark holds for them all."""
        cells = [_tidy(row[column]) for _, row in self.rows for column in columns]

        def complain(at: int, problem: str) -> InputError:
            line, row = self.rows[at // len(columns)]
            column = columns[at % len(columns)]
            return InputError(
                f"{self.path}, row {line}, column {self.header[column]!r}: {problem.format(row[column])}"
            )

        fits = {
            mark: [bool(pattern.fullmatch(cell)) for cell in cells]
            for mark, pattern in _NUMBER.items()
            if decimal in (None, mark)
        }
        marks = [mark for mark in fits if all(fits[mark])]
        if not marks:
            at = max(fits.values(), key=sum).index(False)
            raise complain(
                at,
                "expected a number written like the others, got {!r}." if cells[at] else "the cell is empty.",
            )
        # Both marks fit only where each is followed by three digits. A point is then taken at its
        # word, except between semicolons, which is how the spreadsheets that group by points save.
        doubtful = "," if self.delimiter != ";" else ",."
        for at, cell in enumerate(cells if len(marks) == 2 else ()):
            if any(mark in cell for mark in doubtful):
                raise complain(
                    at,
                    "{!r} may be a decimal or thousands. Say which mark is the decimal one, with --decimal.",
                )
        grouping = "," if marks[0] == "." else "."
        values = np.array([cell.replace(grouping, "").replace(",", ".") for cell in cells], np.float64)
        if not np.isfinite(values).all():
            raise complain(int(np.isfinite(values).argmin()), "{!r} is too large.")
        return values.reshape(len(self.rows), len(columns))


def _split(text: str, delimiter: str, most: int | None = None) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=most is None
    )
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice(((line, cells) for line, cells in rows if any(cells)), most))


def _filled(cells: list[str]) -> int:
    return max(at + 1 for at, cell in enumerate(cells) if cell)


def _delimiter(text: str) -> str:
    """Pick the first delimiter that cuts most rows in two or more, and leaves numbers."""
    for delimiter in _DELIMITERS:
        rows = _split(text, delimiter, _ROWS_TO_JUDGE_BY)
        if (
            2 * sum(_filled(cells) > 1 and any(map(_is_number, cells)) for _, cells in rows[len(rows) // 2 :])
            > len(rows) // 2
        ):
            return delimiter
    return ","


def read_table(path: Path, known: Collection[str] = ()) -> Table:
    """Read a table. Titles above the header and empty rows are passed over, and nothing else is.

    A ``known`` column name, in its `plain` form, tells the header from a title.
    """
    text = read_text(path)
    try:
        delimiter = _delimiter(text)
        rows = _split(text, delimiter)
    except csv.Error as error:
        raise InputError(
            f"{path} is not a table: {error}. Check for a quotation mark that is not closed."
        ) from None
    # The data begin at the first row that has as many numbers as most rows have.
    counts = [sum(map(_is_number, cells)) for _, cells in rows[:_ROWS_TO_JUDGE_BY]]
    usual = Counter(filter(None, counts[::-1])).most_common(1)
    if not usual:
        raise InputError(f"{path} holds no rows of numbers.")
    start = next(at for at, count in enumerate(counts) if count >= usual[0][0])
    width = Counter(_filled(cells) for _, cells in rows[start:]).most_common(1)[0][0]
    # The header is the widest row of words above them. Rows between the two are data with a flaw,
    # which must be reported and not dropped.
    headers = [at for at in range(start) if sum(map(bool, rows[at][1])) - counts[at] >= min(width, 2)]
    widest = max(
        headers,
        key=lambda at: (any(plain(cell) in known for cell in rows[at][1]), min(_filled(rows[at][1]), width)),
        default=None,
    )
    if widest is None:
        header, body = (
            [str(at + 1) for at in range(width)],
            [
                row
                for at, row in enumerate(rows)
                if at >= start or _filled(row[1]) > 1 or _is_number(row[1][0])
            ],
        )
    else:
        header, body = rows[widest][1], rows[widest + 1 :]
        header = header[: max(_filled(header), min(width, len(header)))]
    for line, cells in body:
        if _filled(cells) > len(header):
            raise InputError(
                f"{path}, row {line}: {_filled(cells)} cells under {len(header)} columns. A cell "
                f"that holds {delimiter!r} needs quotation marks."
            )
        cells += [""] * (len(header) - len(cells))
    return Table(path, header, body, widest is not None, delimiter)
