"""Fixed rules that give each family a weight from the model alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class FlipBounds:
    """For each bit of a QUBO, the most that setting it and that clearing it can add."""

    setting: np.ndarray
    clearing: np.ndarray
    sizes: np.ndarray  # of all coefficients

    @classmethod
    def of(cls, linear: np.ndarray, pairs: tuple[np.ndarray, ...]) -> "FlipBounds":
        first, second, biases = pairs
        positive, negative = (
            np.bincount(first, part, len(linear)) + np.bincount(second, part, len(linear))
            for part in (biases.clip(0), (-biases).clip(0))
        )
        return cls(linear + positive, negative - linear, np.abs(np.concatenate([linear, biases])))

    @property
    def both(self) -> np.ndarray:
        return np.concatenate([self.setting, self.clearing])


def _verma_lewis(objective: FlipBounds, _: object = None) -> float:
    return objective.both.max(initial=0)


def _momc(objective: FlipBounds, penalty: Callable[[], FlipBounds]) -> float:
    changes = penalty().both
    return _verma_lewis(objective) / changes[changes > 0].min(initial=np.inf)


def _moc(objective: FlipBounds, penalty: Callable[[], FlipBounds]) -> float:
    changes = penalty().both
    return np.abs(objective.both[changes > 0] / changes[changes > 0]).max(initial=0)


#: Each rule takes the objective's bounds, and a function that gives those of the family's penalty.
RULES: dict[str, Callable[[FlipBounds, Callable[[], FlipBounds]], float]] = {
    "sum": lambda objective, _: objective.sizes.sum(),
    "max": lambda objective, _: objective.sizes.max(initial=0),
    "verma-lewis": _verma_lewis,
    "momc": _momc,
    "moc": _moc,
    "dimod": lambda objective, _: 10 * objective.sizes.max(initial=0),
}
