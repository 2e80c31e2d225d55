"""Reads in vector lanes, and blocks of lanes on threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np

from samplers.cpu.layouts import Dense, Recounted, Sparse, new_layout
from samplers.cpu.reads import Batch, Settings
from samplers.cpu.sweep import IN_ORDER, RANDOM_ORDER, TRACK, Lanes, initial_bits, move_to, run_sweeps
from samplers.models.packing import Packed
from samplers.primitives.acceptance import DESCENT
from samplers.primitives.noise import GROUP, threshold_tables
from samplers.primitives.vectors import Mode, aligned_zeros
from samplers.support.threads import WORTH_A_THREAD


class Variant(NamedTuple):
    """Which kernel runs. All of them draw the same samples; they differ in speed alone."""

    layout: type
    lanes: int


def choose_variant(packed: Packed, reads_per_thread: int) -> Variant:
    """Pick the fastest layout and lane count."""
    if reads_per_thread < 3:
        return Variant(Dense if packed.denser_than(0.08) else Sparse, 1)
    if packed.dtype == np.int8:
        return Variant(Recounted, 64 if reads_per_thread > 32 else 32)
    if packed.denser_than(0.3):
        return Variant(Dense, 16)  # more lanes would push their fields out of the L1 cache
    return Variant(Sparse, 64 if reads_per_thread > 48 else 32 if reads_per_thread > 16 else 16)


def _work(packed: Packed, reads: int) -> float:
    return max(reads, 16) * (packed.graph.size + len(packed.couplings) / 16) + 100


class CpuBatch(Batch):
    """A batch on the CPU."""

    def __init__(
        self,
        packed: Packed,
        settings: Settings,
        given: np.ndarray,
        keys: np.ndarray,
        variant: Variant | None = None,
    ) -> None:
        super().__init__(packed, settings, given, keys)
        # The lanes of a block visit one variable together, so reads in random order are independent
        # only with a block and a stream each.
        group = 1 if settings.order == RANDOM_ORDER else GROUP
        self.variant = variant or choose_variant(packed, min(group, -(-self.count // settings.threads)))
        width = self.variant.lanes
        blocks = -(-self.count // width)
        first = np.arange(0, self.count, width)
        live = np.full(blocks, 2**width - 1, np.uint64)
        live[-1] = 2 ** (self.count - (blocks - 1) * width) - 1
        energy, highest = (np.int32, 2**31 - 1) if packed.dtype == np.int8 else (np.float64, np.inf)
        self.layout = self.new_layout(blocks)
        self.lanes = Lanes(
            keys=keys[first - first % group],
            first_read=first % group,
            live=live,
            energies=aligned_zeros((blocks, width), energy),
            best_energies=np.full((blocks, width), highest, energy),
            best_bits=np.zeros((blocks if self.keep_best else 0, self.size, width), np.int8),
            heat=np.ones((blocks, width), np.float32),
            chosen=np.zeros((blocks, 2, width), np.int64),
        )
        threads = min(settings.threads, blocks)
        self._shares = [(blocks * part // threads, blocks * (part + 1) // threads) for part in range(threads)]
        self._pool: ThreadPoolExecutor | None = None
        self._compiled: set[str] = set()
        self._move_to(initial_bits(given, keys, blocks, width))

    def new_layout(self, blocks: int) -> Any:
        return new_layout(self.variant.layout, self.packed, blocks, self.variant.lanes)

    @classmethod
    def usual_size(cls, packed: Packed, settings: Settings) -> int:
        lanes = 1 if settings.order == RANDOM_ORDER else 32 if packed.dtype == np.int8 else 16
        return lanes * settings.threads

    @classmethod
    def batch_size(cls, packed: Packed, settings: Settings, sweeps: float) -> int:
        # Small models get many blocks a thread, so that setting up a batch stays a small share.
        groups = min(5e7 / max(sweeps, 1), 2e6) / _work(packed, GROUP)
        return GROUP * settings.threads * max(1, int(groups))

    @property
    def work_per_sweep(self) -> float:
        return _work(self.packed, self.count)

    def advance(self, betas: np.ndarray) -> int:
        return self._sweep(betas, self.settings.rule, self.settings.order)

    def descend(self) -> int:
        return self._sweep(np.array([np.inf]), DESCENT, IN_ORDER)

    def tracked(self, best: bool) -> np.ndarray:
        return (self.lanes.best_energies if best else self.lanes.energies).ravel()[: self.count]

    def restart_from_best(self) -> None:
        block, lane = divmod(int(self.tracked(best=False).argmin()), self.variant.lanes)
        targets = np.empty_like(self.layout.bits)
        targets[:] = self.layout.bits[block, :, lane, None]
        self._move_to(targets)

    def return_to_best(self) -> None:
        self._move_to(self.lanes.best_bits)

    def results(self, best: bool = False) -> tuple[np.ndarray, np.ndarray]:
        bits, graph = self.lanes.best_bits if best else self.layout.bits, self.packed.graph
        parts = self.on_threads("results", lambda share: graph.read_out(bits[share[0] : share[1]]))
        samples, energies = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        return samples[: self.count], energies[: self.count]

    def close(self) -> None:
        # A pool that outlived the call would not survive a fork.
        if self._pool is not None:
            self._pool.shutdown()

    def on_threads(self, name: str, run: Callable[[tuple[int, int]], Any], sweeps: int = 1) -> list[Any]:
        """Call ``run`` on ranges of blocks that together cover the batch."""
        if len(self._shares) == 1 or sweeps * self.work_per_sweep < WORTH_A_THREAD:
            return [run((0, self._shares[-1][1]))]
        if name not in self._compiled:
            self._compiled.add(name)
            run((0, 0))  # the clock discounts compilation on the calling thread only
        self._pool = self._pool or ThreadPoolExecutor(len(self._shares) - 1)
        others = [self._pool.submit(run, share) for share in self._shares[1:]]
        try:
            return [run(self._shares[0]), *(other.result() for other in others)]
        finally:
            wait(others)  # after Ctrl-C the lanes are read, and nothing may still be writing them

    def run_sweeps(self, share: tuple[int, int], betas: np.ndarray, done: int, rule: int, order: int) -> int:
        mode = Mode(self.variant.lanes, order | (TRACK if self.settings.track else 0))
        return run_sweeps(self.layout, self.lanes, share, betas, done, threshold_tables(rule), mode)

    def _sweep(self, betas: np.ndarray, rule: int, order: int) -> int:
        arguments = self.scaled(betas), self.sweeps, rule, order
        self.sweeps += len(betas)
        return sum(
            self.on_threads(f"sweep {order}", lambda share: self.run_sweeps(share, *arguments), len(betas))
        )

    def _move_to(self, targets: np.ndarray) -> None:
        mode = Mode(self.variant.lanes, TRACK)
        self.on_threads("move", lambda share: move_to(self.layout, self.lanes, share, targets, mode))
