"""Ready-made moves for `anneal`. Each is written once, and runs plain or compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from samplers.support.checks import between, whole_number


class Move:
    """A function ``(state, rng, step, settings)`` that changes an array in place, with its settings."""

    function: Callable[..., None]
    dtype: Any = None

    def settings(self, state: np.ndarray) -> Any:
        """Check a first state, and return what `function` needs besides."""
        if state.ndim != 1 or not len(state):
            raise ValueError(f"{type(self).__name__} needs a flat sequence as its state, got {state!r}.")
        return 0


class _InBox(Move):
    def __init__(self, low: ArrayLike, high: ArrayLike, reach: float) -> None:
        self.low, self.high = np.broadcast_arrays(np.array(low, np.float64), np.array(high, np.float64))
        if not (np.isfinite(self.high - self.low) & (self.low <= self.high)).all():
            raise ValueError(f"The box needs finite bounds with low <= high, got {low!r} and {high!r}.")
        self.reach = reach

    def settings(self, state: np.ndarray) -> Any:
        if not state.ndim or self.low.shape not in ((), state.shape[-1:]):
            raise ValueError(f"A state of shape {state.shape} does not fit bounds of shape {self.low.shape}.")
        if not ((self.low <= state) & (state <= self.high)).all():
            raise ValueError(f"The start {state} lies outside the box from {self.low} to {self.high}.")
        return np.array([np.broadcast_to(row, state.shape[-1]) for row in (self.low, self.high, self.reach)])


class GaussianStep(_InBox):
    """Move a point by a Gaussian step of ``scale`` times the box's width, reflected at its walls.

    Of a state with a row for each of several points, one point moves.
    """

    dtype = np.float64

    def __init__(self, low: ArrayLike, high: ArrayLike, scale: float = 0.1) -> None:
        super().__init__(low, high, between("scale", scale))

    @staticmethod
    def function(state: np.ndarray, rng: np.random.Generator, step: float, box: np.ndarray) -> None:
        axes = box.shape[1]
        first = int(rng.random() * (state.size // axes)) * axes
        for axis in range(axes):
            low, width = box[0, axis], box[1, axis] - box[0, axis]
            if width > 0:
                share = (state.flat[first + axis] - low) / width + step * box[2, axis] * rng.standard_normal()
                state.flat[first + axis] = min(low + width * (1 - abs(share % 2 - 1)), box[1, axis])


class GridStep(_InBox):
    """Move a whole-numbered point by up to ``reach`` cells along each axis, between two corner cells."""

    dtype = np.int64

    def __init__(self, low: ArrayLike, high: ArrayLike, reach: int = 1) -> None:
        super().__init__(np.ceil(low), np.floor(high), whole_number("reach", reach))

    def settings(self, state: np.ndarray) -> Any:
        Move.settings(self, state)
        return super().settings(state).astype(np.int64)

    @staticmethod
    def function(state: np.ndarray, rng: np.random.Generator, step: float, box: np.ndarray) -> None:
        for axis in range(len(state)):
            reach = max(1, int(step * box[2, axis] + 0.5))
            moved = state[axis] + int(rng.random() * (2 * reach + 1)) - reach
            # Staying put at a wall keeps every move as likely as its reverse.
            if box[0, axis] <= moved <= box[1, axis]:
                state[axis] = moved


class Swap(Move):
    """Exchange two entries of a permutation."""

    @staticmethod
    def function(state: np.ndarray, rng: np.random.Generator, step: float, _: object) -> None:
        first = int(rng.random() * len(state))
        second = (first + 1 + int(rng.random() * step * (len(state) - 1))) % len(state)
        state[first], state[second] = state[second], state[first]


class Reverse(Move):
    """Reverse a stretch of a permutation, which may wrap around its end. On a tour this is 2-opt."""

    @staticmethod
    def function(state: np.ndarray, rng: np.random.Generator, step: float, _: object) -> None:
        size = len(state)
        first, length = int(rng.random() * size), 2 + int(rng.random() * step * (size // 2))
        for offset in range(length // 2):
            left, right = (first + offset) % size, (first + length - 1 - offset) % size
            state[left], state[right] = state[right], state[left]
