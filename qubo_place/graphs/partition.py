"""Balanced partitioning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from penalties.expressions import Expression
from penalties.model import Model
from qubo_place.anneals import Lengths, anneals
from qubo_place.errors import InputError
from qubo_place.graphs.problem import GraphProblem, Labelling
from qubo_place.runs import Method, Run
from samplers.acceptance import METROPOLIS
from samplers.compiler import clock, hot_kernel, inline
from samplers.cooling import Cooling
from samplers.noise import random_below
from samplers.temperatures import Span
from samplers.tracks import Tracks, accepted_cost, next_bits

# Beyond this many bits the balance rows' couplings outweigh the graph, and exchanges do better.
_SMALL = 100
# Temperatures in units of the root of a node's summed squared weights.
_HOT, _COLD = 0.45, 0.08
_TRACKS, _MOVES = 4, 2e7


class Partition(GraphProblem):
    """Split a networkx graph's nodes into ``k`` parts, whose sizes differ by at most one, and cut
    the least weight.

    ``weight`` is as for `MaxCut`.

    Examples
    --------
    >>> import networkx as nx
    >>> Partition(nx.path_graph(4)).labelled([0, 0, 1, 1]).cost
    1.0
    """

    name, title, label = "partition", "Balanced partition", "part"

    def __init__(self, graph: Any, k: int = 2, *, weight: str | None = "weight") -> None:
        super().__init__(graph, k, weight=weight)
        if self.k > self.size:
            raise InputError(f"k must be between 1 and the number of nodes ({self.size}), got {k}.")

    def task(self) -> str:
        return f"partition into {self.k} equal parts"

    def allows(self, labels: np.ndarray) -> bool:
        return bool(np.ptp(np.bincount(labels, minlength=self.k)) <= 1)

    def constrain(self, model: Model, sizes: Expression) -> None:
        # Which parts are the larger ones makes no difference, so each has a size of its own to meet.
        wanted = np.bincount(np.arange(self.size) % self.k)
        model.constrain(balance=sizes == (wanted[1] if self.k == 2 else wanted))

    @property
    def methods(self) -> Mapping[str, Method]:
        return {"anneal": Method(_anneal)}

    def suits_qubo(self) -> bool:
        return self.size * (1 if self.k == 2 else self.k) <= _SMALL

    def random_labels(self, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(self.size) % self.k

    def improve(self, start: Labelling, deadline: float) -> Labelling:
        """Even the parts out, then exchange nodes until many tries in a row gain nothing."""
        order = np.argsort(start.labels, kind="stable")
        labels = (
            start.labels
            if start.cost < np.inf
            else (np.arange(self.size) * self.k // self.size)[order.argsort()]
        )
        tracks, before = _Exchanges(self, [labels], 0, 1), np.inf
        while tracks.levels[0, 0] < before and clock() < deadline:
            before = tracks.levels[0, 0]
            tracks.advance(np.full(int(np.clip(1e5 // self.size, 3, 50)), np.inf))
        return self.labelled(tracks.bests[0])


@inline
def _move(graph: Any, labels: np.ndarray, shared: np.ndarray, node: int, label: int) -> None:
    starts, others, weights = graph
    for entry in range(starts[node], starts[node + 1]):
        shared[others[entry], labels[node]] -= weights[entry]
        shared[others[entry], label] += weights[entry]
    labels[node] = label


@hot_kernel
def _sweeps(
    graph: Any, labels: np.ndarray, shared: np.ndarray, waiting: np.ndarray, betas: np.ndarray,
    stream: np.ndarray, levels: np.ndarray, best: np.ndarray,
) -> int:  # fmt: skip
    """Offer each node a neighbour's part, in exchange for the node that waits to come the other way.

    ``shared[node, part]`` is the weight between them. ``waiting[from, to]`` is a node that was cheap
    to move lately, so that partners are found even where few nodes lie on a border.
    """
    (starts, others, weights), size, taken = graph, len(labels), 0
    for beta in betas:
        for _ in range(size):
            bits, more = next_bits(stream), next_bits(stream)
            node = random_below(bits, size)
            own, degree = labels[node], np.int64(starts[node + 1] - starts[node])
            anywhere = degree == 0 or more & np.uint64(15) == 0
            part = labels[
                random_below(more, size)
                if anywhere
                else others[np.int64(starts[node]) + random_below(more, degree)]
            ]
            if part == own:
                continue
            change, partner, rival = (
                shared[node, own] - shared[node, part],
                waiting[part, own],
                waiting[own, part],
            )
            limit = accepted_cost(METROPOLIS, bits, beta)
            if labels[rival] != own or change <= shared[rival, own] - shared[rival, part] + limit:
                waiting[own, part] = node
            if labels[partner] != part:
                continue
            change += shared[partner, part] - shared[partner, own]
            if change > limit and levels[2] >= 0:
                continue
            for entry in range(starts[node], starts[node + 1]):
                change += 2 * weights[entry] * (others[entry] == partner)
            if change <= limit:
                _move(graph, labels, shared, node, part)
                _move(graph, labels, shared, partner, own)
                levels[0], taken = levels[0] + change, taken + 1
        if levels[0] < levels[1]:
            levels[1] = levels[0]
            for node in range(size):
                best[node] = labels[node]
    return taken


class _Exchanges(Tracks):
    def __init__(self, problem: Partition, starts: list[np.ndarray], seed: int, threads: int) -> None:
        matrix, k = problem.adjacency, problem.k
        super().__init__(len(starts), problem.size, 20 * problem.size + matrix.nnz / 4, seed, threads)
        self.graph = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
        self.states = [
            (
                labels.astype(np.int64),
                np.ascontiguousarray(matrix @ (labels[:, None] == np.arange(k))),
                np.zeros((k, k), np.int64),
            )
            for labels in starts
        ]
        self.bests = [labels.astype(np.int64) for labels in starts]
        self.levels[:, :3] = [
            [problem.price(labels)] * 2 + [problem.weights.min(initial=0)] for labels in starts
        ]

    def walk(self, track: int, betas: np.ndarray) -> int:
        return _sweeps(
            self.graph, *self.states[track], betas, self.streams[track], self.levels[track], self.bests[track]
        )


def _anneal(
    problem: Partition, run: Run, num_sweeps: int | None = None, cooling: Cooling | None = None
) -> None:
    """Anneal exchanges of two nodes, which keep the parts even.

    Half the tracks start from a breadth-first order.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    banded = (
        reverse_cuthill_mckee(problem.adjacency, symmetric_mode=True).argsort() * problem.k // problem.size
    )
    run.offer(problem.labelled(banded))
    scale = float(np.sqrt((problem.adjacency.data**2).sum() / problem.size)) or 1.0

    def new_tracks(count: int, seed: int) -> _Exchanges:
        rng = np.random.default_rng(seed)
        starts = [problem.random_labels(rng) if track % 2 else run.best.labels for track in range(count)]
        return _Exchanges(problem, starts, seed, run.threads)

    lengths = Lengths(_TRACKS, int(np.clip(_MOVES // problem.size, 100, 5000)), 20 * problem.size + 2000)
    for tracks in anneals(
        run, new_tracks, Span.between(1 / (_HOT * scale), 1 / (_COLD * scale)), lengths, num_sweeps, cooling
    ):
        for best in tracks.bests:
            run.offer(problem.improve(problem.labelled(best), run.deadline))
