"""Tables as people and spreadsheets save them: cells, the header, and columns of numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.text import read_text
from qubo_place.inputs import Column
from qubo_place.problem import abbreviated

Row = tuple[int, list[str]]

_DELIMITERS = "\t;|, "
_ROWS_TO_JUDGE_BY, _TEXT_TO_JUDGE_BY = 200, 300_000
_PLAIN = re.compile(r"[0-9.eE+-]*")
_INFINITIES = ("inf", "+inf", "infinity", "\u221e")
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


def is_number(cell: str) -> bool:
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
    decimal: str | None = None
    note: str = ""  # for the summary
    unit: str = "row"

    @classmethod
    def checked(
        cls, path: Path, header: list[str], body: list[Row], has_header: bool, delimiter: str
    ) -> "Table":
        """Pad short rows, and refuse long ones."""
        for line, cells in body:
            if len(cells) > len(header) and _filled(cells) > len(header):
                raise InputError(
                    f"{path}, row {line}: {_filled(cells)} cells under {len(header)} columns. A cell "
                    f"that holds {delimiter!r} needs quotation marks."
                )
            cells += [""] * (len(header) - len(cells))
        if not body:
            raise InputError(f"{path} has no rows under its header.")
        return cls(path, header, body, has_header, delimiter)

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
                f"{self.path} has no column {name!r}. Its columns are: {abbreviated(self.header)}."
            )
        return at

    def texts(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    def _cell_error(self, row: int, column: int, problem: str) -> InputError:
        line, cells = self.rows[row]
        place = f"{self.path}, {self.unit} {line}, column {self.header[column]!r}"
        return InputError(f"{place}: {problem.replace('{!r}', repr(cells[column][:60]), 1)}")

    def refuse(self, column: int, bad: np.ndarray, rule: str) -> None:
        """Name the first row whose cell breaks a rule."""
        if bad.any():
            raise self._cell_error(int(bad.argmax()), column, f"got {{!r}}, but {rule}.")

    def refuse_totals(self) -> None:
        line, cells = self.rows[-1]
        if {plain(cell) for cell in cells[:2]} & {"total", "totals", "grandtotal", "sum"}:
            raise InputError(
                f"{self.path}, row {line}: this looks like a row of totals, not a place. Delete it."
            )

    def amounts(self, beside: list[int]) -> Column:
        """Return what reads a column of weights or the like, with the decimal mark of those ``beside`` it."""

        def read(name: str) -> tuple[np.ndarray, str]:
            column = self.column(name)
            values = self.numbers([*beside, column])[:, -1]
            self.refuse(column, values < 0, "it must not be negative")
            return values, self.header[column]

        return read

    def numbers(self, columns: Sequence[int], infinite: bool = False) -> np.ndarray:
        """Read columns as ``[row, column]``. One decimal mark holds for them all."""
        cells = [row[column] for _, row in self.rows for column in columns]

        def complain(at: int, problem: str) -> InputError:
            return self._cell_error(at // len(columns), columns[at % len(columns)], problem)

        values, endless = None, []
        if self.decimal != "," and self.delimiter != ";" and _PLAIN.fullmatch("".join(cells)):
            with suppress(ValueError):
                values = np.array(cells, np.float64)
        if values is None:
            endless = [at for at, cell in enumerate(cells) if infinite and cell.lower() in _INFINITIES]
            for at in endless:
                cells[at] = "0"
            values = self._parsed(list(map(_tidy, cells)), complain)
        if not (np.abs(values) < 1e140).all():
            raise complain(int((np.abs(values) < 1e140).argmin()), "{!r} is too large.")
        values[endless] = np.inf
        return values.reshape(len(self.rows), len(columns))

    def _parsed(self, cells: list[str], complain: Callable[[int, str], InputError]) -> np.ndarray:
        decimal = self.decimal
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
        return np.array([cell.replace(grouping, "").replace(",", ".") for cell in cells], np.float64)


def split_names(names: Sequence[str] | str | None) -> Sequence[str] | None:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


def _split(text: str, delimiter: str, most: int | None = None) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=most is None
    )
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice(((line, cells) for line, cells in rows if any(cells)), most))


def _filled(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(at + 1 for at, cell in enumerate(cells) if cell)


def _delimiter(text: str) -> str:
    """Pick the first delimiter that cuts most rows in two or more, and leaves numbers if any does."""
    samples = {delimiter: _split(text, delimiter, _ROWS_TO_JUDGE_BY) for delimiter in _DELIMITERS}
    for wanted in (is_number, bool):
        for delimiter, rows in samples.items():
            late = rows[len(rows) // 2 :]
            if 2 * sum(_filled(cells) > 1 and any(map(wanted, cells)) for _, cells in late) > len(rows) // 2:
                return delimiter
    return ","


def _text(cell: Any) -> str:
    return (
        ""
        if cell is None
        else repr(cell).removesuffix(".0")
        if isinstance(cell, float)
        else str(cell).strip()
    )


def read_rows(path: Path, sheet: str | None = None, comment: str | None = None) -> tuple[list[Row], str, str]:
    """Return the rows that are not empty, the delimiter, and a note on the sheet."""
    if path.suffix.lower() == ".xlsx":
        from qubo_place.formats.workbooks import read_sheet

        cells, note = read_sheet(path, sheet)
        rows = [(line, list(map(_text, row))) for line, row in enumerate(cells, 1)]
        return [row for row in rows if any(row[1])], ",", note
    if sheet is not None:
        raise InputError(f"{path} is not an xlsx workbook, so it has no sheet {sheet!r}.")
    text = read_text(path)
    text = text if comment is None else re.sub(rf"(?m)^[ \t]*{comment}[^\r\n]*", "", text)
    try:
        delimiter = _delimiter(text[:_TEXT_TO_JUDGE_BY])
        return _split(text, delimiter), delimiter, ""
    except csv.Error as error:
        raise InputError(
            f"{path} is not a table: {error}. Check for a quotation mark that is not closed."
        ) from None


def read_table(
    path: Path,
    known: Collection[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    numeric: bool = True,
) -> Table:
    """Read delimited text, a workbook or GeoJSON.

    Only titles above the header and empty rows are passed over.

    A ``known`` column name, in its `plain` form, tells the header from a title. Unless it must be
    ``numeric``, a table may be all words, under a header in its first row.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}.")
    if path.suffix.lower() in (".geojson", ".json"):
        from qubo_place.formats.geojson import read_features

        header, features = read_features(path)
        body = [(number, list(map(_text, cells))) for number, cells in enumerate(features, 1)]
        return Table(path, header, body, True, ",", decimal, unit="feature")
    rows, delimiter, note = read_rows(path, sheet)
    if (
        rows
        and not numeric
        and not any(is_number(cell) for _, cells in rows[:_ROWS_TO_JUDGE_BY] for cell in cells)
    ):
        return Table.checked(path, rows[0][1], rows[1:], True, delimiter)
    # The data begin at the first row that has as many numbers as most rows have.
    counts = [sum(map(is_number, cells)) for _, cells in rows[:_ROWS_TO_JUDGE_BY]]
    usual = Counter(filter(None, counts[::-1])).most_common(1)
    if not usual:
        raise InputError(f"{path} holds no rows of numbers.")
    start = next(at for at, count in enumerate(counts) if count >= usual[0][0])
    width = Counter(_filled(cells) for _, cells in rows[start : start + 10_000]).most_common(1)[0][0]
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
                if at >= start or _filled(row[1]) > 1 or is_number(row[1][0])
            ],
        )
    else:
        header, body = rows[widest][1], rows[widest + 1 :]
        header = header[: max(_filled(header), min(width, len(header)))]
        # A table that starts in a spreadsheet's second column has an empty first one.
        while not header[0] and not any(cells[0] for _, cells in body):
            header, body = header[1:], [(line, cells[1:]) for line, cells in body]
    return replace(
        Table.checked(path, header, body, widest is not None, delimiter), decimal=decimal, note=note
    )
