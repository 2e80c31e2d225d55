"""Numbers as people write them: with either decimal mark, thousands, a unit, or as times and angles."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

BLANKS = ("", "-", "\u2013", "\u2014")
_INFINITIES = ("inf", "+inf", "infinity", "\u221e")
_GROUPING = re.compile("(?<=\\d)[ '\u2019\u00a0\u202f](?=\\d{3}(?!\\d))")
_QUANTITY = re.compile(
    r"([+-]?)([$€£¥₹]?)\s?([\d.,]+(?:[eE][+-]?\d+)?)"
    r"\s?([$€£¥₹%]|[kcm]?m|ft|mi(?:les?|ns?|nutes)?|h|s|sec|kg|t|kr|EUR|USD|GBP|CHF)?"
)
_DIGITS = {
    mark: re.compile(rf"(([1-9]\d{{0,2}}(\{other}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}
_TIME = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_PART = r"(\d+(?:[.,]\d+)?)\s?"
_ANGLE = re.compile(
    rf"(-?)(?=.*°|\d+[.,]\d+\s?[NSEW]$){_PART}°?\s?(?:{_PART}['\u2032]\s?)?(?:{_PART}[\"\u2033]\s?)?([NSEW]?)"
)
_PLAIN = re.compile(r"[0-9.eE+\n-]*")
_SURELY_DECIMAL = re.compile(r"\.(?!\d{3}$)|^-?0\.|\d{4}\.", re.MULTILINE)

#: Makes the error for the cell at an index, from a text in which ``{!r}`` stands for the cell.
Complaint = Callable[[int, str], Exception]


class Reading(NamedTuple):
    """A cell's value if the decimal mark is a point and if it is a comma; NaN where it cannot be."""

    point: float
    comma: float
    unit: str = ""


def reading(cell: str) -> Reading:
    text = _GROUPING.sub("", cell.replace("\u2212", "-"))
    if quantity := _QUANTITY.fullmatch(text):
        sign, before, digits, after = quantity.groups("")
        point, comma = (
            float(sign + digits.replace(other, "").replace(",", "."))
            if _DIGITS[mark].fullmatch(digits)
            else math.nan
            for mark, other in (".,", ",.")
        )
        return Reading(point, comma, before + after)
    if time := _TIME.fullmatch(text):
        minutes = 60 * float(time[1]) + float(time[2]) + float(time[3] or 0) / 60
        return Reading(minutes, minutes, "h:mm:ss" if time[3] else "h:mm")
    if angle := _ANGLE.fullmatch(text):
        parts = [float(part.replace(",", ".")) for part in angle.groups("0")[1:4]]
        degrees = (parts[0] + parts[1] / 60 + parts[2] / 3600) * (
            -1 if angle[1] or angle[5] in ("S", "W") else 1
        )
        return Reading(degrees, degrees)
    return Reading(math.inf, math.inf) if text.lower() in _INFINITIES else Reading(math.nan, math.nan)


def is_number(cell: str) -> bool:
    if cell.replace(".", "", 1).isdigit() and cell.isascii():
        return True
    point, comma, _ = reading(cell)
    return not (math.isnan(point) and math.isnan(comma))


def evident_mark(cells: list[str]) -> str | None:
    """Return the decimal mark, if the cells that fit only one agree on it."""
    fits = {(not math.isnan(point), not math.isnan(comma)) for point, comma, _ in map(reading, set(cells))}
    point, comma = (True, False) in fits, (False, True) in fits
    return None if point == comma else "." if point else ","


def parse(
    cells: list[str], complain: Complaint, given: str | None, usual: Callable[[], str | None], largest: float
) -> np.ndarray:
    """Read cells that share a decimal mark and a unit. A blank one is NaN.

    Cells such as ``1,500`` fit either mark. What then decides is a value above ``largest``, the ``given``
    mark, or the table's ``usual`` mark.
    """
    joined = "\n".join(cells)
    pointed = joined if "." in joined else joined.replace(",", ".")
    if _PLAIN.fullmatch(pointed) and ("." not in pointed or _SURELY_DECIMAL.search(pointed)):
        with suppress(ValueError):
            return np.array(pointed.split("\n") if "," in joined else cells, np.float64).reshape(len(cells))
    code = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
    distinct = list(code)
    points, commas, units = map(np.array, zip(*map(reading, distinct), strict=True))
    values = {".": points, ",": commas}
    filled = np.array([cell not in BLANKS for cell in distinct])

    def refuse(bad: np.ndarray, problem: str) -> None:
        if bad.any():
            raise complain(cells.index(distinct[bad.argmax()]), problem)

    misfits = {mark: np.isnan(column) & filled for mark, column in values.items()}
    refuse(min(misfits.values(), key=np.sum), "expected a number written like the others, got {!r}.")
    measured = np.isfinite(np.fmin(points, commas)) & (points != 0)
    refuse(measured & (units != units[measured.argmax()]), "{!r} has another unit than the cells before it.")
    marks = [mark for mark in values if not misfits[mark].any()]
    marks = [mark for mark in marks if not (np.abs(values[mark]) > largest).any()] or marks
    if len(marks) == 2 and (doubtful := filled & (points != commas)).any():
        marks = [given or usual() or ""]
        if not marks[0]:
            refuse(doubtful, "{!r} may be a decimal or thousands. Give the decimal mark with --decimal.")
    return values[marks[0]][np.array([code[cell] for cell in cells])]
