"""A tour, and the elastic ring as an animation."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.formats.output import check_output, write_whole
from qubo_place.plots import blank_figure, literal, new_figure
from qubo_place.plots.maps import on_page, projected
from qubo_place.result import number

if TYPE_CHECKING:
    from qubo_place.tsp.problem import TSP, Tour
    from qubo_place.tsp.ring import Frames

_MOST_LABELS = 30


def _cities(problem: "TSP", ax: Any) -> np.ndarray:
    cities = on_page(problem, ax)
    ax.scatter(
        *cities.T,
        s=np.clip(2000 / problem.size, 0.3, 22),
        color="0.15",
        linewidths=0,
        zorder=3,
        rasterized=problem.size > 10_000,
    )
    return cities


def _closed(points: np.ndarray) -> np.ndarray:
    return np.vstack([points, points[:1]]).T


def draw_tour(problem: "TSP", solution: "Tour", ax: Any) -> None:
    cities = _cities(problem, ax)
    ax.plot(*_closed(cities[solution.tour]), linewidth=np.clip(40 / problem.size**0.5, 0.3, 1.4))
    for name, place in zip(problem.names, cities, strict=True) if problem.size <= _MOST_LABELS else ():
        ax.annotate(literal(name), place, xytext=(4, 4), textcoords="offset points", fontsize="small")


def write_gif(course: "Frames", path: str | os.PathLike[str]) -> None:
    """Draw the cities once, and over them each frame's ring and caption."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    check_output(Path(path), (".gif",))
    figure, problem = new_figure(blank_figure(), 6.4, 5.6), course.problem
    canvas, ax = FigureCanvasAgg(figure), figure.subplots()
    _cities(problem, ax)
    (line,) = ax.plot([], [], color="C3", linewidth=1, animated=True)
    title = ax.set_title("step", fontsize="medium", animated=True)
    canvas.draw()
    background, images = canvas.copy_from_bbox(figure.bbox), []
    for frame in course.frames:
        canvas.restore_region(background)
        line.set_data(*_closed(projected(frame.nodes, problem.metric)))
        title.set_text(
            f"step {frame.step:,}, length {number(float(f'{frame.length:.6g}'))}, rate "
            f"{frame.learning_rate:.2f}, radius {frame.radius:.3g}"
        )
        ax.draw_artist(line)
        ax.draw_artist(title)
        images.append(
            Image.fromarray(np.asarray(canvas.buffer_rgba()))
            .convert("RGB")
            .quantize(32, Image.Quantize.FASTOCTREE)
        )
    file = io.BytesIO()
    images[0].save(
        file,
        "GIF",
        save_all=True,
        append_images=images[1:],
        duration=[100] * (len(images) - 1) + [2000],
        loop=0,
        optimize=False,
    )
    write_whole(path, file.getvalue())
