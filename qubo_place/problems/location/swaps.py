"""Swapping one median for another site, over listed pairs: annealing, and descent as its coldest case."""

from typing import NamedTuple

import numpy as np

from qubo_place.problems.location.reduced import Pairs
from samplers.primitives.acceptance import METROPOLIS
from samplers.states.tracks import SparseRows, Tracks, accepted_cost, next_bits
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel, inline


class State(NamedTuple):
    """A choice of medians. Slot ``k`` stands for a client's cap, and for a closed site."""

    medians: np.ndarray  # [slot]: a place among the pairs' sites
    slots: np.ndarray  # [site]
    ranks: np.ndarray  # [client, 2]: the slots of its nearest and second nearest
    costs: np.ndarray  # [client, 2]: and what it costs there
    losses: np.ndarray  # [slot]: what closing it would cost
    relief: np.ndarray  # [slot]: scratch, zero between moves


@inline
def _rank(state: State, rows: SparseRows, caps: np.ndarray, client: int) -> None:
    starts, sites, costs = rows
    k = np.uint32(len(state.medians))
    first, second, nearest, next_nearest = k, k, caps[client], caps[client]
    for entry in range(starts[client], starts[np.uint64(client) + np.uint64(1)]):
        slot = state.slots[sites[entry]]
        if slot != k:
            if costs[entry] < nearest:
                first, nearest, second, next_nearest = slot, costs[entry], first, nearest
            elif costs[entry] < next_nearest:
                second, next_nearest = slot, costs[entry]
    _assign(state, client, first, second, nearest, next_nearest)


@inline
def _assign(
    state: State, client: int, first: np.uint32, second: np.uint32, nearest: float, next_nearest: float
) -> None:
    state.losses[state.ranks[client, 0]] -= state.costs[client, 1] - state.costs[client, 0]
    state.losses[first] += next_nearest - nearest
    state.ranks[client, 0], state.ranks[client, 1] = first, second
    state.costs[client, 0], state.costs[client, 1] = nearest, next_nearest


@hot_kernel
def _settle(state: State, client_rows: SparseRows, caps: np.ndarray) -> None:
    for client in range(len(caps)):
        _rank(state, client_rows, caps, client)


@inline
def _swap(
    state: State, site_rows: SparseRows, client_rows: SparseRows, caps: np.ndarray, site: int, slot: np.uint32
) -> None:
    starts, clients, costs = site_rows
    leaving = state.medians[slot]
    state.slots[leaving], state.slots[site], state.medians[slot] = len(state.medians), slot, site
    # A client that had the leaving site among its two nearest is marked by the slot, which the new
    # site inherits. If the new site is no farther than its second was, no search is needed.
    for entry in range(starts[site], starts[site + 1]):
        client, cost = clients[entry], costs[entry]
        first, second = state.ranks[client, 0] & 0x7FFFFFFF, state.ranks[client, 1] & 0x7FFFFFFF
        nearest, next_nearest = state.costs[client, 0], state.costs[client, 1]
        if cost < next_nearest:
            if first == slot:
                first, nearest = second, next_nearest
            if cost < nearest:
                _assign(state, client, slot, first, cost, nearest)
            else:
                _assign(state, client, first, slot, nearest, cost)
            state.ranks[client, 1] |= 0x80000000
    for entry in range(starts[leaving], starts[leaving + 1]):
        client = clients[entry]
        second = state.ranks[client, 1]
        if second < 0x80000000 and (state.ranks[client, 0] == slot or second == slot):
            _rank(state, client_rows, caps, client)
    for entry in range(starts[site], starts[site + 1]):
        state.ranks[clients[entry], 1] &= 0x7FFFFFFF


@hot_kernel
def _sweeps(
    state: State,
    site_rows: SparseRows,
    client_rows: SparseRows,
    caps: np.ndarray,
    visits: np.ndarray,
    betas: np.ndarray,
    stream: np.ndarray,
) -> int:
    """Offer each of ``visits`` in place of the median that it replaces best. One pass prices them all."""
    (starts, clients, costs), k, taken = site_rows, len(state.medians), 0
    losses, relief = state.losses, state.relief
    for beta in betas:
        cheapest, probe = 0, 0
        for slot in range(k):
            if losses[slot] < losses[cheapest]:
                cheapest = slot
        for site in visits:
            if state.slots[site] != k:
                continue
            # Losses change as sites move, so the cheapest is looked for a slot at a time.
            probe = probe + 1 if probe + 1 < k else 0
            if losses[probe] < losses[cheapest]:
                cheapest = probe
            gain = 0.0
            for entry in range(starts[site], starts[site + 1]):
                client, cost = clients[entry], costs[entry]
                nearest, next_nearest = state.costs[client, 0], state.costs[client, 1]
                gain += nearest - min(cost, nearest)
                relief[state.ranks[client, 0]] += next_nearest - min(max(cost, nearest), next_nearest)
            leaving, loss = cheapest, losses[cheapest]
            few = k < np.int64(starts[site + 1] - starts[site])
            for at in range(np.uint64(0) if few else starts[site], np.uint64(k) if few else starts[site + 1]):
                slot = int(np.int64(at) if few else np.int64(state.ranks[clients[at], 0]))
                if losses[slot] - relief[slot] < loss and slot != k:
                    leaving, loss = slot, losses[slot] - relief[slot]
                relief[slot] = 0
            if beta < np.inf:
                limit = accepted_cost(METROPOLIS, next_bits(stream), beta)
            else:  # beyond the rounding of the sums, so that two equal solutions cannot take turns
                limit = -1e-11 * (gain + losses[leaving]) - 1e-300
            if loss - gain <= limit:
                _swap(state, site_rows, client_rows, caps, site, np.uint32(leaving))
                taken += 1
    return taken


def settled(pairs: Pairs, medians: np.ndarray) -> State:
    """Open the sites at these places."""
    k, clients = len(medians), len(pairs.caps)
    slots = np.full(len(pairs.sites), k, np.uint32)
    slots[medians] = np.arange(k)
    # The spare entries keep two threads' slots off one cache line.
    losses, relief = np.zeros((2, k + 17))
    state = State(
        medians.astype(np.int64),
        slots,
        np.zeros((clients, 2), np.uint32),
        np.zeros((clients, 2)),
        losses,
        relief,
    )
    _settle(state, pairs.client_rows, pairs.caps)
    return state


def cost_of(state: State) -> float:
    return float(state.costs[:, 0].sum())


def descend(pairs: Pairs, medians: np.ndarray, deadline: float = np.inf) -> State:
    """Swap until no single swap helps."""
    state, visits = settled(pairs, medians), _scattered(len(pairs.sites))
    arguments = pairs.site_rows, pairs.client_rows, pairs.caps
    parts = np.array_split(visits, 1 + pairs.by_site.nnz // 2_000_000)
    cost, coldest, stream = np.inf, np.array([np.inf]), np.zeros(2, np.uint64)
    while cost_of(state) < cost:
        cost = cost_of(state)
        for part in parts:
            if clock() < deadline and _sweeps(state, *arguments, part, coldest, stream) and len(parts) == 1:
                state = settled(pairs, state.medians)  # clears the drift of the running losses
    return state


def _scattered(count: int) -> np.ndarray:
    """Order sites so that neighbours in the list are not visited one after the other."""
    return np.argsort(np.arange(count) * 0.6180339887498949 % 1)


class SwapTracks(Tracks):
    """Tracks that each anneal a choice of medians, as the logarithm of beta runs from 0 to 1.

    ``ends[track]`` are a track's own first and last temperature.
    """

    def __init__(
        self, pairs: Pairs, starts: list[np.ndarray], ends: np.ndarray, seed: int, threads: int
    ) -> None:
        super().__init__(len(starts), len(pairs.sites), 8 * pairs.by_site.nnz, seed, threads)
        self.pairs, self.ends, self.visits = pairs, ends, _scattered(len(pairs.sites))
        self.states = [settled(pairs, medians) for medians in starts]

    def walk(self, track: int, betas: np.ndarray) -> int:
        pairs = self.pairs
        arguments = pairs.site_rows, pairs.client_rows, pairs.caps, self.visits
        hot, cold = self.ends[track]
        return _sweeps(self.states[track], *arguments, betas ** np.log(hot / cold) / hot, self.streams[track])
