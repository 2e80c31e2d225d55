"""One self-contained HTML page, from sections of plain data."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files
from typing import NamedTuple

from qubo_place.core.files import PathLike, check_output, write_whole
from qubo_place.core.text import Summary
from qubo_place.display.figures import rendered

MOST_ROWS = 500


class Picture(NamedTuple):
    source: str
    caption: str


class CaptionedTable(NamedTuple):
    caption: str
    rows: Sequence[Sequence[str]]
    folded: bool = False


@dataclass
class Section:
    title: str
    text: str = ""
    facts: Sequence[tuple[str, str]] = ()
    warnings: Sequence[str] = ()
    tables: list[CaptionedTable] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    animation: dict[str, object] | None = None


def picture(caption: str, draw: Callable[[], object]) -> Picture:
    """As a bitmap, a picture's size does not grow with the number of points."""
    return Picture("data:image/png;base64," + base64.b64encode(rendered(draw, "png", 150)).decode(), caption)


def write_page(path: PathLike, title: str, cards: Summary, sections: Iterable[Section]) -> None:
    import jinja2

    check_output(path, (".html",))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    own = {
        name: files(__name__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "player.js")
    }
    page = environment.from_string(own["page.html"]).render(
        title=title,
        cards=cards,
        sections=list(sections),
        day=date.today(),
        style=own["page.css"],
        player=own["player.js"],
    )
    write_whole(path, page.encode(errors="replace"))
