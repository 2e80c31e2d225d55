"""GeoJSON: points and their properties as a table, and features to write."""

import math
import re
from pathlib import Path
from typing import Any

from qubo_place.core.errors import InputError
from qubo_place.formats.text import read_json

_COORDINATES = re.compile("(?i)lat(itude)?|lon(g|gitude)?|lng|x|y|z|easting|northing")
_WEB_MERCATOR_RADIUS = 6378137.0


def read_features(path: Path) -> tuple[list[str], list[list[Any]]]:
    """Return a header and a row for each feature."""
    collection = read_json(path)
    features = collection.get("features") if isinstance(collection, dict) else None
    if not isinstance(features, list) or not features:
        raise InputError(f"{path} is not a GeoJSON FeatureCollection with at least one point.")
    records = []
    for number, item in enumerate(features, 1):
        match item:
            case {
                "geometry": {"type": "Point", "coordinates": [x, y, *_]}
                | {"type": "MultiPoint", "coordinates": [[x, y, *_]]}
            }:
                properties = item.get("properties")
                own = properties if isinstance(properties, dict) else {}
                record = {name: value for name, value in own.items() if not _COORDINATES.fullmatch(name)}
                if "id" in item and "id" not in map(str.lower, record):
                    record["id"] = item["id"]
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


def feature(kind: str, coordinates: object, **properties: object) -> dict[str, object]:
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }
