"""Random acceptance thresholds for up to 64 reads at once, without a logarithm per read.

A table holds evenly spaced quantiles. Each step draws three random places in it, and read ``r`` of
a group of 64 takes the least of the three entries that lie ``r`` further on.

* Every read sees independent thresholds from step to step, so each is a proper Markov chain.
* The least of three draws exceeds ``t`` with the cube of one draw's probability. The table is
  built for that, and resolves probabilities down to 1e-12 while it still fits the L1 cache.
* The entries follow the powers of a primitive root. Any two reads' quantiles then lie on a lattice
  that covers the unit square evenly. Tables of sixteen roots take turns, which evens out what is
  left: two reads' decisions correlate by under 0.01 at worst, and by nothing on average.
* What a read draws depends on its group's key, its place in the group and the step alone. Neither
  the lane count nor the number of threads can change it.
"""

import functools

import numpy as np
from numba.extending import overload

from samplers.primitives.acceptance import threshold
from samplers.primitives.vectors import (
    Register,
    convert,
    fill,
    fold_product,
    load,
    maximum,
    minimum,
    multiply_high,
    reinterpret,
    to_mask,
)
from samplers.support.compiler import INLINE, inline, kernel

GROUP = 64
PRIME = 8191
PERIOD = PRIME + 1
# The primitive roots whose lattices have the least discrepancy at their worst lag from 1 to 63.
ROOTS = (307, 6905, 1120, 1949, 4172, 4873, 1932, 589, 3738, 1381, 306, 6151, 4112, 66, 746, 1121)
# Thresholds stay below 32, so an int16 has ten bits left for their fraction.
ONE = 1024

# The constants of Wang Yi's wyrand generator.
_STRIDE = np.uint64(0xA0761D6478BD642F)
_SALT = np.uint64(0xE7037ED1A0B428DB)
_LARGEST_FIXED_POINT_TEMPERATURE = 127.0


@functools.cache
def threshold_tables(rule: int) -> np.ndarray:
    """Tabulate one acceptance rule, a row for each root. Rows repeat their start, so none wraps."""
    quantiles = ((np.arange(PERIOD) + 0.5) / PERIOD).tolist()
    exact = ONE * np.array([threshold(rule, quantile**3) for quantile in quantiles])
    # Rounding must keep the sign, which decides the moves of zero cost.
    rounded = np.where(exact < 0, np.minimum(exact.round(), -1), exact.round()).astype(np.int16)
    powers, step = np.ones((len(ROOTS), 1), np.int64), np.array(ROOTS)[:, None]
    while powers.shape[1] < PRIME:
        powers, step = np.hstack([powers, powers * step % PRIME]), step * step % PRIME
    powers[:, -2:] = 0, PRIME  # the two quantiles that no power reaches
    # Every lattice has the same gap around its origin, so each is moved to a place of its own.
    powers = (powers + (PERIOD * (np.arange(len(ROOTS))[:, None] + 0.5) / len(ROOTS)).astype(int)) % PERIOD
    return np.ascontiguousarray(rounded[np.hstack([powers, powers[:, :GROUP]])])


@inline
def table_start(tables: np.ndarray, key: np.uint64, counter: int) -> int:
    """Locate the table whose turn it is. A turn is long enough to repay loading it into the cache."""
    return (np.int64(key >> np.uint64(32)) + (counter >> 15)) % len(ROOTS) * tables.shape[1]


@inline
def random_bits(key: np.uint64, counter: Register) -> Register:
    """Return the 64 random bits at position ``counter`` of the stream ``key``."""
    state = np.uint64(key) + np.uint64(counter) * _STRIDE
    return fold_product(state, state ^ _SALT)


@kernel
def _stream(key: np.uint64, first: int, count: int) -> np.ndarray:
    values = np.empty(count, np.uint64)
    for at in range(count):
        values[at] = random_bits(key, first + at)
    return values


def read_keys(seed: int, first: int, count: int) -> np.ndarray:
    """Spawn a stream's key for each of these reads."""
    return _stream(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0], first, count)


@inline
def random_below(bits: Register, limit: int) -> Register:
    """Return an integer below ``limit``, which is at most ``2**31``."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inline
def _place(bits: Register, third: int) -> Register:
    return np.int64((bits >> np.uint64(16 * third)) % np.uint64(PERIOD))


@inline
def draw_thresholds(tables: np.ndarray, start: int, bits: Register, width: Register) -> Register:
    """Return one threshold a lane, in units of ``temperature / ONE``.

    ``start`` is `table_start` plus lane 0's place in its group.
    """
    first = load(tables, start + _place(bits, 0), width)
    second = load(tables, start + _place(bits, 1), width)
    third = load(tables, start + _place(bits, 2), width)
    return minimum(minimum(first, second), third)


@inline
def prepare_heat(betas: Register) -> Register:
    """Put the lanes' temperatures in the forms that `cost_limits` needs.

    For int8 costs the temperature, times ``2**32 / ONE``, is split into a 15-bit mantissa and a
    power of two. Two high multiplications then scale a threshold, with one rounding.
    """
    temperature = fill(1, betas) / betas
    # Beyond these ends a whole-numbered cost is accepted as it would be at zero or infinity.
    temperature = minimum(maximum(temperature, fill(2.0**-8, betas)), fill(1e30, betas))
    ceiling = fill(_LARGEST_FIXED_POINT_TEMPERATURE, betas)
    fits = to_mask(ceiling < temperature) == 0
    scaled = minimum(temperature, ceiling) * fill(2.0**8, betas)
    raw = reinterpret(scaled, np.int32)
    power = reinterpret(raw & fill(0x7F800000, raw), np.float32)
    mantissa = scaled / power * fill(2.0**14, betas)
    return temperature * fill(1 / ONE, betas), fits, convert(mantissa, np.int16), convert(power, np.int16)


def cost_limits(thresholds: Register, heat: Register, costs: Register) -> Register:
    """Return the highest cost that each lane accepts, in a type that suits the array ``costs``."""
    raise NotImplementedError


def _narrow_limits(thresholds: Register, heat: Register, costs: Register) -> Register:
    temperature, fits, mantissa, power = heat
    if fits:
        whole = multiply_high(multiply_high(thresholds, mantissa), power)
        return convert(minimum(maximum(whole, fill(-128, whole)), fill(127, whole)), np.int8)
    limits = convert(thresholds, np.float32) * temperature
    limits = minimum(maximum(limits, fill(-128, limits)), fill(127, limits))
    # Conversion cuts towards zero, which is rounding down once the value is positive.
    whole = convert(limits + fill(128, limits), np.int16)
    return convert(whole - fill(128, whole), np.int8)


def _wide_limits(thresholds: Register, heat: Register, costs: Register) -> Register:
    return convert(thresholds, np.float32) * heat[0]


@overload(cost_limits, jit_options=INLINE, strict=False)
def _choose_limits(thresholds: Register, heat: Register, costs: Register) -> Register:
    return _narrow_limits if costs.dtype.bitwidth == 8 else _wide_limits
