"""The k-median problem and its solutions."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from penalties.penalty_model import PenaltyModel
from penalties.search import Findings
from qubo_place.errors import InputError
from qubo_place.kmedian import distances as measures
from qubo_place.kmedian.assignment import AssignmentModel
from qubo_place.kmedian.bound import lagrangian_bound
from qubo_place.kmedian.compact import CompactModel
from qubo_place.kmedian.swaps import improve, total_costs
from qubo_place.problem import Problem, abbreviated
from samplers.compiler import clock

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Up to this many pairs of a client and a site, the assignment form ends within about a second.
_SMALL = 2500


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
        Shape ``(clients, sites)``; need not be square or symmetric. Infinity forbids a pair.
    k
        How many sites to open.
    weights
        A factor on each client's distance, such as its demand.
    client_names, site_names
        Used in summaries and files. Solutions hold indices.

    Examples
    --------
    >>> KMedian([[0, 2, 9], [3, 1, 9], [9, 8, 1]], k=2).place([2, 1]).cost
    4.0
    """

    name = "kmedian"
    k: int
    weights: np.ndarray
    allowed: np.ndarray  # [client, site]: whether the distance is finite
    client_names: Sequence[Hashable]
    site_names: Sequence[Hashable]
    origin: str  # where the numbers came from, for the summary
    _covering: np.ndarray  # at most k sites that reach every client

    def __init__(
        self,
        distances: Any,
        k: int,
        *,
        weights: Any = None,
        client_names: Sequence[Hashable] | None = None,
        site_names: Sequence[Hashable] | None = None,
    ) -> None:
        self.distances = measures.as_table("distances", distances)
        self.num_clients, self.num_sites = self.distances.shape
        measures.check_size(self.num_clients, self.num_sites)
        measures.refuse_cells(
            "distances", self.distances, self.distances >= 0, "a distance must be 0 or more, or infinite"
        )
        if not isinstance(k, Integral) or not 1 <= k <= self.num_sites:
            raise InputError(
                "k must be a whole number between 1 and the number of candidate sites "
                f"({self.num_sites}), got {k!r}."
            )
        self.k = int(k)
        self.weights = np.ones(self.num_clients) if weights is None else np.array(weights, np.float64)
        if self.weights.shape != (self.num_clients,):
            raise InputError(
                f"weights must hold one number for each of the {self.num_clients} clients, got "
                f"shape {self.weights.shape}."
            )
        measures.refuse_cells(
            "weights",
            self.weights,
            (self.weights >= 0) & (self.weights < np.inf),
            "a weight must be finite and not negative",
        )
        self.client_names = _names("client_names", client_names, self.num_clients)
        self.site_names = _names("site_names", site_names, self.num_sites)
        self.allowed = np.isfinite(self.distances)
        self._covering = measures.covering_sites(self.allowed, self.k, self.client_names)
        self.distances.flags.writeable = self.weights.flags.writeable = False  # costs are cached
        self.points: np.ndarray | None = None
        self.sites: np.ndarray | None = None
        self.metric: Any = None
        self.origin = ""

    @classmethod
    def from_points(
        cls, points: Any, k: int, *, sites: Any = None, metric: Any = "euclidean", **options: Any
    ) -> "KMedian":
        """Build from a row of coordinates for each client.

        ``sites`` are the candidates, by default the clients themselves. ``metric`` is any that
        `scipy.spatial.distance.cdist` takes, or ``"great-circle"`` for kilometres between rows of
        latitude and longitude in degrees. Other keywords are those of `KMedian`.
        """
        points = measures.as_points("points", points, metric)
        if sites is None:
            options.setdefault("site_names", options.get("client_names"))
        sites = points if sites is None else measures.as_points("sites", sites, metric)
        problem = cls(measures.measure(points, sites, metric), k, **options)
        problem.points, problem.sites, problem.metric = points, sites, metric
        problem.origin = (
            "great-circle distance in km"
            if metric == "great-circle"
            else f"{getattr(metric, '__name__', metric)} distance"
        )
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
    ) -> "KMedian":
        """Build from a networkx graph, on the shortest paths from each node to each site.

        Indices follow ``graph.nodes``, and ``sites`` if given. ``length`` names the edges'
        attribute; if it is None, or no edge has a ``weight``, each counts 1. ``weights`` is a
        sequence, a mapping from nodes, or the name of a node attribute.
        """
        nodes = list(graph.nodes)
        place = {node: at for at, node in enumerate(nodes)}
        sites = nodes if sites is None else list(sites)
        if isinstance(weights, str):
            weights = {node: data[weights] for node, data in graph.nodes(data=True) if weights in data}
        for stray in (site for site in sites if site not in place):
            raise InputError(f"Site {stray!r} is not a node of the graph.")
        if isinstance(weights, Mapping):
            for bare in (node for node in nodes if node not in weights):
                raise InputError(f"Node {bare!r} has no weight.")
            weights = [weights[node] for node in nodes]
        if not sites:
            raise InputError("The graph needs at least one node, and one candidate site.")
        paths = measures.shortest_paths(
            len(nodes), measures.edge_lengths(graph, place, length), [place[site] for site in sites]
        )
        problem = cls(paths, k, weights=weights, client_names=nodes, site_names=sites)
        problem.origin = "shortest paths"
        return problem

    @cached_property
    def costs(self) -> np.ndarray:
        """``[client, site]``, weighted. A forbidden pair costs more than any feasible solution."""
        costs = np.zeros(self.distances.shape, order="F")  # swaps read one site's clients together
        np.multiply(self.distances, self.weights[:, None], out=costs, where=self.allowed)
        costs[~self.allowed] = 2 * costs.max(axis=1).sum() or 1.0
        return costs

    @cached_property
    def dearest(self) -> np.ndarray:
        """Each client's highest cost among its allowed sites."""
        return np.max(self.costs, axis=1, where=self.allowed, initial=0)

    def place(self, medians: Iterable[int], assignment: np.ndarray | None = None) -> Placement:
        """Open these sites and price the result. By default clients go to the nearest, lowest index first."""
        sites = np.unique(np.array(list(medians)))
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
            assignment = sites[self.distances[:, sites].argmin(axis=1)]
        travelled = self.distances[np.arange(self.num_clients), assignment]
        return Placement(
            sites, assignment, float(self.weights @ travelled) if np.isfinite(travelled).all() else np.inf
        )

    @property
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        return {"assignment": AssignmentModel, "compact": CompactModel}

    def formulate_for_search(
        self, method: str, learns_prices: bool, inequalities: str | None = None
    ) -> PenaltyModel:
        if method == "assignment" and inequalities is None:
            return self.formulate(method, prune=True)
        return super().formulate_for_search(method, learns_prices, inequalities)

    def choose_method(self) -> str:
        return "assignment" if self.distances.size <= _SMALL else "compact"

    def polish(self, model: PenaltyModel, findings: Findings, deadline: float) -> Placement:
        # Both formulations end with one bit for each site.
        drawn = [bits for _, bits in findings.feasible] + list(
            () if findings.latest is None else findings.latest[:8]
        )
        starts = dict.fromkeys(tuple(np.flatnonzero(bits[-self.num_sites :])) for bits in drawn)
        best = None
        for start in starts:
            placement = self.place(improve(self.costs, np.array(start, np.int64), self.k))
            if best is None or placement.cost < best.cost:
                best = placement
            if clock() >= deadline:
                break
        return (
            best
            if best is not None and best.cost < np.inf
            else self.place(improve(self.costs, self._covering, self.k))
        )

    def lower_bound(self, solution: Placement, deadline: float) -> float:
        return lagrangian_bound(self.costs, solution.medians, solution.cost, deadline)

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        medians = np.array([rng.choice(self.num_sites, self.k, replace=False) for _ in range(count)]).reshape(
            -1, self.k
        )
        costs = total_costs(self.costs, medians)
        return costs if self.allowed.all() else costs[costs < self.costs.max()]

    def describe(self) -> str:
        origin = f" ({self.origin})" if self.origin else ""
        return f"k-median with k = {self.k}, {self.num_clients} clients and {self.num_sites} sites{origin}"

    def describe_solution(self, solution: Placement) -> tuple[str, str]:
        return "Medians", abbreviated([self.site_names[site] for site in solution.medians])

    def solution_data(self, solution: Placement) -> dict[str, Any]:
        names = [str(self.site_names[site]) for site in solution.medians]
        return {
            "medians": solution.medians.tolist(),
            "median_names": names,
            "assignment": solution.assignment.tolist(),
        }

    def solution_table(self, solution: Placement) -> Iterable[Sequence[Any]]:
        yield "client", "site", "distance", "weight"
        for client, site in enumerate(solution.assignment.tolist()):
            yield (
                self.client_names[client],
                self.site_names[site],
                float(self.distances[client, site]),
                float(self.weights[client]),
            )

    def check_drawable(self) -> None:
        if self.points is None and self.num_clients != self.num_sites:
            raise InputError("A picture needs coordinates, or the distances between all clients.")

    def draw(self, solution: Placement, ax: "Axes") -> None:
        from qubo_place.plots.placement import draw_placement

        self.check_drawable()
        draw_placement(self, solution, ax)


def _names(argument: str, names: Sequence[Hashable] | None, count: int) -> Sequence[Hashable]:
    if names is not None and len(names) != count:
        raise InputError(f"{argument} must hold {count} names, got {len(names)}.")
    return range(count) if names is None else list(names)
