"""``anneal`` for labels: a node takes another, or two nodes exchange theirs where sizes must stay even."""

import numpy as np

from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.methods import AnnealOptions
from qubo_place.methods.restarts import Lengths, annealed_tracks
from qubo_place.problems.graphs.instance import GraphInstance, Labelling
from samplers.primitives.acceptance import METROPOLIS
from samplers.primitives.noise import random_below
from samplers.schedules.temperatures import Span
from samplers.states.tracks import SparseRows, Tracks, accepted_cost, next_bits
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel, inline

# Temperatures in units of the root of the squared weights that a node shares with one label.
_HOT, _COLD, _MELTING = 0.65, 0.15, 0.5
_TRACKS, _MOVES = 4, 2e7


@inline
def _move(graph: SparseRows, labels: np.ndarray, shared: np.ndarray, node: int, label: int) -> None:
    starts, others, weights = graph
    for entry in range(starts[node], starts[node + 1]):
        shared[others[entry], labels[node]] -= weights[entry]
        shared[others[entry], label] += weights[entry]
    labels[node] = label


@inline
def _relabel(
    graph: SparseRows, labels: np.ndarray, shared: np.ndarray, node: int, limit: float, bits: np.uint64
) -> float:
    """Take the first label, from a random one on, that costs at most ``limit``. Returns that cost, or NaN."""
    k, own = shared.shape[1], labels[node]
    first = random_below(bits, k)
    for turn in range(k):
        label = first + turn - k * (first + turn >= k)
        change = shared[node, label] - shared[node, own]
        if change <= limit and label != own:
            _move(graph, labels, shared, node, label)
            return change
    return np.nan


@inline
def _exchange(
    graph: SparseRows,
    labels: np.ndarray,
    shared: np.ndarray,
    waiting: np.ndarray,
    limit: float,
    bits: np.uint64,
    more: np.uint64,
) -> float:
    """Offer a node a neighbour's part, in exchange for the node that waits to come the other way.

    ``waiting[from, to]`` was cheap to move lately, which finds partners even on a short border.
    """
    (starts, others, weights), node = graph, random_below(bits, len(labels))
    own, degree = labels[node], np.int64(starts[node + 1] - starts[node])
    if degree == 0 or more & np.uint64(15) == 0:
        part = labels[random_below(more, len(labels))]
    else:
        part = labels[others[np.int64(starts[node]) + random_below(more, degree)]]
    if part == own:
        return np.nan
    change, partner, rival = shared[node, own] - shared[node, part], waiting[part, own], waiting[own, part]
    if labels[rival] != own or change <= shared[rival, own] - shared[rival, part] + limit:
        waiting[own, part] = node
    if labels[partner] != part:
        return np.nan
    change += shared[partner, part] - shared[partner, own]
    for entry in range(starts[node], starts[node + 1]):
        change += 2 * weights[entry] * (others[entry] == partner)
    if change > limit:
        return np.nan
    _move(graph, labels, shared, node, part)
    _move(graph, labels, shared, partner, own)
    return change


@hot_kernel
def _sweeps(
    graph: SparseRows, labels: np.ndarray, shared: np.ndarray, waiting: np.ndarray, betas: np.ndarray,
    stream: np.ndarray, levels: np.ndarray, best: np.ndarray,
) -> int:  # fmt: skip
    """``shared[node, label]`` is the weight between them. Without a ``waiting`` table, sizes are free."""
    taken = 0
    for beta in betas:
        for node in range(len(labels)):
            bits = next_bits(stream)
            limit = accepted_cost(METROPOLIS, bits, beta)
            if len(waiting):
                change = _exchange(graph, labels, shared, waiting, limit, bits, next_bits(stream))
            else:
                change = _relabel(graph, labels, shared, node, limit if beta < np.inf else levels[2], bits)
            if change == change:
                levels[0], taken = levels[0] + change, taken + 1
        if levels[0] < levels[1]:
            levels[1] = levels[0]
            for node in range(len(labels)):
                best[node] = labels[node]
    return taken


class LabelTracks(Tracks):
    """Their energy is the cost, negated where that is maximised."""

    def __init__(self, problem: GraphInstance, starts: list[np.ndarray], seed: int, threads: int) -> None:
        matrix, k = problem.adjacency, problem.k
        super().__init__(len(starts), problem.size, (15 + k) * problem.size + matrix.nnz / 2, seed, threads)
        self.graph = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
        self.bests = [labels.astype(np.int64) for labels in starts]
        self.states = [
            (
                labels.copy(),
                np.ascontiguousarray(matrix @ (labels[:, None] == np.arange(k))),
                np.zeros((k * problem.even,) * 2, np.int64),
            )
            for labels in self.bests
        ]
        rounding = -1e-12 * np.abs(problem.weights).max(initial=1)
        self.levels[:, :3] = [[problem.sign * problem.price(labels)] * 2 + [rounding] for labels in starts]

    def walk(self, track: int, betas: np.ndarray) -> int:
        return _sweeps(
            self.graph, *self.states[track], betas, self.streams[track], self.levels[track], self.bests[track]
        )


def descend(problem: GraphInstance, labels: np.ndarray, deadline: float) -> np.ndarray:
    """Take moves until a few sweeps in a row gain nothing."""
    if clock() >= deadline:
        return labels
    tracks, before = LabelTracks(problem, [labels], 0, 1), np.inf
    while tracks.levels[0, 0] < before and clock() < deadline:
        before = tracks.levels[0, 0]
        tracks.advance(np.full(int(np.clip(1e5 // problem.size, 3, 50)) if problem.even else 1, np.inf))
    return tracks.bests[0]


class AnnealLabels(AnnealOptions, Method[GraphInstance]):
    """A sweep tries as many moves as there are nodes. Half the tracks start from the best so far."""

    name, leaves_time = "anneal", False

    def least_seconds(self, problem: GraphInstance) -> float:
        an_edge = 0.45 if problem.even else 0.15
        return 1e-6 * ((0.2 + 0.03 * problem.k) * problem.size + an_edge * len(problem.tails))

    def run(self, problem: GraphInstance, run: Run[Labelling]) -> None:
        run.offer(problem.labelled(descend(problem, problem.first_labels(), run.deadline)))
        run.prove()
        if run.satisfied or self.least_seconds(problem) >= run.budget.seconds_left:
            return
        scale = (
            float(
                np.sqrt((problem.adjacency.data**2).sum() / problem.size / (2 if problem.even else problem.k))
            )
            or 1.0
        )
        # With many labels, the last conflicts are single edges, however many edges a node has.
        finest = min(scale, float(np.abs(problem.weights).mean() if problem.weights.any() else 1))
        # Parts are domains that attract, and those melt only at a share of a node's whole weight.
        hottest = max(
            _HOT * scale, problem.even * _MELTING * np.abs(problem.adjacency.data).sum() / problem.size
        )
        span = Span.between(1 / hottest, 1 / (_COLD * finest))

        def new_tracks(count: int, seed: int) -> LabelTracks:
            rng = np.random.default_rng(seed)
            starts = [
                problem.random_labels(rng) if track % 2 else run.solution.labels for track in range(count)
            ]
            return LabelTracks(problem, starts, seed, run.threads)

        lengths = Lengths(_TRACKS, int(np.clip(_MOVES // problem.size, 100, 20_000)), 200 * problem.size)
        for tracks in annealed_tracks(run, self, new_tracks, span, lengths):
            for best in tracks.bests:
                run.offer(problem.labelled(descend(problem, best, run.deadline)))
            run.prove()
