"""The GPU sweep for dense models: a block settles a stretch of variables, then updates all fields.

Putting the updates off lets each row of couplings be read once for all eight reads of a word, and
each field be written once for a whole stretch. The samples are those of a plain sweep in order.
"""

import functools

import numpy as np
from numba import cuda
from numpy import float32, int8, int32, int64, uint64

from samplers.cuda.words import cost_limit, gpu_kernel, note_improvements, random_word
from samplers.primitives.noise import GROUP
from samplers.support.compiler import Kernel

LANES, SLOT_BITS = 8, 8
STRETCH = 64
# A thread updates this many fields of each read together. Rows are padded to a multiple of it.
FIELDS_AT_ONCE = 4


@functools.cache
def dense_kernel(rule: int, wide: bool) -> Kernel:
    """Build the kernel for one acceptance rule, with int64 fields if ``wide`` and else int32."""
    whole = int64 if wide else int32

    def sweep(
        matrix: np.ndarray,
        linear: np.ndarray,
        fields: np.ndarray,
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
        """Run sweeps, or flip to ``targets`` if ``forced``. ``fields`` leave the linear bias out.

        A block holds one word. Its columns are the variables of a stretch and its rows the reads.
        """
        word, column, lane = cuda.blockIdx.x, cuda.threadIdx.x, cuda.threadIdx.y
        size, stretch = len(linear), cuda.blockDim.x
        thread, threads = lane * stretch + column, LANES * stretch
        read, own_bit = word * LANES + lane, uint64(1) << uint64(lane * SLOT_BITS)
        key, live = keys[read // GROUP], tallies[0, word] & own_bit != 0
        steps = cuda.shared.array((STRETCH, LANES), int8)
        flipped = cuda.shared.array(STRETCH, int32)
        earliest = cuda.shared.array((2, LANES), int32)
        sums = cuda.local.array((LANES, FIELDS_AT_ONCE), whole)
        couplings = cuda.local.array(FIELDS_AT_ONCE, whole)
        taken = 0
        for number in range(first_phase, end_phase):
            change = 0
            for origin in range(0, size, stretch):
                variable = min(origin + column, size - 1)
                undecided = live and origin + column < size
                own = bits[word, variable, 0]
                sign = -1 if own & own_bit else 1
                cost = whole(sign * (linear[variable] + fields[read, variable]))
                noise = random_word(key, (done + number) * size + variable)
                limit = cost_limit(rule, noise, read % GROUP, temperatures[number])
                differs = forced and (own ^ targets[word, variable, 0]) & own_bit != 0
                steps[column, lane] = 0
                flipped[column] = 0
                if column == 0:
                    earliest[0, lane] = STRETCH
                cuda.syncthreads()

                # Each turn takes every read's earliest willing flip, and corrects the later costs.
                turn = 0
                while True:
                    willing = undecided and (differs if forced else float32(cost) <= limit)
                    if willing:
                        cuda.atomic.min(earliest, (turn, lane), int32(column))
                        steps[column, lane] = sign
                    if column == 0:
                        earliest[1 - turn, lane] = STRETCH
                    if not cuda.syncthreads_or(int32(willing)):
                        break
                    chosen = earliest[turn, lane]
                    if column == chosen:
                        flipped[column] = 1
                        change, taken = change + int(cost), taken + 1
                    elif undecided and column > chosen:
                        steps[column, lane] = 0
                        cost = whole(
                            cost + sign * steps[chosen, lane] * int64(matrix[origin + chosen, variable])
                        )
                    undecided, turn = undecided and column > chosen, 1 - turn
                    cuda.syncthreads()

                if lane == 0 and flipped[column]:
                    for other in range(LANES):
                        own ^= uint64(steps[column, other] != 0) << uint64(other * SLOT_BITS)
                    bits[word, variable, 0] = own
                span = matrix.shape[1] // FIELDS_AT_ONCE
                for target in range(thread, span, threads):
                    for other in range(LANES):
                        for part in range(FIELDS_AT_ONCE):
                            sums[other, part] = fields[word * LANES + other, uint64(target + part * span)]
                    for source in range(stretch):
                        if flipped[source]:
                            for part in range(FIELDS_AT_ONCE):
                                couplings[part] = matrix[
                                    uint64(origin + source), uint64(target + part * span)
                                ]
                            for other in range(LANES):
                                for part in range(FIELDS_AT_ONCE):
                                    sums[other, part] += whole(steps[source, other]) * couplings[part]
                    for other in range(LANES):
                        for part in range(FIELDS_AT_ONCE):
                            fields[word * LANES + other, uint64(target + part * span)] = sums[other, part]
                cuda.syncthreads()

            if track:
                cuda.atomic.add(energies, (0, read), change)
                cuda.syncthreads()
                if thread == 0:
                    tallies[1, word] = note_improvements(energies, word * LANES, LANES, SLOT_BITS)
                cuda.syncthreads()
                for row in range(thread, size if best_bits.shape[1] == size else 0, threads):
                    kept = best_bits[word, row, 0]
                    best_bits[word, row, 0] = kept ^ ((kept ^ bits[word, row, 0]) & tallies[1, word])
        cuda.atomic.add(tallies, (2, word), uint64(taken))

    return gpu_kernel(sweep, fastmath=True, max_registers=64)
