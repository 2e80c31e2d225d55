"""Hands out the bits of a QUBO, and spells bounded integers with them."""

import numpy as np

from penalties.modelling.polynomials import Polynomials, spans

MOST_BITS = 20_000_000
_EQUAL_STEPS = 8


class Bits:
    """Counts bits, and remembers what each run of them is for."""

    def __init__(self) -> None:
        self.size = 0
        self.runs: list[tuple[str, np.ndarray, np.ndarray]] = []

    def new(self, purpose: str, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Add ``counts[i]`` bits for each owner ``i``. Returns each bit's owner, place and index."""
        if self.size + counts.sum() > MOST_BITS:
            raise ValueError(
                f"{purpose} would take the model to {self.size + counts.sum():,.0f} bits; the limit is "
                f"{MOST_BITS:,}. Tighten the bounds, or use the binary encoding."
            )
        counts = counts.astype(np.int64)
        owner, place = np.repeat(np.arange(len(counts)), counts), spans(np.zeros_like(counts), counts)
        self.runs.append((purpose, owner, place))
        self.size += len(owner)
        return owner, place, np.arange(self.size - len(owner), self.size)

    def integers(self, purpose: str, highest: np.ndarray) -> Polynomials:
        """Spell numbers from 0 to ``highest`` in binary, the last bit cut so that none can exceed it."""
        owner, place, index = self.new(purpose, np.frexp(highest)[1])
        power = np.ldexp(1.0, place)
        return Polynomials.linear(
            np.zeros(len(highest)), owner, index, np.minimum(power, highest[owner] + 1 - power)
        )

    def in_steps(self, purpose: str, highest: np.ndarray) -> Polynomials:
        """Spell them with two bits for each small power of two, and the rest in equal steps.

        Most values then have many spellings, and a neighbour that is one flip away.
        """
        powers = np.ceil(np.log2((highest / _EQUAL_STEPS).clip(1)))
        largest = 2**powers
        owner, place, index = self.new(purpose, 2 * powers + np.ceil((highest - 2 * (largest - 1)) / largest))
        sizes = np.minimum(np.ldexp(1.0, (place // 2).clip(0, 60)), largest[owner])
        last = place == np.bincount(owner, minlength=len(highest))[owner] - 1
        sizes[last] -= (np.bincount(owner, sizes, len(highest)) - highest)[owner[last]]
        return Polynomials.linear(np.zeros(len(highest)), owner, index, sizes)

    def one_hot(self, purpose: str, highest: np.ndarray) -> tuple[Polynomials, Polynomials]:
        """Spell them with a bit for each value. Also returns the sums that must be one."""
        owner, place, index = self.new(purpose, highest + 1)
        zeros = np.zeros(len(highest))
        return Polynomials.linear(zeros, owner, index, place), Polynomials.linear(zeros, owner, index)

    def domain_wall(self, purpose: str, highest: np.ndarray) -> tuple[Polynomials, Polynomials]:
        """Spell them as a run of ones. Also returns the rises, which must not be positive."""
        owner, place, index = self.new(purpose, highest)
        later = index[place > 0]
        rises = Polynomials.variables(later) + Polynomials.variables(later - 1).scaled(-1)
        return Polynomials.linear(np.zeros(len(highest)), owner, index), rises
