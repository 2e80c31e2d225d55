"""Files that we write: whole or not at all, and with the user's text kept as text."""

import csv
import io
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qubo_place.errors import InputError

if TYPE_CHECKING:
    from qubo_place.result import Result

TABLE_SUFFIXES = (".csv", ".tsv", ".json")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check_output(path: Path, suffixes: Sequence[str], others: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that one of ``others`` uses."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    target = path.resolve()
    if any(
        target == other.resolve() or (target.exists() and other.exists() and target.samefile(other))
        for other in others
    ):
        raise InputError(f"Cannot write {path}: this command also reads or writes it. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not (target.is_file() and os.access(target, os.W_OK))
    ):
        raise InputError(f"Cannot write {path}: it is not a writable file.")


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file in one step, so that a failure leaves what was there."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: str | os.PathLike[str], data: Any) -> None:
    write_whole(path, (json.dumps(data, allow_nan=False) + "\n").encode())


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    if cell is None or isinstance(cell, int | float):
        return cell
    return f"'{cell}" if str(cell).lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_table(path: str | os.PathLike[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV, or TSV by the suffix, in UTF-8."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if Path(path).suffix.lower() == ".tsv" else ",").writerows(
        map(_inert, row) for row in rows
    )
    # Excel reads accents correctly only after a byte-order mark.
    write_whole(path, text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig"))


def write_records(path: str | os.PathLike[str], records: Sequence[dict[str, Any]]) -> None:
    """Write dictionaries with the same keys as a table."""
    write_table(path, [list(records[0] if records else ()), *(list(record.values()) for record in records)])


def write_result(result: "Result", path: str | os.PathLike[str]) -> None:
    suffix, writers = Path(path).suffix.lower(), result.problem.writers()
    check_output(Path(path), (*TABLE_SUFFIXES, *writers))
    if suffix == ".json":
        write_json(path, result.to_dict())
    elif result.solution is None:
        raise InputError(f"There is no solution to write. {result.diagnosis}")
    elif suffix in writers:
        write_whole(path, writers[suffix](result.solution).encode())
    else:
        write_table(path, result.problem.solution_table(result.solution))


def write_figure(path: Path, figure: Any) -> None:
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=130)
    write_whole(path, image.getvalue())
