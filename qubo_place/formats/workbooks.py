"""Excel workbooks."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from qubo_place.errors import InputError


def read_sheet(path: Path, sheet: str | None) -> tuple[list[list[Any]], str]:
    """Return a sheet's cells, by default the first with a number, and its name if there are others."""
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = [
            name for name in workbook.sheet_names if sheet is None or name.casefold() == sheet.casefold()
        ]
        if not names:
            raise InputError(
                f"{path} has no sheet {sheet!r}. Its sheets are: {', '.join(workbook.sheet_names)}."
            )
        sheets = (
            (name, workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))
            for name in names
        )
        name, rows = first = next(sheets)
        while not any(isinstance(cell, int | float) for row in rows for cell in row):
            name, rows = following = next(sheets, first)
            if following is first:
                break
    except CalamineError as error:
        raise InputError(f"{path} is not a whole xlsx workbook: {error}.") from None
    return rows, f"; sheet {name}" * (len(workbook.sheet_names) > 1)
