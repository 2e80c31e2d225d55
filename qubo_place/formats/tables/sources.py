"""From a file or a frame to a `Table`: its cells, and which row is the header."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Source
from qubo_place.core.labels import is_frame
from qubo_place.formats.geojson import read_features
from qubo_place.formats.tables import words
from qubo_place.formats.tables.numbers import is_number
from qubo_place.formats.tables.table import ROWS_TO_JUDGE_BY, Table, cell_text
from qubo_place.formats.text import read_text

if TYPE_CHECKING:
    import pandas as pd

Row = tuple[int, list[str]]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = "\t;|, "
_TEXT_TO_JUDGE_BY = 300_000


@dataclass
class TableReader:
    """Reads the tables of one problem with the user's options, and notes which names they applied to."""

    decimal: str | None = None
    ignore: Iterable[Hashable] | str = ()
    keep: Iterable[Hashable] | str = ()
    _found: set[str] = field(default_factory=set)

    def __call__(self, source: Source, sheet: str | None = None, header: int | None = None) -> Table:
        """``header`` is the number of the header's row, or 0 for none. By default it is found."""
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', got {self.decimal!r}.")
        if is_frame(source):
            table = frame_table(source)
        elif Path(source).suffix.lower() in (".geojson", ".json"):
            names, features = read_features(Path(source))
            columns = list(map(_typed, zip(*features, strict=True)))
            table = Table(str(source), names, columns, np.arange(1, len(features) + 1), unit="feature")
        else:
            table = _file_table(Path(source), sheet, header)
        return self._ignoring(replace(table, decimal=self.decimal, kept=frozenset(_listed(self.keep))))

    def _ignoring(self, table: Table) -> Table:
        if not (names := _listed(self.ignore)):
            return table
        labels = [[f"{table.unit} {line}" for line in table.lines], *map(table.texts, {0, *table.textual})]
        rows = [at for at, own in enumerate(zip(*labels, strict=True)) if names.intersection(own)]
        self._found |= names & {*table.header, *(column[at] for column in labels for at in rows)}
        stay = [at for at, name in enumerate(table.header) if name not in names]
        if not stay:
            raise InputError(f"{table.source} has no columns besides those of --ignore.")
        return replace(
            table.without(rows, "ignored"),
            header=[table.header[at] for at in stay],
            columns=[np.delete(table.columns[at], rows) for at in stay],
        )

    def check_ignored(self) -> None:
        for text in [self.ignore] if isinstance(self.ignore, str) else map(cell_text, self.ignore):
            if text not in self._found and not {part.strip() for part in text.split(",")} <= self._found:
                raise InputError(f"--ignore names {text!r}, but no row or column is named so.")


def _listed(given: Iterable[Hashable] | str) -> set[str]:
    """A text may be one name with a comma in it, or list several."""
    texts = [given] if isinstance(given, str) else list(map(cell_text, given))
    return {name.strip() for text in texts for name in (text, *text.split(","))} - {""}


def frame_table(frame: "pd.DataFrame") -> Table:
    """A frame's index is its first column, unless it only counts the rows."""
    if not frame.size:
        raise InputError(f"A frame needs at least one row and one column, got shape {frame.shape}.")
    series = [frame.iloc[:, at] for at in range(frame.shape[1])]
    header, labels = list(map(cell_text, frame.columns)), list(frame.columns)
    if frame.index.name is not None or not np.array_equal(frame.index, np.arange(len(frame))):
        levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
        series, labels = levels + series, labels + [label for level in levels for label in level]
        header = [cell_text(level.name) for level in levels] + header
    columns = [
        cells.to_numpy()
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"
        else _typed(cells.to_numpy(object, na_value=None).tolist())
        for cells in series
    ]
    named = {cell_text(label): label for label in labels}
    return Table("The frame", header, columns, np.arange(len(frame)), labels=named)


def _typed(cells: Iterable[object]) -> np.ndarray:
    return np.array(list(map(_typed_text, cells)), object)


def _typed_text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    text = cell_text(cell)
    # A fourth decimal keeps a typed 1.125 from being taken for thousands.
    return f"{text}0" if isinstance(cell, float) and re.fullmatch(r"-?\d+\.\d{3}", text) else text


def _sheet_rows(path: Path, sheet: str | None) -> tuple[list[Row], dict[str, str]]:
    """By default, read the first visible sheet that has a number."""
    tells_merges = path.suffix.lower() != ".ods"
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [
            about.name
            for about in book.sheets_metadata
            if (
                about.name.casefold() == sheet.casefold()
                if sheet
                else about.visible == SheetVisibleEnum.Visible
            )
        ]
        if not names:
            raise InputError(f"{path} has no sheet {sheet!r}. Its sheets are: {', '.join(book.sheet_names)}.")
        for name in (*names, names[0]):
            found = book.get_sheet_by_name(name, load_merged_cells=tells_merges)
            cells = found.to_python(skip_empty_area=False)
            if any(is_number(_typed_text(cell)) for row in cells[:ROWS_TO_JUDGE_BY] for cell in row):
                break
    except CalamineError as error:
        raise InputError(f"{path} is not a whole {path.suffix[1:]} workbook: {error}.") from None
    # An id that several rows share is often one tall cell.
    for (top, left), (bottom, _) in found.merged_cell_ranges if tells_merges else ():
        for row in cells[top + 1 : bottom + 1] if top < len(cells) and left < len(cells[top]) else ():
            row[left] = cells[top][left]
    rows = [(line, list(map(_typed_text, row))) for line, row in enumerate(cells, 1)]
    others = ", ".join(other for other in book.sheet_names if other != name)
    return [row for row in rows if any(row[1])], {"Sheet": f"{name} (not {others})"} if others else {}


def _split(text: str, delimiter: str, most: int | None = None) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=most is None
    )
    rows = ((reader.line_num, list(map(str.strip, cells))) for cells in reader)
    return list(islice((row for row in rows if any(row[1])), most))


def _filled(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(at + 1 for at, cell in enumerate(cells) if cell)


def _delimiter(text: str) -> str:
    """Pick the first delimiter that cuts most rows in two or more."""
    for delimiter in _DELIMITERS:
        rows = _split(text, delimiter, ROWS_TO_JUDGE_BY)
        if 3 * sum(len(cells) > 1 for _, cells in rows) > len(rows) + 1:
            return delimiter
    return ","


def _file_table(path: Path, sheet: str | None, header_line: int | None) -> Table:
    delimiter, notes = ",", dict[str, str]()
    if path.suffix.lower() in WORKBOOKS:
        rows, notes = _sheet_rows(path, sheet)
    elif sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    else:
        # A line that starts with # is a comment, unless it has cells: a name may start so too.
        text = re.sub(r"(?m)^[ \t]*#(?![^\r\n]*[,;|\t][ \"]*[-\d])[^\r\n]*", _blank_comment, read_text(path))
        text = re.sub(r"(?m)^[-+|: ]*---[-+|: ]*(?=\r?$)", "", text)  # the rules of a printed table
        # networkx writes an edge's attributes as a dictionary.
        text = re.sub(r"(?m) \{(?:'\w+': ([^,{}]+))?\}(?=\r?$)", r" \1", text) if "}" in text[:1000] else text
        try:
            delimiter = _delimiter(text[:_TEXT_TO_JUDGE_BY])
            rows = _split(text, delimiter)
        except csv.Error as error:
            raise InputError(
                f"{path} is not a table: {error}. Check for a quotation mark that is not closed."
            ) from None
    # A table may start in a spreadsheet's second column.
    while rows and not any(cells[0] for _, cells in rows[len(rows) // 2 :]) and len(rows[-1][1]) > 1:
        if sum(bool(cells[0]) and any(cells[1:]) for _, cells in rows) > 0:
            break
        rows = [(line, cells[1:]) for line, cells in rows if any(cells[1:])]
    header, body = _header_and_body(path, rows, header_line)
    table = _columns_of(path, header, body, delimiter)
    footnotes: list[int] = []
    for at in range(len(body) - 1, 0, -1):
        first, *rest = filter(None, body[at][1])
        if any(map(is_number, rest)) or not re.search(r"^[*†(©]|:|\S+\s\S+\s\S+\s", first) or len(rest) > 1:
            break
        footnotes.insert(0, at)
    return replace(table, notes=notes).without(footnotes if table.numeric else [], "a footnote")


def _blank_comment(comment: re.Match[str]) -> str:
    return comment[0] if re.match(r"\s*#\s*[,;|\t]", comment[0]) else ""


def _header_and_body(path: Path, rows: list[Row], line: int | None) -> tuple[list[str] | None, list[Row]]:
    """Only titles above the header are passed over. A row of data with a flaw stays, to be reported."""
    if line is not None:
        header = next((cells for own, cells in rows if own == line), None)
        if header is None and line:
            raise InputError(f"--header is {line}, but that row of {path} is empty.")
        return header, [row for row in rows if row[0] > line]
    counts = [sum(map(is_number, cells[:500])) for _, cells in rows[:ROWS_TO_JUDGE_BY]]
    if not any(counts):
        return None, rows
    # The data begin at the first row that has as many numbers as most rows have.
    usual = Counter(filter(None, counts[::-1])).most_common(1)[0][0]
    start = next(at for at, count in enumerate(counts) if count >= usual)
    width = Counter(_filled(cells) for _, cells in rows[start : start + 10_000]).most_common(1)[0][0]
    above = [
        at
        for at in range(start)
        if sum(map(bool, rows[at][1])) - counts[at] >= min(width, 2)
        or (_filled(rows[at][1]) >= width and _numbers_its_columns(rows[at : at + ROWS_TO_JUDGE_BY]))
        or (_filled(rows[at][1]) >= width and not rows[at][1][0])
    ]

    def fit(at: int) -> tuple[int, bool, bool]:
        """A header names each column differently, as no title does, and has no empty line below it."""
        line, cells = rows[at]
        known = {"x", "lat", "latitude"} & set(map(words.plain, cells))
        return min(len(set(cells)), _filled(cells), width), bool(known), rows[at + 1][0] == line + 1

    at = max(above, key=fit, default=None)
    if (at is None or fit(at)[0] < width) and _numbers_its_columns(rows[start : start + ROWS_TO_JUDGE_BY]):
        at = start
    if at is None:
        return None, [row for at, row in enumerate(rows) if at >= start or _filled(row[1]) > 1 or counts[at]]
    # Under a header of several levels, pandas gives the name of the index a row of its own.
    if at > 0 and not rows[at - 1][1][0] and _filled(rows[at + 1][1]) == 1:
        return [f"{rows[at + 1][1][0]}/{rows[at][1][0]}", *rows[at][1][1:]], rows[at + 2 :]
    return rows[at][1], rows[at + 1 :]


def _numbers_its_columns(rows: list[Row]) -> bool:
    """Say whether a first row of numbers holds the ids of sites, or pandas' column numbers."""
    (corner, *ids), below = rows[0][1], [cells for _, cells in rows[1:]]
    ids = list(filter(None, ids))
    if not below or not ids or not all(map(str.isdecimal, ids)) or len(set(ids)) < len(ids):
        return False
    if is_number(corner):
        counting = [corner, *ids] == list(map(str, range(len(ids) + 1)))
        return counting and all("." in cell for cells in below for cell in cells)
    heads_ids = words.mentions(corner, words.ORIGIN, words.CLIENT, words.SITE, words.ID, words.NAME)
    return (
        not corner
        or all(is_number(cells[0]) for cells in below)
        or (heads_ids and not any(words.words(cells[0])[:1] == words.words(corner)[:1] for cells in below))
        or (len(ids) > 2 and ids == list(map(str, range(1, len(ids) + 1))))
    )


def _columns_of(path: Path, header: list[str] | None, body: list[Row], delimiter: str) -> Table:
    if not body:
        raise InputError(f"{path} has no rows of data.")
    widths = [len(cells) if cells[-1] else _filled(cells) for _, cells in body]
    width = Counter(widths).most_common(1)[0][0]
    if header is None:
        names = [str(at + 1) for at in range(width)]
    elif width == len(header) + 1 and delimiter in " \t" and not is_number(body[0][1][0]):
        names = ["", *header]  # as R and pandas print a table with named rows
    else:
        names = header[: max(_filled(header), min(max(widths), len(header)))]
    if max(widths) > len(names):
        at = next(at for at, own in enumerate(widths) if own > len(names))
        raise InputError(
            f"{path}, row {body[at][0]}: {widths[at]} cells under {len(names)} columns. A cell that holds "
            f"{delimiter!r} needs quotation marks."
        )
    padding = [""] * len(names)
    cells = np.array(
        [row if len(row) == len(names) else (row + padding)[: len(names)] for _, row in body], object
    )
    lines = np.array([line for line, _ in body])
    return Table(str(path), names, list(cells.T), lines, header is not None, delimiter)
