"""``ring``: a self-organising ring of nodes, which the cities pull towards themselves."""

import math

import numpy as np

from qubo_place.core.checks import between, optional_count
from qubo_place.core.errors import InputError
from qubo_place.core.inputs import ON_GLOBE
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.distances.metrics import METRICS
from qubo_place.distances.spaces import tree_of
from qubo_place.problems.tsp import RingOptions
from qubo_place.problems.tsp.frames import Frame, Frames
from qubo_place.problems.tsp.instance import Tour, TSPInstance
from samplers.primitives.noise import random_below, read_keys
from samplers.states.tracks import next_bits
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel, inline

MOST_NODES = 20_000_000
_FRAMES, _MOST_KEPT = 60, 30_000
# A pull reaches this many radii along the ring, where it has faded to about a hundredth.
_REACH = 3.0
# While the radius is wide, the ring is smooth, and this many nodes a radius describe it.
_NODES_A_RADIUS = 4.0


@inline
def _apart(cities: np.ndarray, city: int, nodes: np.ndarray, node: int) -> float:
    total = 0.0
    for axis in range(len(nodes)):
        total += (cities[city, axis] - nodes[axis, np.uint64(node)]) ** 2
    return total


@hot_kernel
def _pull(
    cities: np.ndarray, near: np.ndarray, nodes: np.ndarray, winners: np.ndarray, pulls: np.ndarray,
    steps: int, stream: np.ndarray,
) -> None:  # fmt: skip
    """Draw a city, find its nearest node, and pull that and its neighbours by ``pulls``.

    The nearest node is looked for along the ring, from those that the city and its neighbours had
    last. ``nodes[axis, node]`` keeps a pull's coordinates together, for the vector unit.
    """
    count, reach = nodes.shape[1], len(pulls) // 2
    for _ in range(steps):
        city = random_below(next_bits(stream), len(cities))
        winner, least = 0, np.inf
        for rank in range(near.shape[1]):
            node = winners[near[city, rank]]
            apart = _apart(cities, city, nodes, node)
            if apart < least:
                winner, least = node, apart
        for way in (1, count - 1):
            while True:
                node = winner + way - count * (winner + way >= count)
                apart = _apart(cities, city, nodes, node)
                if apart >= least:
                    break
                winner, least = node, apart
        winners[city] = winner
        first = winner - reach + count * (winner < reach)
        unwrapped = min(len(pulls), count - first)
        for axis in range(len(nodes)):
            row, target = nodes[axis], cities[city, axis]
            for at in range(np.uint64(unwrapped)):
                row[np.uint64(first) + at] += pulls[at] * (target - row[np.uint64(first) + at])
            for at in range(unwrapped, len(pulls)):
                row[at - unwrapped] += pulls[at] * (target - row[at - unwrapped])


class _Ring:
    def __init__(self, cities: np.ndarray, near: np.ndarray, key: np.uint64) -> None:
        self.cities, self.near, self.stream = cities, near, np.array([key, *[0] * 15], np.uint64)
        rng, angles = np.random.default_rng(int(key)), np.linspace(0, 2 * np.pi, 8, endpoint=False)
        circle = rng.normal(size=(cities.shape[1], 2)) @ [np.cos(angles), np.sin(angles)]
        self.nodes = cities.mean(axis=0)[:, None] + 0.1 * cities.std(axis=0)[:, None] * circle
        self.winners = np.zeros(len(cities), np.int64)

    def resize(self, count: int) -> None:
        """Spread more nodes along the same curve, and find each city's nearest afresh."""
        places, own = np.arange(count) * self.nodes.shape[1] / count, np.arange(self.nodes.shape[1])
        self.nodes = np.array([np.interp(places, own, axis, period=len(own)) for axis in self.nodes])
        self.winners = tree_of(self.nodes.T).query(self.cities)[1].astype(np.int64)

    def train(self, steps: int, rate: float, radius: float, full: int) -> None:
        """``radius`` counts nodes of the ``full`` ring, of which only as many are kept as it needs."""
        count = self.nodes.shape[1]
        needed = min(full, math.ceil(_NODES_A_RADIUS * full / radius))
        if needed > count or count > full:
            self.resize(count := min(full, math.ceil(1.4 * needed)))
        width = radius * count / full
        reach = min(math.ceil(_REACH * width), (count - 1) // 2)
        pulls = rate * np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
        _pull(self.cities, self.near, self.nodes, self.winners, pulls, steps, self.stream)

    def order(self, afresh: bool) -> np.ndarray:
        """Order the cities by their nearest node, and those that share one by their place along the ring."""
        nodes = self.nodes.T
        winners = tree_of(nodes).query(self.cities)[1] if afresh else self.winners
        along = nodes[(winners + 1) % len(nodes)] - nodes[winners - 1]
        ahead = np.einsum("ij,ij->i", self.cities - nodes[winners], along)
        return np.argsort(winners + 0.4 * ahead / (np.abs(ahead).max() or 1), kind="stable")


class Ring(RingOptions, Method[TSPInstance]):
    """Learning rate and radius shrink geometrically over the steps."""

    polished = True

    def least_seconds(self, problem: TSPInstance) -> float:
        return 5e-6 * problem.size

    def run(self, problem: TSPInstance, run: Run[Tour]) -> None:
        if problem.points is None:
            raise InputError(
                "The ring moves among coordinates, and this problem has only distances. Use 'anneal'."
            )
        size = problem.size
        full = max(3, round(between("nodes_per_city", self.nodes_per_city, 0, MOST_NODES / size) * size))
        pulls = optional_count("steps", self.steps) or max(min(500 * size, 100 * size + 10**7), 20_000)
        rates = [
            between(name, rate, 0, 1 + 1e-12)
            for name, rate in (
                ("learning_rate", self.learning_rate),
                ("final_learning_rate", self.final_learning_rate),
            )
        ]
        radii = (
            between("radius", full / 10 if self.radius is None else self.radius),
            between("final_radius", self.final_radius),
        )
        on_globe = problem.metric in ON_GLOBE
        cities = METRICS["great-circle"].coordinates(problem.points) if on_globe else problem.points
        near = tree_of(cities).query(cities, range(1, min(size, 6) + 1))[1]
        near[:, 0] = np.arange(size)
        ends = np.linspace(0, pulls, min(pulls, _FRAMES * (1 + pulls // 10_000_000)) + 1).astype(int)
        schedule = list(
            zip(
                np.diff(ends).tolist(),
                *(np.geomspace(first, last, len(ends) - 1).tolist() for first, last in (rates, radii)),
                strict=True,
            )
        )
        # Small self.rings differ much from one another, and take little time. A watched one is shown once.
        usual = 1 if self.on_frame else int(np.clip(700 // size, 1, 10))
        for number in run.repeats(usual, optional_count("rings", self.rings)):
            elastic, course = _Ring(cities, near, read_keys(run.seed, number, 1)[0]), Frames(problem)
            began, done = clock(), 0
            try:
                for stage, (count, rate, width) in enumerate(schedule):
                    if (
                        run.budget.uses_all_time and done
                    ):  # a ring that would end late takes fewer steps at each stage
                        affordable = (
                            (run.budget.seconds_left) / (len(schedule) - stage + 2) * done / (clock() - began)
                        )
                        count = int(np.clip(affordable, 1, count))
                    elastic.train(count, rate, width, full)
                    done += count
                    if (stage + 1) % max(1, len(schedule) // _FRAMES) == 0:
                        nodes = elastic.nodes.T[:: 1 + elastic.nodes.shape[1] // _MOST_KEPT].copy()
                        order = elastic.order(afresh=stage + 1 == len(schedule))
                        frame = Frame(
                            done,
                            _degrees(nodes) if on_globe else nodes,
                            float(problem.legs(order).sum()),
                            rate,
                            width,
                        )
                        course.frames.append(frame)
                        run.report((stage + 1) / len(schedule))
                        if self.on_frame is not None:
                            self.on_frame(frame)
                    if clock() >= run.deadline:
                        break
            finally:
                if run.offer(problem.visit(elastic.order(afresh=True))):
                    run.incumbent.details["frames"] = course


def _degrees(nodes: np.ndarray) -> np.ndarray:
    x, y, z = nodes.T
    return np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T
