"""Reads over any state space: each runs on its own, and threads share them out."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from samplers.acceptance import threshold
from samplers.compiler import inline
from samplers.cpu import WORTH_A_THREAD
from samplers.noise import random_bits, read_keys

_threshold = inline(threshold)


@inline
def accepted_cost(rule: int, bits: Any, beta: float) -> float:
    """Return the highest cost that a move may have, from the low half of 64 random bits."""
    return _threshold(rule, (np.float64(np.uint32(bits)) + 0.5) / 2**32) / min(beta, 1e300)


@inline
def next_bits(stream: np.ndarray) -> Any:
    """Draw from a stream, which holds its key and its position."""
    stream[1] += np.uint64(1)
    return random_bits(stream[0], stream[1])


def in_parallel(task: Callable[[int], Any], count: int, threads: int) -> list[Any]:
    """Call ``task`` on each number below ``count``. Even after Ctrl-C, none is still running on return."""
    if min(count, threads) <= 1:
        return [task(number) for number in range(count)]
    with ThreadPoolExecutor(min(count, threads)) as pool:
        return list(pool.map(task, range(count)))


def in_background(
    function: Callable[..., Any], *args: Any, patience: float = math.inf, **keywords: Any
) -> Any:
    """Call compiled code on a thread of its own, so that Ctrl-C reaches this one at once.

    After ``patience`` seconds the call is left to itself, and `TimeoutError` is raised.
    """
    future: Future[Any] = Future()

    def call() -> None:
        try:
            future.set_result(function(*args, **keywords))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future.result(None if patience == math.inf else patience)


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
