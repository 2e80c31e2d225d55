"""GeoJSON: points and their properties as a table, and a placement as points and lines."""

import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.text import read_json

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian, Placement

_COORDINATES = re.compile("(?i)lat(itude)?|lon(g|gitude)?|lng|x|y|z|easting|northing")
_WEB_MERCATOR_RADIUS = 6378137.0


def read_features(path: Path) -> tuple[list[str], list[list[Any]]]:
    """Return a header and a row for each feature."""
    collection = read_json(path)
    features = collection.get("features") if isinstance(collection, dict) else None
    if not isinstance(features, list) or not features:
        raise InputError(f"{path} is not a GeoJSON FeatureCollection with at least one point.")
    records = []
    for number, feature in enumerate(features, 1):
        match feature:
            case {
                "geometry": {"type": "Point", "coordinates": [x, y, *_]}
                | {"type": "MultiPoint", "coordinates": [[x, y, *_]]}
            }:
                properties = feature.get("properties")
                own = properties if isinstance(properties, dict) else {}
                record = {name: value for name, value in own.items() if not _COORDINATES.fullmatch(name)}
                if "id" in feature and "id" not in map(str.lower, record):
                    record["id"] = feature["id"]
                records.append(record | {"x": x, "y": y})
            case _:
                raise InputError(
                    f"{path}, feature {number}: expected a Point. For areas, give their centroids."
                )
    axes = _place_on_globe(records, str(collection.get("crs") or ""))
    header = list(dict.fromkeys(name for record in records for name in record))
    return [axes.get(name, name) for name in header], [list(map(record.get, header)) for record in records]


def _place_on_globe(records: list[dict[str, Any]], crs: str) -> dict[str, str]:
    """Return what x and y are. Before RFC 7946 a file could name its system, as GIS programs still do."""
    places = [record for record in records if all(isinstance(record[axis], int | float) for axis in "xy")]
    if re.search(r"\b(3857|900913|102100)\b", crs):  # a web map's metres stretch towards the poles
        for place in places:
            east, north = (min(max(place[axis], -1e8), 1e8) / _WEB_MERCATOR_RADIUS for axis in "xy")
            place["x"], place["y"] = math.degrees(east), math.degrees(math.atan(math.sinh(north)))
    # Hundreds of systems are in degrees, and no projection's places all lie so close to its origin.
    elif crs and any(abs(place["x"]) > 360 or abs(place["y"]) > 180 for place in places):
        return {"x": "easting", "y": "northing"}
    return {"x": "longitude", "y": "latitude"}


def _feature(kind: str, coordinates: Any, **properties: Any) -> dict[str, Any]:
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }


def placement_text(problem: "KMedian", solution: "Placement") -> str:
    """Write each median and each client as a point, and each assignment as a line."""
    assert problem.points is not None
    assert problem.sites is not None
    clients, sites = (
        np.column_stack([np.where(abs(east) > 180, east - np.copysign(360, east), east), north]).tolist()
        for north, east in (problem.points.T, problem.sites.T)
    )
    served = np.bincount(solution.assignment, minlength=problem.num_sites).tolist()
    features = [
        _feature(
            "Point", sites[site], role="median", name=str(problem.site_names[site]), clients=served[site]
        )
        for site in solution.medians.tolist()
    ]
    rows = list(problem.solution_table(solution))[1:]
    for point, median, (name, site, distance, weight) in zip(
        clients, solution.assignment.tolist(), rows, strict=True
    ):
        about = {"name": str(name), "site": str(site), "distance": distance, "weight": weight}
        features.append(_feature("Point", point, role="client", **about))
        if point != sites[median]:
            features.append(_feature("LineString", [point, sites[median]], role="assignment", **about))
    return json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False) + "\n"
