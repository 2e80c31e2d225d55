"""A batch of reads on the GPU: its memory, the shape of its launches, and its results."""

import warnings
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from samplers.cpu.reads import Batch, Settings
from samplers.cpu.sweep import IN_ORDER
from samplers.cuda import DeviceError, dense, sparse, words
from samplers.cuda.colouring import colour_rows
from samplers.models.packing import Packed
from samplers.primitives.acceptance import DESCENT
from samplers.primitives.noise import GROUP
from samplers.support.clock import compiling

_BLOCK, _SMALL_BLOCK = sparse.MOST_THREADS, 256
# Variables of one colour that make a launch of their own, spread over the card, worth its cost.
_CLASS_WORTH_A_LAUNCH = 16 * _BLOCK
_loaded: set[object] = set()


class Card(NamedTuple):
    """What the launch shapes and batch sizes need to know of the GPU."""

    processors: int
    free_bytes: int


def card() -> Card:
    """Ask the GPU."""
    return Card(cuda.get_current_device().MULTIPROCESSOR_COUNT, cuda.current_context().get_memory_info().free)


def _launch(kernel: Any, grid: Any, block: Any, *arguments: object) -> None:
    signature = (kernel, *(getattr(argument, "dtype", None) for argument in arguments))
    # A launch returns at once, so the first one's time is the compiler's.
    with warnings.catch_warnings(), nullcontext() if signature in _loaded else compiling():
        warnings.filterwarnings("ignore", ".*Grid size")  # a small model needs few blocks
        kernel[grid, block](*arguments)
    _loaded.add(signature)


def _launch_flat(kernel: Any, threads: int, *arguments: object) -> None:
    if threads:
        _launch(kernel, -(-threads // _SMALL_BLOCK), min(threads, _SMALL_BLOCK), *arguments)


def _is_dense(packed: Packed) -> bool:
    return packed.denser_than(0.2)


def _bytes_per_read(packed: Packed) -> int:
    """Bound a read's memory: three sets of bits, its given state, its sample, its fields if dense."""
    return packed.graph.size * (5 + 8 * _is_dense(packed)) + 64


def _room(packed: Packed) -> int:
    """Return how many reads fit into the card's free memory beside the model."""
    model = 8 * packed.graph.size**2 * _is_dense(packed) + 40 * (
        len(packed.whole_couplings) + packed.graph.size
    )
    return int(0.8 * card().free_bytes - model) // _bytes_per_read(packed) // GROUP * GROUP


class CudaBatch(Batch):
    """A batch on the GPU. How the work is spread over threads never changes the samples."""

    def __init__(self, packed: Packed, settings: Settings, given: np.ndarray, keys: np.ndarray) -> None:
        super().__init__(packed, settings, given, keys)
        if settings.order != IN_ORDER:
            raise ValueError("randomize_order and parallel='all_flips' need device='cpu'.")
        self._dense = _is_dense(packed)
        self._model = self._lay_out_dense() if self._dense else self._lay_out_sparse()
        tiles, columns = self._grid[0], 1 if self._dense else self._block[0]
        reads = tiles * columns * self._lanes
        shape = (tiles, self.size, columns)
        self._bits = cuda.device_array(shape, np.uint64)
        self._targets = cuda.device_array(shape, np.uint64)
        self._best_bits = cuda.device_array(shape if self.keep_best else (1, self.size + 1, 1), np.uint64)
        self._energies = cuda.to_device(np.repeat([[0], [np.iinfo(np.int64).max]], reads, axis=1))
        # For each word: the mask of its reads that are not padding, scratch, and its flips so far.
        tallies = np.zeros((3, tiles * columns), np.uint64)
        tallies[0] = (np.arange(reads) < self.count).reshape(-1, self._lanes) @ self._lane_bits
        self._tallies, self._taken = cuda.to_device(tallies), 0
        self._keys = cuda.to_device(np.resize(keys[::GROUP], -(-reads // GROUP)))
        self._write(self._bits, np.zeros((1, self.size), np.int8), reads)
        self._write(self._targets, given, len(given))
        self._move_to(self._targets)

    @property
    def _lane_bits(self) -> np.ndarray:
        plane, slot = np.divmod(np.arange(self._lanes, dtype=np.uint64), 64 // self._slot_bits)
        return np.uint64(1) << (slot * self._slot_bits + plane)

    def _lay_out_dense(self) -> list[object]:
        self._lanes, self._slot_bits = dense.LANES, dense.SLOT_BITS
        self._grid, self._block = (-(-self.count // dense.LANES), 1), (dense.STRETCH, dense.LANES)
        self._period = 1
        wide = self.packed.dtype == np.float64
        self._kernel = lambda rule: dense.dense_kernel(rule, wide)
        matrix = self.packed.dense_rows(np.int64 if wide else np.int32)
        fields = np.zeros((self._grid[0] * dense.LANES, matrix.shape[1]), matrix.dtype)
        return [cuda.to_device(array) for array in (matrix, self.packed.whole_linear, fields)]

    def _lay_out_sparse(self) -> list[object]:
        packed, processors = self.packed, card().processors
        self._slot_bits = 8 * packed.dtype.itemsize
        couplings = packed.whole_couplings.astype(np.int16 if self._slot_bits == 8 else np.int64)
        classes, *rows = colour_rows(packed.graph.starts, packed.graph.neighbours, couplings)
        largest = max(1, int(np.diff(classes).max()))
        # Full words make the least work; small ones more threads, where the card would stand idle.
        full = min(32, 512 // self._slot_bits)
        self._lanes = full if self.count // full * largest >= processors * _BLOCK // 2 else 8
        self._kernel = lambda rule: sparse.sparse_kernel(rule, self._slot_bits, self._lanes)
        count = -(-self.count // self._lanes)
        # Reads lie across a warp as far as that leaves a block for every processor, and no farther
        # than leaves room in the block for a colour's variables.
        columns = max(1, min(32, -(-count // processors), _BLOCK // largest))
        self._block = columns, min(largest, _BLOCK // columns)
        tiles = -(-count // columns)
        spread = tiles < processors and self.size >= _CLASS_WORTH_A_LAUNCH * (len(classes) - 1)
        self._grid = tiles, min(-(-largest // self._block[1]), 4 * processors // tiles) if spread else 1
        self._period = len(classes) - 1 + sparse.TRACKING_PHASES * self.settings.track
        return [cuda.to_device(array) for array in (classes, *rows, packed.whole_linear)]

    @classmethod
    def usual_size(cls, packed: Packed, settings: Settings) -> int:
        return min(8 * card().processors, cls.batch_size(packed, settings, 1))

    @classmethod
    def batch_size(cls, packed: Packed, settings: Settings, sweeps: float) -> int:
        room = _room(packed)
        if room < GROUP:
            raise DeviceError(
                f"The GPU's {card().free_bytes / 1e9:.1f} GB of free memory are too little for this "
                "model. Use device='cpu'."
            )
        # One sweep is the shortest launch, and has to stay well within a time limit's tolerance.
        brief = int(2e9 / (packed.graph.size + len(packed.whole_couplings) / 16 + 1))
        return min(room, max(1, brief // GROUP) * GROUP, 2**20)

    @property
    def work_per_sweep(self) -> float:
        latency = 200 * self.size if self._dense else 2000 * self._period
        return latency + self.count * (self.size + len(self.packed.whole_couplings) / 16) / 200

    def advance(self, betas: np.ndarray) -> int:
        return self._sweep(betas, self.settings.rule)

    def descend(self) -> int:
        return self._sweep(np.array([np.inf]), DESCENT)

    def tracked(self, best: bool) -> np.ndarray:
        return self._energies.copy_to_host()[int(best), : self.count]

    def restart_from_best(self) -> None:
        word, lane = divmod(int(self.tracked(best=False).argmin()), self._lanes)
        tile, column = divmod(word, self._bits.shape[2])
        state = self._bits[tile].copy_to_host()[None, :, column] & self._lane_bits[lane] != 0
        self._write(self._targets, state.astype(np.int8), self.count)
        self._move_to(self._targets)

    def return_to_best(self) -> None:
        self._move_to(self._best_bits)

    def results(self, best: bool = False) -> tuple[np.ndarray, np.ndarray]:
        graph = self.packed.graph
        source = self._best_bits if best else self._bits, self._lanes, self._slot_bits, -int(graph.spin)
        samples = cuda.device_array((self.count, self.size), np.int8)
        _launch_flat(words.read_samples, -(-self.count // self._lanes) * self.size, *source, samples)
        sums = cuda.device_array((max(1, min(self.size // 16, 2**17 // self.count)), self.count), np.float64)
        _launch_flat(words.sum_energies, sums.size, *source, *map(cuda.to_device, graph.arrays), sums)
        return samples.copy_to_host(), sums.copy_to_host().sum(axis=0) + graph.offset

    def close(self) -> None:
        del self._model, self._kernel, self._bits, self._targets, self._best_bits

    def _write(self, bits: np.ndarray, given: np.ndarray, num_given: int) -> None:
        rows = cuda.to_device(given if len(given) else np.zeros((1, self.size), np.int8))
        _launch_flat(
            words.write_states, bits.size, bits, rows, num_given, self._keys, self._lanes, self._slot_bits
        )

    def _move_to(self, targets: Any) -> None:
        self._run(np.ones(1, np.float32), self.settings.rule, targets, forced=True)

    def _sweep(self, betas: np.ndarray, rule: int) -> int:
        # Below 2**-8, a whole-numbered cost is accepted as it would be at zero temperature.
        temperatures = 1 / np.clip(self.scaled(betas), 1e-30, 2.0**8)
        taken = self._run(temperatures.astype(np.float32), rule, self._targets, forced=False)
        self.sweeps += len(betas)
        return taken

    def _run(self, temperatures: np.ndarray, rule: int, targets: Any, forced: bool) -> int:
        state = self._bits, targets, self._best_bits, self._energies, self._tallies, self._keys
        shared = *self._model, *state, cuda.to_device(temperatures), self.sweeps
        phases = len(temperatures) * self._period
        at_once = phases if self._grid[1] == 1 else 1
        for first in range(0, phases, at_once):
            _launch(
                self._kernel(rule),
                self._grid,
                self._block,
                *shared,
                first,
                first + at_once,
                forced,
                self.settings.track,
            )
        before, self._taken = self._taken, int(self._tallies.copy_to_host()[2].sum())
        return self._taken - before
