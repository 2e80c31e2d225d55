"""The k-median problem: its constructors, and which methods it has."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import MetricLike, Network, Places
from qubo_place.core.labels import PerItem, TableLike
from qubo_place.core.problem import Formulations, Methods, by_name
from qubo_place.distances.paths import as_places
from qubo_place.distances.spaces import space_of
from qubo_place.problems.location import KMedianOptions, rules, sources
from qubo_place.problems.location.anneal import Anneal, polish
from qubo_place.problems.location.assignment import AssignmentModel
from qubo_place.problems.location.baselines import Exhaustive, Guessing, KMeans
from qubo_place.problems.location.compact import CompactModel
from qubo_place.problems.location.continuous import Continuous
from qubo_place.problems.location.instance import KMedianInstance, Placement
from qubo_place.problems.location.milp import Milp
from qubo_place.problems.location.presenter import PlacementPresenter
from qubo_place.problems.location.prover import LagrangianProver

if TYPE_CHECKING:
    import networkx as nx

# Up to this many pairs of a client and a site, the assignment form ends within about a second.
_SMALL = 2500


class KMedian(KMedianInstance):
    """Open ``k`` sites so that the clients' summed distance to their nearest one is least.

    Parameters
    ----------
    distances
        Shape ``(clients, sites)``; need not be square or symmetric. Infinity forbids a pair. A
        DataFrame is read as the same table in a file would be, and its labels become the names.
    k
        How many sites to open.
    weights
        A factor on each client's distance, such as its population. Here and below, a Series or a
        mapping is matched by label, and a text names a column of the frame.
    client_names, site_names
        Used in summaries and files. Solutions hold indices.
    open_sites
        Sites that are open already, by index or by a name that is no whole number. They count towards ``k``.
    max_distance
        No client may go farther than this, before weighting.
    capacities, demands
        What a site can take, and what a client takes of it: one number, or one each. By default a
        client's demand is its weight. A client goes to a single site, which need not be its nearest.

    Notes
    -----
    Its methods are ``assignment`` and ``compact``, which are QUBOs; ``anneal`` and ``continuous``; and the
    baselines ``exhaustive``, ``milp``, ``kmeans`` and ``random``. A solution is a `Placement`.

    Examples
    --------
    >>> KMedian([[0, 2, 9], [3, 1, 9], [9, 8, 1]], k=2).place([2, 1]).cost
    4.0
    """

    name, title = "kmedian", "K-median"
    options = KMedianOptions

    @classmethod
    def from_points(
        cls, points: TableLike, k: int, *, sites: TableLike = None, metric: MetricLike = None, **options: Any
    ) -> Self:
        """Build from a row of coordinates for each client.

        ``sites`` are the candidates: by default the clients themselves, or with ``"grid"`` every
        whole-numbered point of their bounding box. ``metric`` is ``"great-circle"`` for kilometres
        between rows of latitude and longitude in degrees; ``"floor"``, ``"round"`` or ``"ceil"`` for
        whole Euclidean distances; or any of `scipy.spatial.distance.cdist`. By default it is Euclidean.
        A DataFrame is read as the same table in a file would be, so its headers tell the coordinates,
        the names and the metric. Other keywords are those of `KMedian`.
        """
        points, sites, metric, reading = sources.located(points, sites, metric, options)
        space, origin = space_of(points, sites, metric)
        problem = cls(space, k, **options)
        problem.points, problem.sites, problem.metric, problem.origin = points, sites, metric, origin
        problem.reading = reading
        return problem

    @classmethod
    def from_graph(
        cls,
        graph: "nx.Graph",
        k: int,
        *,
        sites: Iterable[Hashable] | None = None,
        weights: PerItem = None,
        length: str | None = "weight",
        **options: Any,
    ) -> Self:
        """Build from a networkx graph, on the shortest paths from each node to each site.

        Indices follow ``graph.nodes``, and ``sites`` if given. ``length`` names the edges'
        attribute: by default ``weight``, or else the one that is named like a length. If it is None,
        or the edges have no numbers, each counts 1. ``weights`` is a sequence, a Series or mapping by
        node, or the name of a node attribute. Other keywords are those of `KMedian`.
        """
        options["weights"] = weights
        paths, reading = sources.along_graph(graph, sites, length, options)
        problem = cls(paths, k, **options)
        problem.origin, problem.reading = "shortest paths", reading
        return problem

    @classmethod
    def from_input(cls, found: Places | Network, options: KMedianOptions) -> Self:
        places, k = as_places(found), options.k
        if k is None:
            raise InputError("This file does not say how many sites to open. Give that with -k.")
        weights, demands, capacities = sources.columns_read(
            places,
            options.weight,
            sources.number_or_column(options.demand),
            sources.number_or_column(options.capacity),
        )
        sites: TableLike = places.sites
        site_names = places.site_names
        if isinstance(sites, str) and places.points is not None:
            sites, site_names = rules.grid_around(places.points)
        elif sites is None and places.distances is None:
            site_names = places.names
        listed: TableLike = places.points if sites is None else sites
        count = len(listed) if places.distances is None else places.distances.shape[1]
        keywords: dict[str, Any] = {
            "weights": weights,
            "client_names": places.names,
            "site_names": site_names,
            "open_sites": rules.named_sites(options.open_sites, site_names or range(count)),
            "max_distance": options.max_distance,
            "capacities": capacities,
            "demands": demands,
        }
        if places.distances is None:
            problem = cls.from_points(places.points, k, sites=sites, metric=places.metric, **keywords)
        else:
            problem = cls(places.distances, k, **keywords)
            problem.points, problem.metric = places.points, places.metric
            problem.sites = places.points if sites is None else sites
        problem.reading = places.reading
        return problem

    @property
    def formulations(self) -> Formulations:
        return {"assignment": AssignmentModel, "compact": CompactModel}

    @property
    def methods(self) -> Methods:
        return by_name(Anneal, Continuous, Exhaustive, Milp, KMeans, Guessing)

    @property
    def presenter(self) -> PlacementPresenter:
        return PlacementPresenter(self)

    def best_formulation(self, for_hardware: bool = False) -> str:
        small = self.num_clients * self.num_sites <= _SMALL and not for_hardware
        return "assignment" if small or self.stated_rules().keys() - {"max_distance"} else "compact"

    def auto_methods(self) -> list[str]:
        small = self.num_clients * self.num_sites <= _SMALL and self.capacities is None
        return ["assignment", "anneal"] if small else ["anneal"]

    def read_start(self, start: Any) -> Placement:
        return (
            self.place(start.medians, start.assignment) if isinstance(start, Placement) else self.place(start)
        )

    def improve(self, start: Placement | np.ndarray, deadline: float) -> Placement | None:
        return polish(self, start, deadline)

    def prover(self) -> LagrangianProver:
        return LagrangianProver(self)
