"""What all GPU kernels share: how reads are packed into words, and how one flip is decided.

``bits[tile, variable, column]`` is a ``uint64`` that holds one variable in up to 32 reads. A word is
cut into slots as wide as the model's field type. Read ``r`` is bit ``r // slots`` of slot
``r % slots``, so masking one bit of every slot and multiplying by a coupling adds to as many fields
at once as there are slots.
"""

from typing import Any

import numpy as np
from numba import cuda
from numpy import float32, int64, uint32, uint64

from samplers.primitives.acceptance import threshold
from samplers.primitives.noise import GROUP
from samplers.support.compiler import Kernel, cached


def device(function: Kernel) -> Kernel:
    """Compile a function into the kernels that call it."""
    return cuda.jit(device=True, fastmath=True)(function)


def gpu_kernel(function: Kernel, **options: object) -> Kernel:
    """Compile a kernel on first use, and cache it on disk where a folder allows."""
    return cached(cuda.jit, function, **options)


_threshold = device(threshold)
# Just under 2**-32, so that the largest integer still rounds to less than one.
_TO_UNIFORM = float32(2.0**-32 * (1 - 2.0**-23))
# The constants of Steele, Lea and Flood's SplitMix64.
_GAMMA, _MIX_1, _MIX_2 = uint64(0x9E3779B97F4A7C15), uint64(0xBF58476D1CE4E5B9), uint64(0x94D049BB133111EB)


@device
def random_word(key: np.uint64, counter: np.uint64) -> Any:
    """Return the 64 random bits at position ``counter`` of the stream ``key``."""
    state = key + uint64(int64(counter)) * _GAMMA
    state = (state ^ (state >> uint64(30))) * _MIX_1
    state = (state ^ (state >> uint64(27))) * _MIX_2
    return state ^ (state >> uint64(31))


@device
def cost_limit(rule: int, noise: np.uint64, read: int, temperature: float) -> Any:
    """Return the highest cost that a read accepts, given its group's random word.

    ``a + b * read`` with random ``a`` and ``b`` is uniform, and independent between any two reads.
    A scrambling bijection keeps that, and breaks up the arithmetic progression.
    """
    value = uint32(uint32(noise) + uint32(noise >> uint64(32)) * uint32(read))
    value = uint32(uint32(value ^ (value >> uint32(16))) * uint32(0x7FEB352D))
    return temperature * float32(_threshold(rule, float32(value) * _TO_UNIFORM + _TO_UNIFORM))


@device
def bit_of(lane: int, slot_bits: int) -> Any:
    """Return where a word keeps its read number ``lane``."""
    slots = 64 // slot_bits
    return uint64(lane % slots * slot_bits + lane // slots)


@device
def note_improvements(energies: np.ndarray, first: int, lanes: int, slot_bits: int) -> Any:
    """Lower the best energies of one word's reads, and return the bits of those that improved.

    ``energies[0]`` are the current ones and ``energies[1]`` the best.
    """
    improved = uint64(0)
    for lane in range(lanes):
        # Other threads changed this by atomics, which a plain load might miss in its cache.
        energy = cuda.atomic.add(energies, (0, first + lane), 0)
        if energy < energies[1, first + lane]:
            energies[1, first + lane] = energy
            improved |= uint64(1) << bit_of(lane, slot_bits)
    return improved


@gpu_kernel
def write_states(
    bits: np.ndarray, given: np.ndarray, num_given: int, keys: np.ndarray, lanes: int, slot_bits: int
) -> None:
    """Fill ``bits`` with the given states, repeated up to read ``num_given``, and then at random."""
    index = cuda.grid(1)
    if index >= bits.size:
        return
    _, size, columns = bits.shape
    tile, variable, column = index // (size * columns), index // columns % size, index % columns
    first = (tile * columns + column) * lanes
    random, word = random_word(keys[first // GROUP], -1 - variable), uint64(0)
    for lane in range(lanes):
        read = first + lane
        bit = (random >> uint64(read % GROUP)) & uint64(1)
        if read < num_given:
            bit = uint64(given[read % len(given), variable])
        word |= bit << bit_of(lane, slot_bits)
    bits[tile, variable, column] = word


@gpu_kernel
def read_samples(bits: np.ndarray, lanes: int, slot_bits: int, clear: int, samples: np.ndarray) -> None:
    """Unpack ``bits`` into a row for each read, with ``clear`` for a bit that is not set."""
    index = cuda.grid(1)
    size, columns = bits.shape[1], bits.shape[2]
    word, variable = index // size, index % size
    if word * lanes < len(samples):
        packed = bits[word // columns, variable, word % columns]
        for lane in range(min(lanes, len(samples) - word * lanes)):
            samples[word * lanes + lane, variable] = (
                1 if (packed >> bit_of(lane, slot_bits)) & uint64(1) else clear
            )


@gpu_kernel
def sum_energies(
    bits: np.ndarray,
    lanes: int,
    slot_bits: int,
    clear: int,
    linear: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    couplings: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Evaluate the float64 model. ``sums[part, read]`` covers every ``len(sums)``-th row."""
    index = cuda.grid(1)
    if index >= sums.size:
        return
    part, read = index // sums.shape[1], index % sums.shape[1]
    tile, column = read // lanes // bits.shape[2], read // lanes % bits.shape[2]
    mask, total = uint64(1) << bit_of(read % lanes, slot_bits), 0.0
    for row in range(part, len(linear), len(sums)):
        field = linear[row]
        for entry in range(starts[row], starts[row + 1]):
            if neighbours[entry] > row:
                break
            field += couplings[entry] * (
                1.0 if bits[tile, uint32(neighbours[entry]), column] & mask else np.float64(clear)
            )
        total += field * (1.0 if bits[tile, row, column] & mask else np.float64(clear))
    sums[part, read] = total
