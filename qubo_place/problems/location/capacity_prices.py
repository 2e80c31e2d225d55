"""Capacities in the assignment form's price search: a Lagrange multiplier on each unit of a site's load."""

import numpy as np

# What an overload of one typical demand costs at first, as a share of the onehot weight, and its steering.
_WEIGHT, _RAISE, _EASE, _RAISE_ABOVE_OVERLOADED, _FACTOR_LIMITS = 0.01, 1.25, 0.85, 0.3, (0.1, 1e3)
# How fast the share of a site's room that is counted shrinks with overloads, and recovers.
_SHRINK, _RECOVER, _SHARE_LIMITS = 0.08, 0.004, (0.5, 1)


class CapacityPrices:
    """A site's load price is the least at which the clients that still save there fit into its room.

    Prices alone cannot part clients that are tied between two sites, so the room that is counted
    shrinks while a site's samples are overloaded.
    """

    def __init__(self, demands: np.ndarray, room: np.ndarray) -> None:
        self.demands, self.room, self.shares, self.weight_factor = demands, room, np.ones(len(room)), 1.0

    def at(self, saved: np.ndarray) -> np.ndarray:
        """Return each site's load price, given what each ``[client, site]`` saves without one."""
        rates = saved / np.where(self.demands > 0, self.demands, np.inf)[:, None]
        order = np.argsort(-rates, axis=0)
        over = self.demands[order].cumsum(axis=0) > self.shares * self.room
        return np.where(over, np.take_along_axis(rates, order, 0), 0).max(axis=0)

    def weight(self, onehot: float) -> float:
        return _WEIGHT * self.weight_factor * onehot / (float((self.demands**2).mean()) or 1.0)

    def update(self, x: np.ndarray, too_few_feasible: bool) -> None:
        """Learn from ``x[read, client, site]``."""
        over = np.einsum("rcs,c->rs", x, self.demands) > self.room
        to_blame = too_few_feasible and over.any(axis=1).mean() > _RAISE_ABOVE_OVERLOADED
        self.weight_factor = float(
            np.clip(self.weight_factor * (_RAISE if to_blame else _EASE), *_FACTOR_LIMITS)
        )
        self.shares = (self.shares * (1 - _SHRINK * over.mean(axis=0)) + _RECOVER).clip(*_SHARE_LIMITS)
