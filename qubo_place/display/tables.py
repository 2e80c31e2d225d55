"""Tables for people, from a header and rows of text."""

import html
from collections.abc import Sequence

from qubo_place.core.text import Summary, printable

Rows = Sequence[Sequence[str]]


def as_text(rows: Rows) -> str:
    """Align the first column left and the others right. Headings break at their first space."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headings = (
        Text(
            printable(name).replace(", ", ",\n", 1) if ", " in name else printable(name).replace(" ", "\n", 1)
        )
        for name in rows[0]
    )
    columns = (Column(heading, justify="right" if at else "left") for at, heading in enumerate(headings))
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    for row in rows[1:]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=1000, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def as_html(rows: Rows, caption: str = "", header: bool = True) -> str:
    """Write a table for a notebook. Without a header, the first column holds the headings."""
    body = "".join(
        "<tr>"
        + "".join(
            f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>'
            for column, cell in enumerate(row)
            for tag in ["td" if (at if header else column) else "th"]
        )
        + "</tr>"
        for at, row in enumerate(rows)
    )
    # These classes keep MathJax from reading dollar signs in names as mathematics.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<caption>{html.escape(caption)}</caption>{body}</table>"


def as_lines(summary: Summary) -> str:
    return "\n".join(f"{heading:<14}{text}" for heading, text in summary)
