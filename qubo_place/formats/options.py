"""The options of the formats."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from qubo_place.core.options import FormatOptions, option

if TYPE_CHECKING:
    from qubo_place.core.inputs import MetricLike, Source


class MetricOptions(FormatOptions):
    metric: "MetricLike" = option(
        None, "great-circle, floor, round, or a SciPy metric.  [default: by the file]"
    )


class InstanceOptions(FormatOptions):
    instance: int = option(1, "Which instance of a capacitated OR-Library file.")


class TableOptions(FormatOptions):
    ids: Sequence[str] | str | None = option(
        None, "The columns of a long table of distances, or of edges.", metavar="CLIENT,SITE[,DISTANCE]"
    )
    header: int | None = option(
        None, "The row that is the header, or 0 for none.  [default: found]", metavar="ROW"
    )
    ignore: Iterable[Hashable] | str = option(
        (), "Rows and columns to leave out, by name or as 'row 7'.", metavar="NAMES", repeats=True
    )
    decimal: str | None = option(None, "The decimal mark, where a table leaves it open.", choices=(".", ","))
    sheet: str | None = option(
        None, "The sheet of a workbook.  [default: the first visible one with numbers]"
    )


class PlaceOptions(TableOptions, MetricOptions):
    sites: "Source | None" = option(
        None,
        "A table of candidate sites, or every whole-numbered point.  [default: the clients]",
        metavar="FILE|grid",
    )
    sites_sheet: str | None = option(None, "The sheet that holds the sites, of --sites or else of FILE.")
    distances: "Source | None" = option(
        None, "A table of distances, joined to FILE and --sites by id.", metavar="FILE"
    )
    coordinates: Sequence[str] | str | None = option(
        None, "The columns that hold coordinates.", metavar="A,B"
    )
    names: str | None = option(None, "The column that holds names.", metavar="COLUMN")
    sites_in: str | None = option(None, "Where a wide table has its sites.", choices=("columns", "rows"))
    keep: Iterable[Hashable] | str = option(
        (), "Doubtful rows and columns that are places.", metavar="NAMES", repeats=True
    )
