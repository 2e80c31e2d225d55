"""The GPU sweep for sparse models: a thread sums one word's fields from its neighbours' words."""

import functools

import numpy as np
from numba import cuda
from numpy import float32, int32, int64, uint32, uint64

from samplers.cuda.words import cost_limit, gpu_kernel, note_improvements, random_word
from samplers.primitives.noise import GROUP
from samplers.support.compiler import Kernel

# After its colours, a tracked sweep finds the reads that improved, and then stores their states.
TRACKING_PHASES = 2
MOST_THREADS = 512


@functools.cache
def sparse_kernel(rule: int, slot_bits: int, lanes: int) -> Kernel:
    """Build the kernel for one acceptance rule, field width and number of reads in a word."""
    slots = 64 // slot_bits
    planes = lanes // slots
    ones = uint64(sum(1 << (slot * slot_bits) for slot in range(slots)))
    slot_mask = uint64(2**slot_bits - 1)
    # With this added, no field is negative, so none borrows from the next slot.
    lift = 2 ** min(slot_bits - 1, 62)
    negation = uint64((2 * lift + 1) % 2**slot_bits)
    signed = int64 if slot_bits == 64 else int32

    def sweep(
        classes: np.ndarray,
        rows: np.ndarray,
        neighbours: np.ndarray,
        couplings: np.ndarray,
        linear: np.ndarray,
        bits: np.ndarray,
        targets: np.ndarray,
        best_bits: np.ndarray,
        energies: np.ndarray,
        tallies: np.ndarray,
        keys: np.ndarray,
        temperatures: np.ndarray,
        done: int,
        first_phase: int,
        end_phase: int,
        forced: bool,
        track: bool,
    ) -> None:
        """Run phases of sweeps, a colour at a time. If ``forced``, flip to ``targets`` instead.

        A block's columns are words and its rows variables. Blocks that share a tile cannot wait for
        each other, so a launch with more than one for a tile must run a single phase.
        """
        tile, column, size = cuda.blockIdx.x, cuda.threadIdx.x, bits.shape[1]
        member = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
        members = cuda.gridDim.y * cuda.blockDim.y
        word = tile * bits.shape[2] + column
        first, state = word * lanes, bits[tile]
        key, live, first_in_group = keys[first // GROUP], tallies[0, word], uint32(first % GROUP)
        colours = len(classes) - 1
        period = colours + TRACKING_PHASES * track
        fields = cuda.local.array(planes, uint64)
        step, colour, taken = first_phase // period, first_phase % period, 0
        for _ in range(first_phase, end_phase):
            if colour < colours:
                temperature = temperatures[step]
                for place in range(classes[colour] + member, classes[colour + 1], members):
                    at = uint32(place)
                    variable, entry, stride = uint32(rows[0, at]), uint32(rows[1, at]), uint32(rows[2, at])
                    for plane in range(planes):
                        fields[plane] = uint64(int64(linear[variable]) + lift) * ones
                    for _ in range(rows[3, at]):
                        other, coupling = (
                            state[uint32(neighbours[entry]), column],
                            uint64(int64(couplings[entry])),
                        )
                        for plane in range(planes):
                            fields[plane] += ((other >> uint64(plane)) & ones) * coupling
                        entry = uint32(entry + stride)
                    own, flips = state[variable, column], uint64(0)
                    noise = random_word(key, (done + step) * size + int64(variable))
                    for plane in range(planes):
                        # In the slots whose bit is set, this turns lift + field into lift - field.
                        set_bits = (own >> uint64(plane)) & ones
                        fields[plane] = (fields[plane] ^ (set_bits * slot_mask)) + set_bits * negation
                        for slot in range(slots):
                            cost = signed(
                                int64((fields[plane] >> uint64(slot * slot_bits)) & slot_mask) - lift
                            )
                            if float32(cost) <= cost_limit(
                                rule, noise, first_in_group + uint32(plane * slots + slot), temperature
                            ):
                                flips |= uint64(1) << uint64(slot * slot_bits + plane)
                    flips = live & (own ^ targets[tile, variable, column] if forced else flips)
                    state[variable, column] = own ^ flips
                    taken += cuda.popc(flips)
                    if track:
                        for plane in range(planes):
                            for slot in range(slots):
                                change = int64((fields[plane] >> uint64(slot * slot_bits)) & slot_mask) - lift
                                if change and (flips >> uint64(slot * slot_bits + plane)) & uint64(1):
                                    cuda.atomic.add(energies, (0, first + plane * slots + slot), change)
            elif colour == colours:
                if member == 0:
                    tallies[1, word] = note_improvements(energies, first, lanes, slot_bits)
            elif best_bits.shape[1] == size and tallies[1, word]:
                improved = tallies[1, word]
                for row in range(member, size, members):
                    kept = best_bits[tile, row, column]
                    best_bits[tile, row, column] = kept ^ ((kept ^ state[row, column]) & improved)
            cuda.syncthreads()
            colour += 1
            if colour == period:
                step, colour = step + 1, 0
        cuda.atomic.add(tallies, (2, word), uint64(taken))

    return gpu_kernel(sweep, fastmath=True, max_registers=65536 // MOST_THREADS)
