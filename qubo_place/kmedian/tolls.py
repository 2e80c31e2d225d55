"""Capacities in the assignment form's price search: a toll on each unit of a site's load."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian

# What an overload of one typical demand costs at first, as a share of the onehot weight.
_WEIGHT = 0.01
_STEP = 0.02


class Tolls:
    """A site's toll is the least at which the clients that still save there fit into its room.

    Prices alone cannot part clients that are tied between two sites, so the room that is counted
    shrinks while a site's samples are overloaded.
    """

    def __init__(self, problem: "KMedian", room: np.ndarray) -> None:
        self.demands, self.room, self.shares = problem.demands, room, np.ones(len(room))
        self.firmness = 1.0

    def at(self, saved: np.ndarray) -> np.ndarray:
        """Return each site's toll, given what each ``[client, site]`` saves without one."""
        rates = saved / np.where(self.demands > 0, self.demands, np.inf)[:, None]
        order = np.argsort(-rates, axis=0)
        over = self.demands[order].cumsum(axis=0) > self.shares * self.room
        return np.where(over, np.take_along_axis(rates, order, 0), 0).max(axis=0)

    def weight(self, onehot: float) -> float:
        return _WEIGHT * self.firmness * onehot / (float((self.demands**2).mean()) or 1.0)

    def update(self, x: np.ndarray, too_few_feasible: bool) -> None:
        """Learn from ``x[read, client, site]``."""
        over = np.einsum("rcs,c->rs", x, self.demands) > self.room
        overloaded = over.mean(axis=0)
        self.firmness = float(
            np.clip(
                self.firmness * (1.25 if too_few_feasible and over.any(axis=1).mean() > 0.3 else 0.85),
                0.1,
                1e3,
            )
        )
        self.shares = (self.shares * (1 - _STEP * 4 * overloaded) + _STEP * 0.2).clip(0.5, 1)
