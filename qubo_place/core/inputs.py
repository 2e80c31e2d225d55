"""What a file holds, before it is made into one problem or another."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

#: A metric's name, or a function as SciPy's ``cdist`` takes it. None leaves it to the data.
MetricLike = str | Callable[..., float] | None
#: A table: its file, or a pandas DataFrame.
Source: TypeAlias = "PathLike | pd.DataFrame"
#: The metrics whose points are latitudes and longitudes.
ON_GLOBE = ("great-circle", "geo", "geom")
Column = Callable[[str], tuple[np.ndarray, str]]


def no_columns(name: str) -> tuple[np.ndarray, str]:
    raise InputError(f"This file has no columns, so {name!r} cannot be one. Give a table.")


@dataclass
class Places:
    """Clients and sites, with coordinates, with distances, or with both.

    Attributes
    ----------
    names, site_names, points, metric, distances
        Each is None unless the file has it. ``distances`` is ``[client, site]``.
    sites
        Their coordinates, or ``"grid"``. None if they are the clients, or if there are none.
    client_column, site_column
        Return a column's numbers, none negative, and its name as the file spells it.
    stated
        Options of the problem that the file itself gives.
    reading
        Headings and lines for the summary, which say what was read as what.
    """

    names: Sequence[Hashable] | None = None
    site_names: Sequence[Hashable] | None = None
    points: np.ndarray | None = None
    sites: np.ndarray | str | None = None
    metric: MetricLike = None
    distances: np.ndarray | None = None
    client_column: Column = no_columns
    site_column: Column = no_columns
    stated: dict[str, object] = field(default_factory=dict)
    reading: dict[str, str] = field(default_factory=dict)


@dataclass
class Network:
    """A graph: ``weights`` on edges from ``tails`` to ``heads``, which are indices into ``names``.

    An undirected edge stands once. ``stated`` and ``reading`` are as for `Places`.
    """

    names: Sequence[Hashable]
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray
    directed: bool = False
    stated: dict[str, object] = field(default_factory=dict)
    reading: dict[str, str] = field(default_factory=dict)


class FlowsAndDistances(NamedTuple):
    flows: np.ndarray
    distances: np.ndarray
