"""What a batch of reads offers, whichever device holds it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from samplers.cpu.sweep import IN_ORDER
from samplers.models.packing import RESIDUE, Packed
from samplers.primitives.acceptance import METROPOLIS


@dataclass(frozen=True)
class Settings:
    """How reads are swept. ``track`` follows their energies; ``keep_best`` stores best states too."""

    rule: int = METROPOLIS
    order: int = IN_ORDER
    track: bool = False
    keep_best: bool = False
    threads: int = 1


class Batch(ABC):
    """Reads of one packed model that advance together. Use it as a context manager.

    Parameters
    ----------
    given
        Initial bits of the first reads, shape ``(reads, variables)``. The others start at random.
    keys
        One ``uint64`` a read, from which all of its randomness follows.
    """

    def __init__(self, packed: Packed, settings: Settings, given: np.ndarray, keys: np.ndarray) -> None:
        self.packed, self.settings, self.keep_best = packed, settings, settings.keep_best
        self.count, self.size = len(keys), packed.graph.size
        self.sweeps, self._recounted_at = 0, np.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    @abstractmethod
    def usual_size(cls, packed: Packed, settings: Settings) -> int:
        """Return how many reads cost hardly more than one."""

    @classmethod
    @abstractmethod
    def batch_size(cls, packed: Packed, settings: Settings, sweeps: float) -> int:
        """Return how many independent reads to run at once, a multiple of 64."""

    @property
    @abstractmethod
    def work_per_sweep(self) -> float:
        """A rough upper bound on a sweep's nanoseconds, whatever the number of threads."""

    @abstractmethod
    def advance(self, betas: np.ndarray) -> int:
        """Sweep once at each inverse temperature and return the number of flips."""

    @abstractmethod
    def descend(self) -> int:
        """Take every flip of one sweep that lowers the energy, and return their number."""

    @abstractmethod
    def tracked(self, best: bool) -> np.ndarray:
        """Return each read's energy in the packed model's units, now or at its best."""

    @abstractmethod
    def restart_from_best(self) -> None:
        """Put every read in the current state of the lowest one."""

    @abstractmethod
    def return_to_best(self) -> None:
        """Put each read back in the best state that it has had after a sweep."""

    @abstractmethod
    def results(self, best: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return samples in the model's vartype, and their energies recomputed in float64."""

    @abstractmethod
    def close(self) -> None:
        """Give back threads or device memory."""

    def energies(self, best: bool = False) -> np.ndarray:
        """Return each read's energy in the packed model, now or at its best."""
        return self.tracked(best) * self.packed.unit + self.packed.offset

    def reached(self, target: float) -> bool:
        """Say whether some read has had the target energy, in the model as the user gave it."""
        packed = self.packed
        best = float(self.energies(best=True).min())
        residue = 16 * RESIDUE * (abs(target) + abs(packed.offset))
        if packed.exact:
            return best <= target + residue
        if best > target + packed.unit * (self.size + len(packed.couplings)):
            return False
        if not self.keep_best:
            return bool(self.results()[1].min() <= target + residue)
        # Rounding leaves it open. Recount, but only once for each new best.
        fresh, self._recounted_at = best < self._recounted_at, best
        return fresh and bool(self.results(best=True)[1].min() <= target + residue)

    def scaled(self, betas: np.ndarray) -> np.ndarray:
        """Express inverse temperatures in the packed model's unit, within float32's range."""
        return np.minimum(betas * self.packed.unit, 1e30)
