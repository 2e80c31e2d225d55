"""Where places go on the page."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.core.inputs import ON_GLOBE, MetricLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_LANDMARKS = 300


def flattened(distances: np.ndarray) -> np.ndarray:
    """Place points in the plane so that they roughly keep their distances to some landmarks."""
    marks = np.unique(np.linspace(0, len(distances) - 1, _LANDMARKS).astype(int))
    return scaled_classically((distances[:, marks] + distances[marks].T) / 2, marks)


def scaled_classically(to_marks: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Place points by ``[point, landmark]`` distances, where the landmarks are the points ``marks``."""
    finite = np.isfinite(to_marks)
    squares = np.where(finite, to_marks, 1.5 * to_marks[finite].max(initial=0) + 1) ** 2
    centred = squares - squares[marks].mean(axis=0)
    centred = centred.mean(axis=1, keepdims=True) - centred
    values, vectors = np.linalg.eigh(centred[marks] / 2)
    return centred / 2 @ (vectors / np.sqrt(values.clip(1e-12 * abs(values[-1]) + 1e-300)))[:, :-3:-1]


def projected(points: np.ndarray, metric: MetricLike) -> np.ndarray:
    """Return two columns: across, and up."""
    return points[:, ::-1] if metric in ON_GLOBE else np.pad(points, ((0, 0), (0, 1)))[:, :2]


def on_page(
    ax: "Axes", points: np.ndarray | None, metric: MetricLike, distances: Callable[[], np.ndarray]
) -> np.ndarray:
    """Label the axes for these points, or without any for a square of distances, and return their places."""
    aspect, labels = 1.0, ("x", "y")
    if points is None:
        points, labels = (
            flattened(distances()),
            ("laid out from the distances, which a plane can only approximate", ""),
        )
        ax.set(xticks=[], yticks=[])
    elif metric in ON_GLOBE:
        aspect, labels = 1 / max(0.1, np.cos(np.radians(points[:, 0].mean()))), ("longitude", "latitude")
    elif points.shape[1] > 2:
        labels = f"first of {points.shape[1]} coordinates", "second"
    ax.set(xlabel=labels[0], ylabel=labels[1])
    ax.set_aspect(aspect, adjustable="datalim")
    return projected(points, metric)
