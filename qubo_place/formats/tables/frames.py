"""The frames that problems are given in Python, read as the same tables in files would be."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from qubo_place.core.inputs import MetricLike, Places
from qubo_place.formats.tables import long, wide
from qubo_place.formats.tables.places import located
from qubo_place.formats.tables.points import Axes, choose_axes, with_split_points
from qubo_place.formats.tables.sources import frame_table

if TYPE_CHECKING:
    import pandas as pd


def _columns(amounts: Iterable[object]) -> list[str]:
    """Return the columns that amounts are named by, or were taken from."""
    names = (amount if isinstance(amount, str) else getattr(amount, "name", None) for amount in amounts)
    return [name for name in names if isinstance(name, str)]


def frame_distances(frame: "pd.DataFrame", amounts: Iterable[object] = ()) -> Places:
    table = frame_table(frame)
    claimed = [at for at, name in enumerate(table.header) if name in _columns(amounts)]
    if not wide.is_square(table) and (pair := long.find_pair(table, has_coordinates=False)):
        return long.read_long(table, pair, None, (), claimed)
    indexed = len(table.header) == frame.shape[1] + 1
    return wide.read_wide(table, 0 if indexed else None, None, claimed, by_shape=False)


def frame_points(frame: "pd.DataFrame", metric: MetricLike, amounts: Iterable[object] = ()) -> Places:
    """Without columns that are named as coordinates, all numeric columns are."""
    table = with_split_points(frame_table(frame))
    claimed = [name for name in _columns(amounts) if name in table.header]
    own = range(len(table.header) - frame.shape[1], len(table.header))
    columns = [at for at in own if at not in table.textual and table.header[at] not in claimed]
    axes = choose_axes(table, None) or (Axes(columns, "given") if columns else None)
    return located(table, axes, None, metric, claimed)
