"""GeoJSON: points and their properties as a table, and a placement as points and lines."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.text import read_json

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian, Placement

_COORDINATES = re.compile("(?i)lat(itude)?|lon(g|gitude)?|lng|x|y|z")


def read_features(path: Path) -> tuple[list[str], list[list[Any]]]:
    """Return a header and a row for each feature."""
    collection = read_json(path)
    features = collection.get("features") if isinstance(collection, dict) else None
    if not isinstance(features, list) or not features:
        raise InputError(f"{path} is not a GeoJSON FeatureCollection with at least one point.")
    # Before RFC 7946, a file could name a projection, and GIS programs still write one.
    degrees = re.search(r"CRS84|\b(4326|4269|4258)\b|^None$", str(collection.get("crs")))
    axes, records = ["longitude", "latitude"] if degrees else ["x", "y"], []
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
                records.append(record | dict(zip(axes, (x, y), strict=True)))
            case _:
                raise InputError(
                    f"{path}, feature {number}: expected a Point. For areas, give their centroids."
                )
    header = list(dict.fromkeys(name for record in records for name in record))
    return header, [[record.get(name) for name in header] for record in records]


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
