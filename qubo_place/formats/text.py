"""Text files, line by line."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from qubo_place.errors import InputError


def read_text(path: Path) -> str:
    """Decode a file as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    matches = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Bytes that are valid UTF-8 are meant so, however likely they would read as something else.
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file. Save it as CSV or plain text, in UTF-8.")
    return str(match)


def words_by_line(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the words of each line that has any."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := line.split():
            yield number, words


def line_error(path: Path, number: int, words: list[str], expected: str) -> InputError:
    return InputError(f"{path}, line {number}: expected {expected}, got {' '.join(words)[:60]!r}.")
