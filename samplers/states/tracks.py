"""Reads over any state space: each runs on its own, and threads share them out."""

import math
from abc import ABC, abstractmethod

import numpy as np

from samplers.primitives.acceptance import threshold
from samplers.primitives.noise import random_bits, read_keys
from samplers.support.compiler import inline
from samplers.support.threads import WORTH_A_THREAD, in_parallel

#: A sparse matrix for a kernel: where each row starts, and its entries' columns and values.
SparseRows = tuple[np.ndarray, np.ndarray, np.ndarray]

_threshold = inline(threshold)


@inline
def accepted_cost(rule: int, bits: np.uint64, beta: float) -> float:
    """Return the highest cost that a move may have, from the low half of 64 random bits."""
    return _threshold(rule, (np.float64(np.uint32(bits)) + 0.5) / 2**32) / min(beta, 1e300)


@inline
def next_bits(stream: np.ndarray) -> np.uint64:
    """Draw from a stream, which holds its key and its position."""
    stream[1] += np.uint64(1)
    return random_bits(stream[0], stream[1])


class Tracks(ABC):
    """The `Reads` of an annealer with moves of its own. A subclass keeps ``levels`` up to date."""

    def __init__(self, count: int, size: int, nanoseconds: float, seed: int, threads: int) -> None:
        self.count, self.size, self.threads = count, size, threads
        self.work_per_sweep = count * nanoseconds + 100
        # Each row is padded to cache lines of its own, so that threads do not contend for them.
        #: ``[track, 0]`` is the energy now, and ``[track, 1]`` the lowest so far.
        self.levels = np.full((count, 16), math.inf)
        self.streams = np.zeros((count, 16), np.uint64)
        self.streams[:, 0] = read_keys(seed, 0, count)
        self._compiled = False

    @abstractmethod
    def walk(self, track: int, betas: np.ndarray) -> int:
        """Sweep one track once at each inverse temperature, and return the number of moves taken."""

    def advance(self, betas: np.ndarray) -> int:
        if not self._compiled:
            self._compiled = True
            self.walk(0, betas[:0])  # the clock discounts compilation on the calling thread only
        threads = self.threads if len(betas) * self.work_per_sweep >= WORTH_A_THREAD else 1
        shares = np.array_split(np.arange(self.count), min(threads, self.count))
        return sum(
            in_parallel(
                lambda part: sum(self.walk(track, betas) for track in shares[part].tolist()),
                len(shares),
                threads,
            )
        )

    def energies(self, best: bool = False) -> np.ndarray:
        return self.levels[:, int(best)].copy()

    def reached(self, target: float) -> bool:
        return bool(self.levels[:, 1].min() <= target)

    def restart_from_best(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} keeps its tracks apart.")
