"""Local search over the medians. ``costs[client, site]`` is finite, and in Fortran order."""

import numpy as np

from samplers.compiler import kernel


def total_costs(costs: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """Price each row of site indices, with every client at its nearest."""
    return np.array([costs[:, row].min(axis=1).sum() for row in medians], np.float64)


def improve(costs: np.ndarray, opened: np.ndarray, k: int) -> np.ndarray:
    """Make exactly ``k`` sites of any number, then swap until no single swap helps."""
    by_site, medians = costs.T, list(opened)
    while len(medians) > k:
        slots, nearest, _, second = _two_nearest(by_site, np.array(medians))
        medians.pop(np.bincount(slots, second - nearest, len(medians)).argmin())
    if len(medians) < k:
        medians = _open_greedily(by_site, np.array(medians, np.int64), k)
    return _swap_descent(by_site, np.array(medians, np.int64))


@kernel
def _rank(by_site: np.ndarray, medians: np.ndarray, client: int) -> tuple[int, float, int, float]:
    first, second, nearest, next_nearest = 0, 0, np.inf, np.inf
    for slot in range(len(medians)):
        cost = by_site[medians[slot], client]
        if cost < nearest:
            first, nearest, second, next_nearest = slot, cost, first, nearest
        elif cost < next_nearest:
            second, next_nearest = slot, cost
    return first, nearest, second, next_nearest


@kernel
def _two_nearest(
    by_site: np.ndarray, medians: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each client's nearest median's slot and cost, and the same for its second nearest."""
    clients = by_site.shape[1]
    first, second = np.empty(clients, np.int64), np.empty(clients, np.int64)
    nearest, next_nearest = np.empty(clients, np.float64), np.empty(clients, np.float64)
    for client in range(clients):
        first[client], nearest[client], second[client], next_nearest[client] = _rank(by_site, medians, client)
    return first, nearest, second, next_nearest


def _open_greedily(by_site: np.ndarray, medians: np.ndarray, k: int) -> list[int]:
    opened = medians.tolist()
    nearest = by_site[medians].min(axis=0) if opened else by_site.max(axis=0)
    gains = (nearest - by_site).clip(0).sum(axis=1)
    while len(opened) < k:
        gains[opened] = -np.inf
        opened.append(int(gains.argmax()))
        moved = np.flatnonzero(by_site[opened[-1]] < nearest)
        before, after = nearest[moved], by_site[opened[-1], moved]
        gains -= (before - by_site[:, moved]).clip(0).sum(axis=1) - (after - by_site[:, moved]).clip(0).sum(
            axis=1
        )
        nearest[moved] = after
    return opened


@kernel
def _swap_descent(by_site: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """Take every improving swap as it is found. One pass prices a new site against all removals."""
    sites, clients = by_site.shape
    first, nearest, second, next_nearest = _two_nearest(by_site, medians)
    is_open, losses = np.zeros(sites, np.bool_), np.empty(len(medians), np.float64)
    for median in medians:
        is_open[median] = True
    site, idle = 0, 0
    while idle < sites:
        site, idle = (site + 1) % sites, idle + 1
        if is_open[site]:
            continue
        gain = 0.0
        for slot in range(len(medians)):
            losses[slot] = 0
        for client in range(clients):
            cost = by_site[site, client]
            if cost < nearest[client]:
                gain += nearest[client] - cost
            else:
                losses[first[client]] += min(cost, next_nearest[client]) - nearest[client]
        leaving = 0
        for slot in range(len(medians)):
            if losses[slot] < losses[leaving]:
                leaving = slot
        # The margin exceeds the sums' rounding errors, so that two equal solutions cannot take turns.
        if gain <= losses[leaving] * (1 + 1e-11):
            continue
        is_open[medians[leaving]], is_open[site] = False, True
        medians[leaving], idle = site, 0
        for client in range(clients):
            if (
                first[client] == leaving
                or second[client] == leaving
                or by_site[site, client] < next_nearest[client]
            ):
                first[client], nearest[client], second[client], next_nearest[client] = _rank(
                    by_site, medians, client
                )
    return medians
