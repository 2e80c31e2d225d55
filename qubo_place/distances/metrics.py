"""Distances between points. Each is a norm, and a rising function of it, so that trees can search it."""

import math
from typing import Any, NamedTuple

import numpy as np

from qubo_place.core.checks import as_table, refuse_cells
from qubo_place.core.errors import InputError
from qubo_place.core.inputs import ON_GLOBE
from samplers.support.compiler import hot_kernel, inline

EARTH_RADIUS_KM = 6371.0088
PLAIN, SQUARED, FLOOR, ROUND, CEIL, ATT, ARC, GEO, GEOM = range(9)
WHOLE = (FLOOR, ROUND, CEIL, ATT, GEO, GEOM)


class Metric(NamedTuple):
    label: str
    finish: int = PLAIN
    norm: float = 2.0

    @property
    def scipy_name(self) -> str:
        return {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}[self.norm]

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        """Return the coordinates that the norm applies to."""
        if self.finish not in (ARC, GEO, GEOM):
            return points
        # TSPLIB defines its distances with this value of pi.
        latitude, longitude = (points * (3.141592 if self.finish == GEO else math.pi) / 180).T
        return np.column_stack(
            [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
        )

    def distances(self, norms: np.ndarray, longest: float = math.inf) -> np.ndarray:
        """Turn norms into distances, in place. Those beyond ``longest`` become infinite."""
        if self.finish != PLAIN or longest < math.inf:
            norms = np.ascontiguousarray(norms)
            _finish_all(self.finish, norms.reshape(-1), longest)
        return norms


METRICS = {
    "euclidean": Metric("euclidean distance"),
    "sqeuclidean": Metric("sqeuclidean distance", SQUARED),
    "cityblock": Metric("cityblock distance", norm=1.0),
    "chebyshev": Metric("chebyshev distance", norm=math.inf),
    "great-circle": Metric("great-circle distance in km", ARC),
    "floor": Metric("euclidean distance, rounded down", FLOOR),
    "round": Metric("euclidean distance, rounded to nearest", ROUND),
    "ceil": Metric("euclidean distance, rounded up", CEIL),
    "round-cityblock": Metric("cityblock distance, rounded to nearest", ROUND, 1.0),
    "round-chebyshev": Metric("chebyshev distance, rounded to nearest", ROUND, math.inf),
    "att": Metric("TSPLIB's ATT distance", ATT),
    "geo": Metric("TSPLIB's GEO distance", GEO),
    "geom": Metric("the GEOM distance in metres", GEOM),
}


@inline
def finished(finish: int, norm: float) -> float:
    """Return the distance that belongs to a norm."""
    if finish == PLAIN:
        return norm
    if finish == ROUND:
        return np.floor(norm + 0.5)
    if finish == FLOOR:
        return np.floor(norm)
    if finish == CEIL:
        return np.ceil(norm)
    if finish == SQUARED:
        return norm * norm
    if finish == ATT:
        # The margin undoes the rounding of the root where the true value is a whole number.
        return np.ceil(norm / math.sqrt(10) * (1 - 1e-15))
    angle = 2 * math.asin(min(norm / 2, 1.0))
    if finish == ARC:
        return EARTH_RADIUS_KM * angle
    return np.floor((6378.388 if finish == GEO else 6378388.0) * angle + 1)


@hot_kernel
def _finish_all(finish: int, norms: np.ndarray, longest: float) -> None:
    for at in range(len(norms)):
        distance = finished(finish, norms[at])
        norms[at] = distance if distance <= longest else math.inf


def as_points(name: str, values: Any, metric: Any) -> np.ndarray:
    points = as_table(name, values)
    refuse_cells(name, points, np.abs(points) < 1e140, "coordinates must be finite, and below 1e140")
    if metric in ON_GLOBE and points.shape[1] != 2:
        raise InputError(f"For great-circle distances, {name} needs two columns: latitude and longitude.")
    if metric == "great-circle":
        refuse_cells(
            name,
            points,
            np.abs(points) <= [90, 360],
            "latitude (first) must be within 90 degrees of zero, and longitude within 360",
        )
    return points
