"""Joins two solutions by taking, in each region where they differ, the better one's medians."""

import numpy as np
from scipy import sparse

from qubo_place.problems.location.swaps import State, cost_of


def crossed(one: State, other: State) -> np.ndarray:
    """Return medians that cost no more than either's.

    A client links its median in one solution to that in the other, unless both solutions have them.
    Exchanging a linked group therefore leaves every client one of its two medians.
    """
    from scipy.sparse.csgraph import connected_components

    base, donor = sorted((one, other), key=cost_of)
    k, size = len(base.medians), len(base.slots)
    surplus = np.append((donor.slots < k).astype(int) - (base.slots < k), 0)
    old, new = (np.append(state.medians, size)[state.ranks[:, 0]] for state in (base, donor))
    linked = (surplus[old] != 0) & (surplus[new] != 0)
    links = sparse.coo_array((np.ones(linked.sum()), (old[linked], new[linked])), shape=(size + 1,) * 2)
    count, groups = connected_components(links, directed=False)
    owners = np.where(surplus[old] != 0, old, np.where(surplus[new] != 0, new, size))
    changes = np.bincount(groups[owners], donor.costs[:, 0] - base.costs[:, 0], count)
    surpluses = np.bincount(groups, surplus, count).astype(int)
    taken = (surpluses == 0) & (changes <= 0)
    # A group that brings more medians is taken together with one that brings as many fewer.
    for extra in np.unique(surpluses[surpluses > 0]):
        more, fewer = (np.flatnonzero(surpluses == sign * extra) for sign in (1, -1))
        more, fewer = (side[changes[side].argsort()][: min(len(more), len(fewer))] for side in (more, fewer))
        pays = changes[more] + changes[fewer] < 0
        taken[more[pays]] = taken[fewer[pays]] = True
    return np.flatnonzero(np.where(taken[groups[:size]], donor.slots, base.slots) < k)
