"""The k-median problem and its solutions."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from penalties.penalty_model import PenaltyModel
from qubo_place.errors import InputError
from qubo_place.formats.tables.frames import frame_distances
from qubo_place.formats.tables.sources import is_frame
from qubo_place.kmedian import reach, rules, sources
from qubo_place.kmedian.annealing import improve
from qubo_place.kmedian.assignment import AssignmentModel
from qubo_place.kmedian.capacitated import anneal_loaded, overloaded
from qubo_place.kmedian.compact import CompactModel
from qubo_place.kmedian.instance import Instance
from qubo_place.kmedian.methods import METHODS, Prover, least_seconds
from qubo_place.kmedian.rules import per_item
from qubo_place.labels import Labels, only_counts
from qubo_place.metrics import METRICS, as_table, refuse_cells
from qubo_place.problem import Problem, abbreviated
from qubo_place.runs import Method, Run
from qubo_place.spaces import MatrixSpace, PointSpace, Space, check_size, space_of
from samplers.checks import between
from samplers.compiler import clock

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Up to this many pairs of a client and a site, the assignment form ends within about a second.
_SMALL = 2500
# Up to this many, the constructor decides whether k sites can reach every client.
_DECIDABLE = 4_000_000


@dataclass(frozen=True, eq=False)
class Placement:
    """The open sites in rising order, each client's site, and their summed weighted distance."""

    medians: np.ndarray
    assignment: np.ndarray
    cost: float


class KMedian(Problem):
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

    Examples
    --------
    >>> KMedian([[0, 2, 9], [3, 1, 9], [9, 8, 1]], k=2).place([2, 1]).cost
    4.0
    """

    name, title = "kmedian", "K-median"
    k: int
    space: Space
    _clients: Labels
    _sites: Labels
    weights: np.ndarray
    open_sites: np.ndarray
    capacities: np.ndarray | None
    demands: np.ndarray
    num_clients: int
    num_sites: int
    client_names: Sequence[Hashable]
    site_names: Sequence[Hashable]
    origin: str  # the kind of distance, for the summary
    covering: np.ndarray | None  # where pairs are forbidden: at most k sites that reach every client

    def __init__(
        self,
        distances: Any,
        k: int,
        *,
        weights: Any = None,
        client_names: Sequence[Hashable] | None = None,
        site_names: Sequence[Hashable] | None = None,
        open_sites: Iterable[Any] = (),
        max_distance: float | None = None,
        capacities: Any = None,
        demands: Any = None,
    ) -> None:
        self._forbids = max_distance is not None
        clients = sites = None
        if not isinstance(distances, Space):
            check_size(*(*getattr(distances, "shape", ()), 1, 1)[:2])
            if is_frame(distances) and not (only_counts(distances.index) and only_counts(distances.columns)):
                places = frame_distances(distances, (weights, demands))
                clients = Labels.of_data("clients", places.names, distances.index)
                sites = Labels.of_data("sites", places.site_names, distances.columns)
                weights, demands, capacities = sources.columns_read(places, weights, demands, capacities)
                distances, self.reading = places.distances, places.reading
            table = as_table("distances", distances)
            refuse_cells("distances", table, table >= 0, "a distance must be 0 or more, or infinite")
            table.flags.writeable = False  # costs are cached
            distances = MatrixSpace(table)
        self._forbids |= isinstance(distances, MatrixSpace) and distances.distances.max() == np.inf
        longest = np.inf if max_distance is None else between("max_distance", max_distance, -1e-300)
        self.space = replace(distances, longest=longest)
        self.num_clients, self.num_sites = self.space.shape
        if not isinstance(k, Integral) or not 1 <= k <= self.num_sites:
            raise InputError(
                "k must be a whole number between 1 and the number of candidate sites "
                f"({self.num_sites}), got {k!r}."
            )
        self.k = int(k)
        self._clients = clients = (clients or Labels("clients", self.num_clients)).named(
            "client_names", client_names
        )
        self._sites = sites = (sites or Labels("sites", self.num_sites)).named("site_names", site_names)
        self.weights = per_item("weights", clients.order("weights", weights), self.num_clients, "clients")
        demands, capacities = clients.order("demands", demands), sites.order("capacities", capacities)
        self.client_names, self.site_names = clients.shown, sites.shown
        self.open_sites = rules.open_sites(sites.indices("open_sites", open_sites), self.k, self.num_sites)
        self.demands, self.capacities = rules.loads(self, demands, capacities)
        self.covering = self._cover() if self._forbids else None
        self.points: np.ndarray | None = None
        self.sites: np.ndarray | None = None
        self.metric: Any = None
        self.origin = ""

    def _cover(self) -> np.ndarray | None:
        for client in np.flatnonzero(self.space.nearest(np.arange(self.num_sites))[1] == np.inf)[:1]:
            limit = self.space.longest
            where = "at an infinite distance" if limit == np.inf else f"farther than {limit:g}"
            raise InputError(f"Client {self.client_names[client]!r} is {where} from every site.")
        if isinstance(self.space, PointSpace) and self.num_clients * self.num_sites > _DECIDABLE:
            return None
        waiting = self.allowed[~self.allowed[:, self.open_sites].any(axis=1)]
        return reach.covering_sites(waiting, self.k, len(self.open_sites))

    @classmethod
    def from_points(
        cls, points: Any, k: int, *, sites: Any = None, metric: Any = None, **options: Any
    ) -> "KMedian":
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
        graph: Any,
        k: int,
        *,
        sites: Iterable[Hashable] | None = None,
        weights: Any = None,
        length: str | None = "weight",
        **options: Any,
    ) -> "KMedian":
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

    from_input = classmethod(sources.from_input)

    @cached_property
    def distances(self) -> np.ndarray:
        """``[client, site]``, infinite beyond ``max_distance``. From coordinates it is made on first use."""
        distances = self.space.matrix()
        distances.flags.writeable = False
        return distances

    @cached_property
    def allowed(self) -> np.ndarray:
        return np.isfinite(self.distances)

    def priced(self, distances: np.ndarray) -> tuple[np.ndarray, float]:
        """Weigh ``[client, any]`` distances. Also returns what a forbidden pair then costs."""
        allowed = np.isfinite(distances)
        costs = np.multiply(distances, self.weights[:, None], out=np.zeros(distances.shape), where=allowed)
        forbidden = float(2 * costs.max(axis=1).sum()) or 1.0
        costs[~allowed] = forbidden
        return costs, forbidden

    @cached_property
    def costs(self) -> np.ndarray:
        """``[client, site]``, weighted. A forbidden pair costs more than any feasible solution."""
        return np.asfortranarray(self.priced(self.distances)[0])  # a site's clients are read together

    @cached_property
    def instance(self) -> Instance:
        return Instance.of(self.space, self.weights, self.k, self.open_sites, self._forbids)

    @cached_property
    def dearest(self) -> np.ndarray:
        """Each client's highest cost among its allowed sites."""
        return np.max(self.costs, axis=1, where=self.allowed, initial=0)

    def place(self, medians: Iterable[Any], assignment: Any = None) -> Placement:
        """Open these sites and price the result. By default clients go to the nearest.

        Sites are given as for ``open_sites``. The cost is infinite if a rule is broken.
        """
        sites = np.unique(self._sites.indices("medians", medians))
        if (
            sites.dtype.kind not in "iu"
            or len(sites) != self.k
            or sites[0] < 0
            or sites[-1] >= self.num_sites
        ):
            raise InputError(
                f"medians must be {self.k} distinct site indices below {self.num_sites}, got "
                f"{sites.tolist()}."
            )
        if assignment is None:
            assignment = sites[self.space.nearest(sites)[0][:, 0]]
        else:
            assignment = self._sites.indices("assignment", self._clients.order("assignment", assignment))
            if assignment.shape != (self.num_clients,) or assignment.dtype.kind not in "iu":
                raise InputError(f"assignment must hold a site for each of the {self.num_clients} clients.")
            refuse_cells("assignment", assignment, np.isin(assignment, sites), "that site is not open")
        travelled = self.space.paired(assignment)
        feasible = np.isfinite(travelled).all() and np.isin(self.open_sites, sites).all()
        if self.capacities is not None:
            loads = np.bincount(assignment, self.demands, self.num_sites)
            feasible &= not overloaded(loads, self.capacities).any()
        return Placement(sites, assignment, float((self.weights * travelled).sum()) if feasible else np.inf)

    def placed(self, free: np.ndarray) -> Placement:
        """Open these sites beside those that are open already."""
        return self.place(np.append(self.open_sites, free))

    def close(self, run: Run, free: np.ndarray) -> None:
        """End a run on the only choice that there is."""
        if run.offer(self.placed(free)):
            run.bound = run.best.cost

    def require(self, method: str, *honoured: str) -> None:
        """Refuse a method that would ignore one of this problem's rules."""
        for rule in rules.stated(self).keys() - honoured:
            raise InputError(
                f"The method {method!r} cannot honour {rule}. Use 'anneal', 'milp' or 'assignment'."
            )

    def plane(self, method: str) -> PointSpace:
        """Return the coordinates, for a method that moves sites freely and knows no rules."""
        self.require(method)
        if not isinstance(self.space, PointSpace):
            raise InputError(
                f"The method {method!r} needs coordinates, and one of the metrics {', '.join(METRICS)}. "
                "Use 'anneal'."
            )
        return self.space

    @property
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        return {"assignment": AssignmentModel, "compact": CompactModel}

    @property
    def methods(self) -> Mapping[str, Method]:
        return METHODS

    def defining_data(self) -> Iterable[Any]:
        yield from self.space.defining_data()
        yield from (self.k, self.weights, self.open_sites, self.demands, self.capacities)

    def formulate_for_search(
        self, method: str, learns_prices: bool, inequalities: str | None = None
    ) -> PenaltyModel:
        if method == "assignment" and self.capacities is not None:
            return self.formulate(
                method, prune=True, inequalities=inequalities or ("prices" if learns_prices else "slack")
            )
        if method == "assignment" and inequalities is None:
            return self.formulate(method, prune=True)
        return super().formulate_for_search(method, learns_prices, inequalities)

    def choose_formulation(self, for_hardware: bool = False) -> str:
        small = self.num_clients * self.num_sites <= _SMALL and not for_hardware
        return "assignment" if small or rules.stated(self).keys() - {"max_distance"} else "compact"

    def suits_qubo(self) -> bool:
        return self.num_clients * self.num_sites <= _SMALL and self.capacities is None

    def least_seconds(self, method: str) -> float:
        return least_seconds(self, method)

    def repair(self, model: Any, bits: np.ndarray) -> np.ndarray:
        return np.flatnonzero(model.opened(bits))

    def improve(self, start: Any, deadline: float) -> Placement | None:
        opened = start.medians if isinstance(start, Placement) else start
        if self.capacities is not None and isinstance(start, Placement):
            medians, assignment = opened, start.assignment
        else:
            placement = self.placed(improve(self.instance, np.setdiff1d(opened, self.open_sites), deadline))
            if placement.cost == np.inf and self.covering is not None and opened is not self.covering:
                return self.improve(self.covering, deadline)
            if self.capacities is None:
                return placement
            medians, assignment = placement.medians, None
        run = Run(0, 1, clock(), deadline)
        anneal_loaded(self, run, medians, assignment, polishing=True)
        return run.best

    def prover(self) -> Prover:
        return Prover(self)

    def total_costs(self, medians: np.ndarray) -> np.ndarray:
        """Price each row of site indices, with every client at its nearest."""
        return np.array([self.costs[:, row].min(axis=1).sum() for row in medians], np.float64)

    def random_choices(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw rows of free medians uniformly, and price them with every client at its nearest."""
        instance = self.instance
        choices = np.array([rng.choice(instance.candidates, instance.k, replace=False) for _ in range(count)])
        if self.capacities is not None or self.num_clients * self.num_sites > _DECIDABLE:
            return choices, np.array([self.placed(free).cost for free in choices])
        costs = self.total_costs(np.column_stack([choices, np.tile(self.open_sites, (count, 1))]))
        return choices, costs if self.allowed.all() else np.where(costs < self.costs.max(), costs, np.inf)

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        costs = self.random_choices(count, rng)[1]
        return costs[costs < np.inf]

    def describe(self) -> str:
        origin = f" ({self.origin})" if self.origin else ""
        stated = "".join(f"; {text}" for text in rules.stated(self).values())
        return (
            f"k-median with k = {self.k}, {self.num_clients} clients and {self.num_sites} "
            f"sites{origin}{stated}"
        )

    def describe_solution(self, solution: Placement) -> tuple[str, str]:
        return "Medians", abbreviated([self.site_names[site] for site in solution.medians])

    def solution_data(self, solution: Placement) -> dict[str, Any]:
        names = [str(self.site_names[site]) for site in solution.medians]
        return {
            "medians": solution.medians.tolist(),
            "median_names": names,
            "assignment": solution.assignment.tolist(),
        }

    def restore(self, data: dict[str, Any]) -> Placement:
        return self.place(data["medians"], np.array(data["assignment"]))

    def solution_table(self, solution: Placement) -> Iterable[Sequence[Any]]:
        yield "client", "site", "distance", "weight"
        yield from zip(
            self.client_names,
            map(self.site_names.__getitem__, solution.assignment.tolist()),
            self.space.paired(solution.assignment).tolist(),
            self.weights.tolist(),
            strict=True,
        )

    def writers(self) -> Mapping[str, Callable[[Any], str]]:
        from qubo_place.formats.geojson import placement_text

        return {".geojson": partial(placement_text, self)} if self.metric == "great-circle" else {}

    def check_drawable(self) -> None:
        if self.points is None and self.num_clients != self.num_sites:
            raise InputError("A picture needs coordinates, or the distances between all clients.")

    def draw(self, solution: Placement, ax: "Axes") -> None:
        from qubo_place.plots.placement import draw_placement

        self.check_drawable()
        draw_placement(self, solution, ax)
