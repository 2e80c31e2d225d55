"""Reads carried from round to round, in cycles that begin afresh and close in on a few solutions."""

import numpy as np

# Rounds: fresh ones in the first cycle and in later ones, then carried ones, and how those lengthen.
_FIRST_FRESH, _FRESH, _CARRIED, _LONGER = 10, 4, 30, 1.3
# A cycle outlasts its length until so many rounds have brought nothing: with a feasible sample known,
# without one, and for a sampler that cannot carry reads.
_PATIENCE, _PATIENCE_IF_INFEASIBLE, _PATIENCE_IF_FRESH = 8, 15, 20
# The bits that a round should change, as shares of those in which fresh reads differ, first and last.
_FIRST_CHANGE, _LAST_CHANGE, _LEAST_CHANGED = 0.7, 0.05, 3
_FIRST_DEPTH, _DEPTH_STEP, _DEEPEST, _PARENTS = 0.2, 0.06, 0.7, 0.25


class Cycle:
    """Carried reads are annealed again from ``depth`` of the way from the first temperature to the last."""

    def __init__(self, number: int = 0) -> None:
        self.number, self.depth = number, 0.0
        self.carried: np.ndarray | None = None
        self._fresh, self._length = _FRESH if number else _FIRST_FRESH, _CARRIED * _LONGER ** min(number, 20)
        self._age, self._apart = 0, 0.0

    @property
    def _progress(self) -> float:
        return min(1.0, (self._age - self._fresh) / self._length)

    def is_over(self, stalled_rounds: int, feasible: bool) -> bool:
        if not self._age:
            return stalled_rounds >= _PATIENCE_IF_FRESH
        return self._progress == 1 and stalled_rounds >= (_PATIENCE if feasible else _PATIENCE_IF_INFEASIBLE)

    def carry(self, bits: np.ndarray, merits: np.ndarray) -> np.ndarray | None:
        """Choose the next round's starts from the reads of least merit, and return those parents."""
        self._age += 1
        if self.carried is None:
            means = bits.mean(axis=0)
            self._apart = 2 * float(means @ (1 - means))
        if self._age <= self._fresh:
            return None
        self.depth = _FIRST_DEPTH if self.carried is None else self._next_depth(self.carried, bits)
        count = max(1, int(int(_PARENTS * len(bits)) * (1 - self._progress)))
        parents = bits[np.argsort(merits, kind="stable")[:count]]
        self.carried = parents[np.arange(len(bits)) % count]
        return parents

    def _next_depth(self, carried: np.ndarray, bits: np.ndarray) -> float:
        changed = (carried[np.arange(len(bits)) % len(carried)] != bits).sum() / len(bits)
        wanted = self._apart * _FIRST_CHANGE * (_LAST_CHANGE / _FIRST_CHANGE) ** self._progress
        error = np.log((changed + 0.1) / max(wanted, _LEAST_CHANGED)).clip(-1.5, 1.5)
        return float(np.clip(self.depth + _DEPTH_STEP * error, 0, _DEEPEST))
