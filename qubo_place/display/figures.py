"""What all pictures share. matplotlib is imported only when one is drawn."""

import io
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qubo_place.core.files import write_whole

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_SUFFIXES = (".png", ".svg", ".pdf")

_offscreen: ContextVar[list["Figure"] | None] = ContextVar("offscreen", default=None)


def new_figure(width: float, height: float, figure: "Figure | None" = None) -> "Figure":
    """Size the given figure, or a new one, which pyplot shows unless it is drawn `offscreen`."""
    if figure is None and (made := _offscreen.get()) is not None:
        from matplotlib.figure import Figure

        made.append(figure := Figure())
    elif figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure


def offscreen(draw: Callable[[], object]) -> "Figure":
    """Return the figure that a function draws, which needs no display and which pyplot does not know."""
    made: list[Figure] = []
    token = _offscreen.set(made)
    try:
        draw()
    finally:
        _offscreen.reset(token)
    return made[0]


def rendered(draw: Callable[[], object], format: str, dpi: int) -> bytes:
    image = io.BytesIO()
    offscreen(draw).savefig(image, format=format, dpi=dpi)
    return image.getvalue()


def write_figure(path: Path, draw: Callable[[], object]) -> None:
    write_whole(path, rendered(draw, path.suffix[1:].lower(), 130))


def add_points(ax: "Axes", points: "np.ndarray", **style: Any) -> None:
    ax.scatter(points[:, 0], points[:, 1], **style)


def add_lines(ax: "Axes", segments: Iterable[Any], **style: Any) -> None:
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(list(segments), **style))


def palette(name: str, values: "np.ndarray") -> "np.ndarray":
    from matplotlib import colormaps

    return colormaps[name](values)


def literal(text: object) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")
