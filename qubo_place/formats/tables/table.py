"""A table's columns under its header, and what the user said about them."""

import math
import re
import shlex
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.text import abbreviated
from qubo_place.formats.tables.numbers import BLANKS, evident_mark, is_number, parse
from qubo_place.formats.tables.words import plain

ROWS_TO_JUDGE_BY = 200
EMPTY = "the cell is empty."


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    if isinstance(cell, tuple):  # a label of several levels
        return " ".join(map(cell_text, cell)).strip()
    return "" if cell is None else str(cell).strip()


def split_names(names: Iterable[Hashable] | str | None) -> list[str] | None:
    if names is None:
        return None
    return list(map(cell_text, names.split(",") if isinstance(names, str) else names))


@dataclass(frozen=True)
class Table:
    """Without a header, columns are named 1, 2 and so on.

    Attributes
    ----------
    columns
        Arrays of text, or of numbers where the source has types.
    lines
        Each row's number in the source.
    decimal
        The decimal mark, if the user gave it.
    kept
        The rows and columns that the user declared to be places.
    labels
        A frame's own object for each text that names a row or a column.
    notes
        Headings and lines for the summary.
    """

    source: str
    header: list[str]
    columns: list[np.ndarray]
    lines: np.ndarray
    has_header: bool = True
    delimiter: str = ","
    unit: str = "row"
    decimal: str | None = None
    kept: frozenset[str] = frozenset()
    labels: dict[str, Hashable] | None = None
    notes: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> int | None:
        found = [at for at, own in enumerate(self.header) if own == name] or [
            at for at, own in enumerate(self.header) if plain(own) == plain(name)
        ]
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename all but one.")
        return found[0] if found else None

    def column(self, name: Hashable) -> int:
        """Return the column that the user named."""
        at = self.find(cell_text(name))
        if at is None:
            raise InputError(
                f"{self.source} has no column {name!r}. Its columns are: {abbreviated(self.header)}."
            )
        return at

    def headings(self, columns: Iterable[int]) -> str:
        return abbreviated([self.header[at] or f"column {at + 1}" for at in columns], 12)

    def texts(self, column: int, most: int | None = None) -> list[str]:
        cells = self.columns[column][:most]
        return cells.tolist() if cells.dtype == object else list(map(cell_text, cells.tolist()))

    def labelled(self, texts: Sequence[str]) -> list[Hashable]:
        return [self.labels.get(text, text) for text in texts] if self.labels else list(texts)

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold any numbers."""
        return [
            at
            for at, cells in enumerate(self.columns)
            if cells.dtype != object or any(map(is_number, cells[:ROWS_TO_JUDGE_BY]))
        ]

    @cached_property
    def textual(self) -> list[int]:
        """The columns that hold mostly words."""
        return [
            at
            for at, cells in enumerate(self.columns)
            if cells.dtype == object
            and 2 * sum(cell not in BLANKS and not is_number(cell) for cell in cells[:20]) > len(cells[:20])
        ]

    def is_distinct(self, column: int) -> bool:
        return len(set(self.columns[column].tolist())) == len(self)

    def without(self, rows: Sequence[int], why: str) -> "Table":
        """Leave rows out, and say so in the summary."""
        if not len(rows):
            return self
        if len(rows) == len(self):
            raise InputError(f"{self.source} has no rows besides those that are left out.")
        note = (
            f"{self.unit}{'s' if len(rows) > 1 else ''} {abbreviated(self.lines[list(rows)].tolist(), 8)} "
            f"({why})"
        )
        return replace(
            self,
            columns=[np.delete(cells, rows) for cells in self.columns],
            lines=np.delete(self.lines, rows),
            notes=self.notes | {"Left out": "; ".join(filter(None, [self.notes.get("Left out"), note]))},
        )

    def question(self, text: str) -> InputError:
        keywords = " For a frame, give such options to qp.read." if self.labels is not None else ""
        return InputError(f"{self.source}: {text}{keywords}")

    def ask_about(self, kind: str, names: Sequence[str], why: str, role: str) -> InputError:
        """Return the question whether some rows or columns are places."""
        listed = shlex.quote(",".join(names[:40]))
        return self.question(
            f"the {kind} {abbreviated(list(map(repr, names)), 5)} may be no {role}: {why}. "
            f"Give --ignore {listed} to leave that out, or --keep {listed} to count it as one."
        )

    def doubt_rows(self, rows: Iterable[int], names: Sequence[str] | None, why: str, role: str) -> None:
        """Ask about these rows, unless the user has answered."""
        asked = []
        for at in rows:
            line, name = f"{self.unit} {self.lines[at]}", names[at] if names else ""
            if not {line, name} & self.kept:
                asked.append(name if re.search(r"[^\W\d]", name) and "," not in name else line)
        if asked:
            raise self.ask_about(self.unit, asked, why, role)

    def _cell_error(self, row: int, column: int, problem: str) -> InputError:
        place = f"{self.source}, {self.unit} {self.lines[row]}, column {self.header[column]!r}"
        cell = cell_text(self.columns[column][row : row + 1].tolist()[0])
        stray = problem.startswith((EMPTY, "expected a number")) and self.labels is None
        hint = f" If that is no row of data, give --ignore '{self.unit} {self.lines[row]}'." if stray else ""
        return InputError(f"{place}: {problem.replace('{!r}', repr(cell[:60]), 1)}{hint}")

    def refuse(self, columns: Sequence[int], bad: np.ndarray, problem: str) -> None:
        """Name the first of the cells ``bad[row, column]``. In ``problem``, ``{!r}`` stands for it."""
        if bad.any():
            row, at = divmod(int(bad.argmax()), len(columns))
            raise self._cell_error(row, columns[at], problem)

    def _usual_mark(self, cells: list[str]) -> str | None:
        """Return the decimal mark for cells such as 1,500 that fit both, if anything decides it."""
        others = [cell for at in self.numeric[:50] if at not in self.textual for cell in self.texts(at, 50)]
        marked = [cell for cell in cells if re.search("[.,]", cell)]
        mark = "," if "," in marked[0] else "."
        # A format that pads decimals with zeros would have given them to the other numbers too.
        grouped = any(re.search(r"[.,]\d\d0", cell) for cell in marked) and any(
            len(cell) > 1 and cell.isdigit() for cell in cells
        )
        if evident := evident_mark(others):
            return None if grouped and evident == mark else evident  # pasted columns keep their own mark
        if mark == "." and self.delimiter != ";":  # spreadsheets that group by points write semicolons
            return None if grouped else "."
        return {".": ",", ",": "."}[mark] if grouped else None

    def cells(self, columns: Sequence[int], largest: float = math.inf) -> np.ndarray:
        """Read ``[row, column]`` in one unit, with NaN for blanks. ``largest`` helps to tell the mark."""
        values = np.empty((len(self), len(columns)))
        written = [place for place, at in enumerate(columns) if self.columns[at].dtype == object]
        for place in set(range(len(columns))) - set(written):
            values[:, place] = self.columns[columns[place]]
        if written:
            texts = np.column_stack([self.columns[columns[place]] for place in written]).ravel().tolist()
            values[:, written] = parse(
                texts,
                lambda at, text: self._cell_error(
                    at // len(written), columns[written[at % len(written)]], text
                ),
                self.decimal,
                lambda: self._usual_mark(texts),
                largest,
            ).reshape(len(self), -1)
        return values

    def cells_or_nan(self, column: int, most: int | None = None) -> np.ndarray:
        """Read a column as evidence. It may go unused, so a flaw in it is no error."""
        head = (
            replace(self, columns=[cells[:most] for cells in self.columns], lines=self.lines[:most])
            if most
            else self
        )
        try:
            return head.cells([column])[:, 0]
        except InputError:
            return np.full(len(head), np.nan)

    def numbers(self, column: int, largest: float = math.inf, infinite: bool = False) -> np.ndarray:
        """Read a column that must have a number in every row."""
        values = self.cells([column], largest)[:, 0]
        self.refuse([column], np.isnan(values), EMPTY)
        self.refuse(
            [column], (np.abs(values) >= 1e140) & ~(infinite & (values == np.inf)), "{!r} is too large."
        )
        return values

    def amounts(self, name: str) -> tuple[np.ndarray, str]:
        """Read a column of weights or the like. Also returns its name as the table spells it."""
        column = self.column(name)
        values = self.numbers(column)
        self.refuse([column], values < 0, "got {!r}, but it must not be negative.")
        return values, self.header[column]
