"""Numbers, lists and names as text for people."""

from collections.abc import Sequence

#: Headings, each with its line of text.
Summary = list[tuple[str, str]]


def number(value: float | None) -> str:
    """Format a cost for people."""
    if value is None:
        return "none"
    return f"{value:.7g}" if abs(value) < 1e6 else f"{value:.12g}"


def abbreviated(items: Sequence[object], most: int = 30) -> str:
    """Join items with commas, and count those that are left out."""
    shown = list(map(str, items[:most]))
    text = ("; " if any("," in item for item in shown) else ", ").join(shown)
    return f"{text} and {len(items) - most} more" if len(items) > most else text


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def printable(text: str) -> str:
    """Put text on one line, without the control characters by which a name could command a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
