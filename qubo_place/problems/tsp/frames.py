"""The course of a ring, as an animation."""

import io
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qubo_place.core.files import PathLike, check_output, write_whole
from qubo_place.core.inputs import ON_GLOBE
from qubo_place.core.text import number
from qubo_place.display.figures import new_figure, offscreen
from qubo_place.display.maps import projected
from qubo_place.problems.tsp.instance import TSPInstance
from qubo_place.problems.tsp.presenter import closed, draw_cities

_MOST_SHOWN = 4000


class Frame(NamedTuple):
    """The ring after so many steps. ``nodes`` are in the cities' coordinates, and ``radius`` in nodes."""

    step: int
    nodes: np.ndarray
    length: float
    learning_rate: float
    radius: float


@dataclass
class Frames:
    """The course of a ring."""

    problem: TSPInstance
    frames: list[Frame] = field(default_factory=list)

    def save(self, path: PathLike) -> None:
        """Write an animated GIF: the cities are drawn once, and over them each frame's ring and caption."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from PIL import Image

        check_output(path, (".gif",))
        figure, problem = offscreen(lambda: new_figure(6.4, 5.6)), self.problem
        canvas, ax = FigureCanvasAgg(figure), figure.subplots()
        draw_cities(problem, ax)
        (line,) = ax.plot([], [], color="C3", linewidth=1, animated=True)
        title = ax.set_title("step", fontsize="medium", animated=True)
        canvas.draw()
        background, images = canvas.copy_from_bbox(figure.bbox), []
        for frame in self.frames:
            canvas.restore_region(background)
            line.set_data(*closed(projected(frame.nodes, problem.metric)))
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

    def to_dict(self) -> dict[str, object]:
        """Return cities and nodes as whole-numbered places on a page, for the report."""
        assert self.problem.points is not None
        cities = projected(self.problem.points, self.problem.metric)
        stretch = [math.cos(math.radians(cities[:, 1].mean())) if self.problem.metric in ON_GLOBE else 1, 1]
        scale = np.multiply(stretch, 2000 / ((np.ptp(cities, axis=0) * stretch).max() or 1))

        def in_pixels(points: np.ndarray, most: int) -> list[list[int]]:
            return (
                np.rint((points[:: 1 + len(points) // most] - cities.min(axis=0)) * scale)
                .astype(int)
                .tolist()
            )

        frames = [
            frame._asdict() | {"nodes": in_pixels(projected(frame.nodes, self.problem.metric), _MOST_SHOWN)}
            for frame in self.frames
        ]
        return {"cities": in_pixels(cities, 10 * _MOST_SHOWN), "frames": frames}
