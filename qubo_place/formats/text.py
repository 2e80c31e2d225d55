"""Text files, line by line."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from qubo_place.core.errors import InputError


def read_text(path: Path) -> str:
    """Decode a file as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    matches = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Bytes that are valid UTF-8 are meant so, however likely they would read as something else.
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file. Save it as CSV or plain text, in UTF-8.")
    return str(match)


def read_json(path: Path, kind: str = "JSON") -> Any:
    try:
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not {kind}: {error}.") from None


class Lines:
    """A file's lines that are neither empty nor comments, read from the top. Errors name the line."""

    def __init__(self, path: Path, skip: tuple[str, ...] = (), hint: str = "") -> None:
        texts = read_text(path).splitlines()
        self.numbers = [
            at for at, text in enumerate(texts, 1) if text.strip() and not text.lstrip().startswith(skip)
        ]
        self.texts = [texts[at - 1] for at in self.numbers]
        self.path, self.hint, self.position = path, hint and f" {hint}", 0

    def error(self, at: int, expected: str) -> InputError:
        if at >= len(self.texts) or not self.texts:
            place, got = (self.numbers or [0])[-1] + 1, "the end of the file"
        else:
            place, got = self.numbers[at], repr(" ".join(self.texts[at][:200].split())[:60])
        return InputError(f"{self.path}, line {place}: expected {expected}, got {got}.{self.hint}")

    def counts(self, width: int, expected: str, after: int = 0, tag: str = "") -> list[int]:
        """Read a line of whole numbers, which follow so many words that start with ``tag``."""
        words = self.texts[self.position].split() if self.position < len(self.texts) else []
        if (
            len(words) != after + width
            or not all(word.isdecimal() and len(word) < 19 for word in words[after:])
            or not " ".join(words).lower().startswith(tag)
        ):
            raise self.error(self.position, expected)
        self.position += 1
        return list(map(int, words[after:]))

    def rows(self, count: int, width: int, expected: str, items: str, last: bool = False) -> np.ndarray:
        """Read ``count`` lines of ``width`` numbers. With ``last``, no line may follow."""
        first, texts = self.position, self.texts[self.position : self.position + count]
        values = _finite(" ".join(texts).split())
        if values is None or any(len(text.split()) != width for text in texts):
            bad = (len(text.split()) != width or _finite(text.split()) is None for text in texts)
            raise self.error(first + next(at for at, wrong in enumerate(bad) if wrong), expected)
        self.position += len(texts)
        self._check_count(count, len(texts) + last * (len(self.texts) - self.position), items)
        return values.reshape(count, width)

    def stream(self, count: int, items: str, lowest: float = -np.inf, last: bool = False) -> np.ndarray:
        """Read ``count`` numbers from lines that wrap anywhere."""
        parts, total = [np.empty(0)], 0
        while self.position < len(self.texts) and (total < count or last):
            values = _finite(self.texts[self.position].split())
            if values is None or (values < lowest).any():
                raise self.error(
                    self.position,
                    f"{count:,} {items}, none negative" if lowest == 0 else f"{count:,} {items}",
                )
            parts.append(values)
            total, self.position = total + len(values), self.position + 1
        self._check_count(count, total, items)
        return np.concatenate(parts)

    def permutation(self, size: int, items: str) -> np.ndarray:
        """Read each number from 1 to ``size`` once, and count them from 0."""
        values = self.stream(size, items)
        if not np.array_equal(np.sort(values), np.arange(1, size + 1)):
            raise self.error(self.position - 1, f"each of the {items} from 1 to {size} once, up to here")
        return values.astype(np.int64) - 1

    def _check_count(self, announced: int, held: int, items: str) -> None:
        if held != announced:
            line = [1, *self.numbers][min(self.position, len(self.numbers))]
            raise InputError(
                f"{self.path}, line {line}: the file announces {announced} {items} but holds "
                f"{held}.{self.hint}"
            )


def _finite(words: list[str]) -> np.ndarray | None:
    try:
        values = np.array(words, np.float64)
    except ValueError:
        return None
    return values if (np.abs(values) < 1e140).all() else None
