"""Annealing under capacities, where clients no longer go to their nearest median.

Moves send a client to another median, exchange two clients, or move a median with all its clients.
A site may be overloaded on the way, at a penalty weight that rises until it no longer is. Only states within
all capacities are kept.
"""

from typing import NamedTuple

import numpy as np

from qubo_place.core.limits import check_size
from qubo_place.core.run import Run
from qubo_place.distances.spaces import MatrixSpace
from qubo_place.methods.restarts import Restarts
from qubo_place.problems.location.instance import KMedianInstance, Placement
from qubo_place.problems.location.rules import LOAD_ROUNDING
from samplers.primitives.acceptance import METROPOLIS
from samplers.primitives.noise import random_below
from samplers.schedules.cooling import Cooling
from samplers.schedules.loop import Plan, run_plan
from samplers.schedules.temperatures import Span
from samplers.states.tracks import Tracks, accepted_cost, next_bits
from samplers.support.compiler import hot_kernel, inline

_MOST_CELLS, _CELLS_A_SECOND = 25_000_000, 1e7
_MOST_NEIGHBOURS = 64
# Temperatures in units of a client's mean cost.
_HOTTEST, _COOLEST, _COLD = 1.0, 0.1, 0.02
_TRACKS, _PATIENCE = 4, 12
_FIRST_SWEEPS, _GROWTH, _MOST_SWEEPS = 200, 1.4, 3000
_MOVES_A_TRACK, _MOST_MOVES = 2e7, 3e8


class _Data(NamedTuple):
    costs: np.ndarray  # [client, site]
    demands: np.ndarray
    capacities: np.ndarray
    near_sites: np.ndarray  # [client, rank]
    near_clients: np.ndarray  # [site, rank]
    fixed: int  # the first so many slots are already open
    forbidden: float  # what a forbidden pair costs


class _State(NamedTuple):
    medians: np.ndarray  # [slot]
    slots: np.ndarray  # [client]
    opened: np.ndarray  # [site]: its slot, or -1
    links: np.ndarray  # [client or clients + slot, 2]: a ring through each slot's clients
    loads: np.ndarray
    weights: np.ndarray
    best_medians: np.ndarray
    best_slots: np.ndarray


@inline
def _excess(data: _Data, site: int, load: float) -> float:
    return max(load - data.capacities[site], 0.0)


@inline
def _join(state: _State, client: int, slot: int) -> None:
    links, head = state.links, len(state.slots) + slot
    links[links[client, 0], 1], links[links[client, 1], 0] = links[client, 1], links[client, 0]
    links[client, 0], links[client, 1] = head, links[head, 1]
    links[links[head, 1], 0] = client
    links[head, 1], state.slots[client] = client, slot


@inline
def _move_median(data: _Data, state: _State, slot: int, site: int, limit: float) -> float:
    """Return the change in cost, or NaN if the move is not taken."""
    old, load, change = state.medians[slot], state.loads[slot], 0.0
    if slot < data.fixed or state.opened[site] >= 0:
        return np.nan
    client = state.links[len(state.slots) + slot, 1]
    while client < len(state.slots):
        change, client = change + data.costs[client, site] - data.costs[client, old], state.links[client, 1]
    if change + state.weights[slot] * (_excess(data, site, load) - _excess(data, old, load)) > limit:
        return np.nan
    state.medians[slot], state.opened[old], state.opened[site] = site, -1, slot
    return change


@inline
def _move_clients(data: _Data, state: _State, client: int, target: int, partner: int, limit: float) -> float:
    """Send a client to a slot, and a partner from there back unless that is -1. Returns as above."""
    source, loads = state.slots[client], state.loads
    if source == target:
        return np.nan
    old, new, shift = state.medians[source], state.medians[target], data.demands[client]
    change = data.costs[client, new] - data.costs[client, old]
    if partner >= 0:
        change += data.costs[partner, old] - data.costs[partner, new]
        shift -= data.demands[partner]
    penalty = state.weights[source] * (
        _excess(data, old, loads[source] - shift) - _excess(data, old, loads[source])
    )
    penalty += state.weights[target] * (
        _excess(data, new, loads[target] + shift) - _excess(data, new, loads[target])
    )
    if change + penalty > limit:
        return np.nan
    loads[source], loads[target] = loads[source] - shift, loads[target] + shift
    _join(state, client, target)
    if partner >= 0:
        _join(state, partner, source)
    return change


@inline
def _keep_if_best(data: _Data, state: _State, levels: np.ndarray, cost: float) -> None:
    for slot in range(len(state.medians)):
        if state.loads[slot] > data.capacities[state.medians[slot]] * (1 + LOAD_ROUNDING / 2):
            return
    levels[1] = cost
    for slot in range(len(state.medians)):
        state.best_medians[slot] = state.medians[slot]
    for client in range(len(state.slots)):
        state.best_slots[client] = state.slots[client]


@hot_kernel
def _gather(state: _State) -> None:
    for client in range(len(state.slots)):
        _join(state, client, state.slots[client])


@hot_kernel
def _sweeps(data: _Data, state: _State, levels: np.ndarray, betas: np.ndarray, stream: np.ndarray) -> int:
    clients, k, taken = len(state.slots), len(state.medians), 0
    # A median's move costs as much as its clients are many, so it is tried as much less often.
    median_odds = min(0.2, 2 * k / clients) * 2**16
    for beta in betas:
        cost = 0.0
        for slot in range(k):
            state.loads[slot] = 0
        for client in range(clients):
            cost += data.costs[client, state.medians[state.slots[client]]]
            state.loads[state.slots[client]] += data.demands[client]
        if cost < min(levels[1], data.forbidden):
            _keep_if_best(data, state, levels, cost)
        for slot in range(k):
            # Weights settle where about two sites are overloaded at a time, and none once it is cold.
            over = state.loads[slot] > data.capacities[state.medians[slot]] * (1 + LOAD_ROUNDING / 2)
            state.weights[slot] = min(
                state.weights[slot] * (1.06 if over else 1 - 0.06 * min(0.15, 1.5 / k)), 1e100
            )
        for client in range(clients):
            bits, more = next_bits(stream), next_bits(stream)
            limit, kind = accepted_cost(METROPOLIS, bits, beta), np.int64(more & np.uint64(0xFFFF))
            site = data.near_sites[client, random_below(bits, data.near_sites.shape[1])]
            if kind < median_odds:
                change = _move_median(data, state, state.slots[client], site, limit)
            else:
                # One move in sixteen goes anywhere, which reaches medians that have no client nearby.
                anywhere, alone = kind & 0xF == 0, kind & 0x30 == 0
                partner = np.int64(data.near_clients[site, random_below(more, data.near_clients.shape[1])])
                partner = random_below(more, clients) if anywhere else partner
                target = random_below(more, k) if anywhere and alone else state.slots[partner]
                change = _move_clients(data, state, client, target, -1 if alone else partner, limit)
            if change == change:
                cost, taken = cost + change, taken + 1
                if clients <= 1000 and cost < min(levels[1], data.forbidden):
                    _keep_if_best(data, state, levels, cost)
        levels[0] = cost
    return taken


class LoadedTracks(Tracks):
    def __init__(
        self, data: _Data, starts: list[tuple[np.ndarray, np.ndarray]], scale: float, seed: int, threads: int
    ) -> None:
        clients = len(data.demands)
        super().__init__(len(starts), clients, 40 * clients, seed, threads)
        self.data, self.states = data, []
        for medians, slots in starts:
            k, opened = len(medians), np.full(len(data.capacities), -1)
            opened[medians] = np.arange(k)
            links = np.repeat(np.arange(clients + k)[:, None], 2, axis=1)
            loads, weights = np.full((2, k + 16), scale / (data.demands.mean() or 1))
            state = _State(
                medians.copy(), slots.copy(), opened, links, loads, weights, medians.copy(), slots.copy()
            )
            _gather(state)
            self.states.append(state)

    def walk(self, track: int, betas: np.ndarray) -> int:
        return _sweeps(self.data, self.states[track], self.levels[track], betas, self.streams[track])


def tabulate(problem: KMedianInstance, medians: np.ndarray, seconds: float) -> tuple[np.ndarray, _Data]:
    """Hold the costs of as many sites as fit: the largest, and those around the medians."""
    clients, k, sites = problem.num_clients, problem.k, np.arange(problem.num_sites)
    assert problem.capacities is not None
    cells = int(np.clip(_CELLS_A_SECOND * seconds, _MOST_CELLS / 10, _MOST_CELLS))
    if clients * len(sites) > cells:
        check_size(clients, 3 * k)
        around = problem.space.around(medians, sites, max(1, cells // clients // k))
        sites = np.unique(np.concatenate([medians, around, np.argsort(-problem.capacities)[:k]]))
    distances = problem.space.between(slice(None), sites)
    near = [
        MatrixSpace(table).nearest(
            np.arange(table.shape[1]), min(_MOST_NEIGHBOURS, 2 + 2 * table.shape[1] // k)
        )[0]
        for table in (distances, distances.T)
    ]
    costs, forbidden = problem.weighted_costs(distances)
    capacities = problem.capacities[sites]
    return sites, _Data(
        costs, problem.demands, capacities, near[0], near[1], len(problem.open_sites), forbidden
    )


def anneal_loaded(
    problem: KMedianInstance,
    run: Run[Placement],
    medians: np.ndarray,
    assignment: np.ndarray | None = None,
    polishing: bool = False,
) -> None:
    """Offer the run feasible solutions, starting from ``k`` medians that include the open sites."""
    sites, data = tabulate(problem, medians, run.budget.seconds_left)
    rng, clients = np.random.default_rng(run.seed), problem.num_clients
    first = np.searchsorted(sites, np.append(problem.open_sites, np.setdiff1d(medians, problem.open_sites)))

    def nearest(medians: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return medians, data.costs[:, medians].argmin(axis=1)

    def shaken(medians: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move a median anywhere, which no single move can."""
        medians, closed = medians.copy(), np.setdiff1d(np.arange(len(sites)), medians)
        if len(closed) and data.fixed < len(medians):
            medians[rng.integers(data.fixed, len(medians))] = rng.choice(closed)
        return nearest(medians)

    best = nearest(first)
    served = data.costs[np.arange(clients), first[best[1]]]
    scale = (
        float(served[served < data.forbidden].sum() / clients)
        or float(problem.reduced.fallback.mean())
        or 1.0
    )
    if assignment is not None:
        best = first, np.argsort(first)[np.searchsorted(np.sort(first), np.searchsorted(sites, assignment))]
    tracks = 1 if polishing else max(2, run.threads) if run.budget.uses_all_time else _TRACKS
    restarts = Restarts(run, _FIRST_SWEEPS, _GROWTH, _MOST_SWEEPS, patience=_PATIENCE, most_work=_MOST_MOVES)
    for sweeps in restarts:
        starts = [best, *(shaken(best[0]) if rng.random() < 0.7 else best for _ in range(tracks - 1))]
        heat = _COOLEST * (_HOTTEST / _COOLEST) ** (0 if polishing else rng.random())
        reads = LoadedTracks(data, starts, scale, int(rng.integers(2**62)), run.threads)
        # The clock may stop an anneal while it is still hot, so a round is kept short beside the time.
        affordable = min(_MOVES_A_TRACK, 5e6 * (run.deadline - run.budget.started)) / clients
        length = int(max(min(sweeps, affordable), 30))
        span = Span.between(1 / (heat * scale), 1 / (_COLD * scale))
        run_plan(reads, Plan(Cooling(), span, length, deadline=run.deadline))
        lowest = reads.energies(best=True)
        state = reads.states[lowest.argmin()]
        restarts.idle += 1
        restarts.work += tracks * length * clients
        if lowest.min() < np.inf:
            chosen = sites[state.best_medians]
            if run.offer(problem.place(chosen, chosen[state.best_slots])):
                best, restarts.idle = (state.best_medians, state.best_slots), 0
        elif run.best is None:
            best = state.medians, state.slots
        run.prove()
        if polishing:
            return
