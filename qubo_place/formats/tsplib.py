"""TSPLIB: cities by coordinates or by a matrix, and tours."""

import re
from pathlib import Path

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Places
from qubo_place.core.limits import check_points, check_size
from qubo_place.formats.options import MetricOptions
from qubo_place.formats.text import Lines

_METRICS = {
    "EUC_2D": "round", "EUC_3D": "round", "CEIL_2D": "ceil", "ATT": "att", "GEO": "geo", "GEOM": "geom",
    "MAN_2D": "round-cityblock", "MAN_3D": "round-cityblock",
    "MAX_2D": "round-chebyshev", "MAX_3D": "round-chebyshev",
}  # fmt: skip
_TRIANGLE = re.compile("(UPPER|LOWER)(_DIAG)?_(ROW|COL)")
_KEYWORD = re.compile(r"\s*([A-Za-z_]+)\s*:?\s*(.*?)\s*")


def _keywords(lines: Lines, found: dict[str, str]) -> str | None:
    """Read ``KEY: value`` lines up to a section, and return its name, or None at the end."""
    while lines.position < len(lines.texts):
        keyword = _KEYWORD.fullmatch(lines.texts[lines.position])
        if keyword is None:
            raise lines.error(lines.position, "a keyword, or EOF (is DIMENSION too small?)")
        lines.position += 1
        key = keyword[1].upper()
        if key == "EOF" or key.endswith("_SECTION"):
            return None if key == "EOF" else key
        found[key] = keyword[2].upper()
    return None


def _dimension(lines: Lines, found: dict[str, str]) -> int:
    size = found.get("DIMENSION", "")
    if not re.fullmatch(r"0*[1-9][0-9]{0,17}", size):
        raise lines.error(lines.position - 1, "a line such as 'DIMENSION: 52' above this section")
    check_points(int(size))
    return int(size)


def _coordinates(lines: Lines, size: int, axes: int) -> np.ndarray:
    first, expected = lines.position, f"a city from 1 to {size}, once, and {axes} coordinates"
    rows = lines.rows(size, 1 + axes, expected, "cities")
    good = np.zeros(size, bool)
    good[np.unique(rows[:, 0], return_index=True)[1]] = True
    good &= np.isin(rows[:, 0], np.arange(1, size + 1))
    if not good.all():
        raise lines.error(first + int(good.argmin()), expected)
    return rows[rows[:, 0].argsort(), 1:]


def _weights(lines: Lines, size: int, layout: str) -> np.ndarray:
    check_size(size, size)
    if layout == "FULL_MATRIX":
        distances = lines.stream(size * size, "distances", lowest=0).reshape(size, size)
    elif triangle := _TRIANGLE.fullmatch(layout):
        off = 0 if triangle[2] else 1
        values = lines.stream(size * (size + 1) // 2 - off * size, "distances", lowest=0)
        # In a symmetric matrix, one triangle by columns is the other by rows.
        upper = (triangle[1] == "UPPER") == (triangle[3] == "ROW")
        rows, columns = np.triu_indices(size, off) if upper else np.tril_indices(size, -off)
        distances = np.zeros((size, size))
        distances[rows, columns] = distances[columns, rows] = values
    else:
        raise lines.error(
            lines.position - 1, "an EDGE_WEIGHT_FORMAT such as FULL_MATRIX or UPPER_ROW above this"
        )
    np.fill_diagonal(distances, 0)
    return distances


def read(path: Path, options: MetricOptions) -> Places:
    """Cities count from 1. Distances are the file's own kind, unless ``metric`` names another."""
    lines, found, metric = Lines(path), dict[str, str](), options.metric
    places = Places(reading={"Names": "cities count from 1"})
    while section := _keywords(lines, found):
        size, kind = _dimension(lines, found), found.get("EDGE_WEIGHT_TYPE", "")
        if places.names is not None and size != len(places.names):
            raise lines.error(lines.position - 1, "the same DIMENSION for every section")
        if found.get("TYPE", "TSP").split()[:1] not in (["TSP"], ["ATSP"]) or kind not in (
            *_METRICS,
            "EXPLICIT",
        ):
            raise lines.error(
                lines.position - 1,
                f"TYPE TSP or ATSP, and an EDGE_WEIGHT_TYPE out of EXPLICIT, {', '.join(_METRICS)}, "
                "above this",
            )
        places.names = places.site_names = range(1, size + 1)
        if section == "EDGE_WEIGHT_SECTION" and kind == "EXPLICIT":
            places.distances = _weights(lines, size, found.get("EDGE_WEIGHT_FORMAT", ""))
        elif section in ("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION"):
            points = _coordinates(lines, size, 2 + (kind.endswith("3D") and section[0] == "N"))
            if section[0] == "N" or kind == "EXPLICIT":
                places.points, places.metric = points, _METRICS.get(kind)
        elif section == "FIXED_EDGES_SECTION":
            raise InputError(
                f"{path}, line {lines.numbers[lines.position - 1]}: a FIXED_EDGES_SECTION names edges that "
                "every tour must use, and no method here can keep them. Delete it to solve the tour without."
            )
        else:
            raise lines.error(
                lines.position - 1, "a section of coordinates or weights, since no other is supported"
            )
    if places.distances is None and places.metric is None:
        raise lines.error(len(lines.texts), "a NODE_COORD_SECTION or an EDGE_WEIGHT_SECTION")
    if places.metric == "geo" and places.points is not None:  # degrees, and minutes as the two decimals
        places.points = np.trunc(places.points) + (places.points - np.trunc(places.points)) * 5 / 3
    if metric is not None and places.distances is not None:
        raise InputError(f"{path} lists its distances, so no metric applies.")
    places.metric = metric or places.metric
    return places


def read_tour(path: Path, size: int) -> np.ndarray:
    """Return a tour's cities, from 0."""
    lines = Lines(path)
    if _keywords(lines, {}) != "TOUR_SECTION":
        raise lines.error(lines.position - 1, "a TOUR_SECTION")
    lines.texts = [re.sub(r"(^|\s)-1\b.*", " EOF", text) for text in lines.texts]
    lines.texts = [text.removesuffix(" EOF") if text.strip() != "EOF" else text for text in lines.texts]
    return lines.permutation(size, "cities")


def tour_text(tour: np.ndarray, length: float) -> str:
    head = (
        f"NAME : tour\nCOMMENT : Length {length:.15g}\nTYPE : TOUR\nDIMENSION : {len(tour)}\nTOUR_SECTION\n"
    )
    return head + "".join(f"{city + 1}\n" for city in tour.tolist()) + "-1\nEOF\n"
