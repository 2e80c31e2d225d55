"""K-median's data and rules, and the cost of a solution."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.core.checks import as_table, between, refuse_cells
from qubo_place.core.errors import InputError
from qubo_place.core.inputs import MetricLike
from qubo_place.core.labels import Labels, PerItem, TableLike, is_frame, only_counts
from qubo_place.core.limits import check_size
from qubo_place.core.problem import Problem
from qubo_place.distances.metrics import METRICS
from qubo_place.distances.spaces import MatrixSpace, PointSpace, Space
from qubo_place.formats.tables.frames import frame_distances
from qubo_place.problems.location import reach, rules, sources
from qubo_place.problems.location.reduced import ReducedInstance
from qubo_place.problems.location.rules import overloaded, per_item

if TYPE_CHECKING:
    pass

# Up to this many, the constructor decides whether k sites can reach every client.
_DECIDABLE = 4_000_000


@dataclass(frozen=True, eq=False)
class Placement:
    """The open sites in rising order, each client's site, and their summed weighted distance."""

    medians: np.ndarray
    assignment: np.ndarray
    cost: float


class KMedianInstance(Problem[Placement]):
    """All of `KMedian` that its methods and formulations work on."""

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
    origin = ""  # the kind of distance, for the summary
    covering: np.ndarray | None  # where pairs are forbidden: at most k sites that reach every client

    points: np.ndarray | None = None
    sites: np.ndarray | None = None
    metric: MetricLike = None

    def __init__(
        self,
        distances: TableLike,
        k: int,
        *,
        weights: PerItem = None,
        client_names: Sequence[Hashable] | None = None,
        site_names: Sequence[Hashable] | None = None,
        open_sites: Iterable[object] = (),
        max_distance: float | None = None,
        capacities: PerItem = None,
        demands: PerItem = None,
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
        self.demands, self.capacities = self._loads(demands, capacities)
        self.covering = self._cover() if self._forbids else None

    def _loads(self, demands: PerItem, capacities: PerItem) -> tuple[np.ndarray, np.ndarray | None]:
        """Check demands and capacities, and refuse those that plainly cannot be met."""
        if capacities is None and demands is not None:
            raise InputError(
                "Demands only fill capacities, and none are given. To weigh distances, give weights."
            )
        demands = self.weights if demands is None and capacities is not None else demands
        demands = per_item("demands", demands, self.num_clients, "clients")
        if capacities is None:
            return demands, None
        capacities = per_item("capacities", capacities, self.num_sites, "sites", np.inf)
        largest = -np.sort(-np.delete(capacities, self.open_sites))[: self.k - len(self.open_sites)]
        usable = np.append(capacities[self.open_sites], largest) * (1 + 1e-12)
        if demands.max() > usable.max():
            raise InputError(
                f"Client {self.client_names[int(demands.argmax())]!r} has a demand of {demands.max():g}, but "
                f"no site can take more than {usable.max():g}. A client goes to one site, so split it."
            )
        if demands.sum() > usable.sum():
            raise InputError(
                f"The demands add up to {demands.sum():.10g}, but {self.k} sites can take "
                f"{usable.sum():.10g} at most. Raise k or the capacities."
            )
        return demands, capacities

    def stated_rules(self) -> dict[str, str]:
        """Return the rules that a problem has, each with its words for the summary."""
        rules = {}
        if len(self.open_sites):
            rules["open_sites"] = f"{len(self.open_sites)} of the {self.k} already open"
        if self.space.longest < np.inf:
            rules["max_distance"] = f"no distance above {self.space.longest:g}"
        if self.capacities is not None:
            low, high = self.capacities.min(), self.capacities.max()
            sizes = f"{low:.12g}" if low == high else f"{low:.12g} to {high:.12g}"
            rules["capacities"] = f"capacities of {sizes} for a demand of {self.demands.sum():.12g}"
        return rules

    def _cover(self) -> np.ndarray | None:
        if (stranded := self.space.nearest(np.arange(self.num_sites))[1] == np.inf).any():
            client, limit = int(stranded.argmax()), self.space.longest
            where = "at an infinite distance" if limit == np.inf else f"farther than {limit:g}"
            raise InputError(f"Client {self.client_names[client]!r} is {where} from every site.")
        if isinstance(self.space, PointSpace) and self.num_clients * self.num_sites > _DECIDABLE:
            return None
        waiting = self.allowed[~self.allowed[:, self.open_sites].any(axis=1)]
        return reach.covering_sites(waiting, self.k, len(self.open_sites))

    @cached_property
    def distances(self) -> np.ndarray:
        """``[client, site]``, infinite beyond ``max_distance``. From coordinates it is made on first use."""
        distances = self.space.matrix()
        distances.flags.writeable = False
        return distances

    @cached_property
    def allowed(self) -> np.ndarray:
        return np.isfinite(self.distances)

    def weighted_costs(self, distances: np.ndarray) -> tuple[np.ndarray, float]:
        """Weigh ``[client, any]`` distances. Also returns what a forbidden pair then costs."""
        allowed = np.isfinite(distances)
        costs = np.multiply(distances, self.weights[:, None], out=np.zeros(distances.shape), where=allowed)
        forbidden = float(2 * costs.max(axis=1).sum()) or 1.0
        costs[~allowed] = forbidden
        return costs, forbidden

    @cached_property
    def costs(self) -> np.ndarray:
        """``[client, site]``, weighted. A forbidden pair costs more than any feasible solution."""
        return np.asfortranarray(self.weighted_costs(self.distances)[0])  # a site's clients are read together

    @cached_property
    def reduced(self) -> ReducedInstance:
        return ReducedInstance.of(self.space, self.weights, self.k, self.open_sites, self._forbids)

    @cached_property
    def dearest(self) -> np.ndarray:
        """Each client's highest cost among its allowed sites."""
        return np.max(self.costs, axis=1, where=self.allowed, initial=0)

    def place(self, medians: Iterable[object], assignment: PerItem = None) -> Placement:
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

    def place_beside_open(self, free: np.ndarray) -> Placement:
        """Open these sites beside those that are open already."""
        return self.place(np.append(self.open_sites, free))

    def require_rules_honoured(self, method: str, *honoured: str) -> None:
        """Refuse a method that would ignore one of this problem's rules."""
        if ignored := self.stated_rules().keys() - honoured:
            raise InputError(
                f"The method {method!r} cannot honour {min(ignored)}. Use 'anneal', 'milp' or 'assignment'."
            )

    def require_coordinates(self, method: str) -> PointSpace:
        """Return the coordinates, for a method that moves sites freely and knows no rules."""
        self.require_rules_honoured(method)
        if not isinstance(self.space, PointSpace):
            raise InputError(
                f"The method {method!r} needs coordinates, and one of the metrics {', '.join(METRICS)}. "
                "Use 'anneal'."
            )
        return self.space

    def defining_data(self) -> Iterable[object]:
        yield from self.space.defining_data()
        yield from (self.k, self.weights, self.open_sites, self.demands, self.capacities)

    def total_costs(self, medians: np.ndarray) -> np.ndarray:
        """Price each row of site indices, with every client at its nearest."""
        return np.array([self.costs[:, row].min(axis=1).sum() for row in medians], np.float64)

    def random_choices(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw rows of free medians uniformly, and price them with every client at its nearest."""
        instance = self.reduced
        choices = np.array([rng.choice(instance.candidates, instance.k, replace=False) for _ in range(count)])
        if self.capacities is not None or self.num_clients * self.num_sites > _DECIDABLE:
            return choices, np.array([self.place_beside_open(free).cost for free in choices])
        costs = self.total_costs(np.column_stack([choices, np.tile(self.open_sites, (count, 1))]))
        return choices, costs if self.allowed.all() else np.where(costs < self.costs.max(), costs, np.inf)

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        costs = self.random_choices(count, rng)[1]
        return costs[costs < np.inf]

    def describe(self) -> str:
        origin = f" ({self.origin})" if self.origin else ""
        stated = "".join(f"; {text}" for text in self.stated_rules().values())
        return (
            f"k-median with k = {self.k}, {self.num_clients} clients and {self.num_sites} "
            f"sites{origin}{stated}"
        )
