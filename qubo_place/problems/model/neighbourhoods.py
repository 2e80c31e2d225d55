"""Parts of a solution to solve again exactly: a large neighbourhood search with HiGHS."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from penalties.presolve.relaxation import Relaxation
from samplers.constrained.program import Program

KINDS = ("cheap", "released", "nearby", "crossed")
# A kind's size grows when HiGHS finishes a part without a gain, and shrinks when it does not finish.
_FIRST_SIZE, _GROW, _SHRINK, _SIZE_LIMITS = 0.15, 1.35, 0.7, (0.002, 1.0)
_MEMORY = 0.7


class Neighbourhoods:
    def __init__(self, program: Program, relaxation: Relaxation | None) -> None:
        self.program, self.relaxation = program, relaxation
        self.sizes = dict.fromkeys(KINDS, _FIRST_SIZE)
        #: Each kind gets work in proportion to 1 and its recent gains.
        self.gains, self.spent = dict.fromkeys(KINDS, 0.0), dict.fromkeys(KINDS, 0.0)
        row, first, second, _ = program.products
        places = (
            np.concatenate([program.entry_rows, row, row]),
            np.concatenate([program.matrix.indices, first, second]),
        )
        self.pattern = sparse.csr_array((np.ones(len(places[0])), places), program.matrix.shape)
        self.pattern.data[:] = 1

    def learn(self, kind: str, finished: bool, gained: bool, work: float) -> None:
        self.gains[kind] = _MEMORY * self.gains[kind] + gained
        self.spent[kind] += work / (1 + self.gains[kind])
        if not gained:
            self.sizes[kind] = float(
                np.clip(self.sizes[kind] * (_GROW if finished else _SHRINK), *_SIZE_LIMITS)
            )

    def choose(
        self, x: np.ndarray, parents: Sequence[np.ndarray], slack: float, rng: np.random.Generator
    ) -> tuple[str, np.ndarray]:
        """Return a kind, and the variables that it frees. ``x`` costs ``slack`` above the relaxation."""
        kind = min(KINDS, key=self.spent.__getitem__)
        self.spent[kind] += 0.1  # so that threads take different kinds
        return kind, self._free(kind, x, [x, *parents], slack, rng)

    def _free(
        self,
        kind: str,
        x: np.ndarray,
        solutions: Sequence[np.ndarray],
        slack: float,
        rng: np.random.Generator,
    ) -> np.ndarray:
        program, size = self.program, self.sizes[kind]
        if size == 1:
            return np.ones(program.size, bool)
        costs, hopeless = rng.random(program.size), np.zeros(program.size, bool)
        if self.relaxation is not None:
            reduced = self.relaxation.reduced_costs
            agreed = x == np.where(reduced > 0, program.low, program.high)
            hopeless = agreed & (np.abs(reduced) > slack)
            costs = (
                agreed
                * (np.abs(reduced) + 1e-3 * np.abs(reduced).mean() + 1e-300)
                * rng.lognormal(0, 0.5, program.size)
                + 1e-12 * costs
            )
        if kind == "cheap":
            free = _least(costs, size)
        elif kind == "crossed":
            others = [solutions[at] for at in rng.integers(0, len(solutions), 1 + int(20 * size))]
            differ = (np.array(others) != x).any(axis=0) & (rng.random(program.size) < size / _FIRST_SIZE)
            free = differ | _least(costs, size / 3)
        elif kind == "nearby":
            free = _least(-self._diffused(rng), size)
        else:
            # The set variables of some rows are released, and clear ones may take their place.
            is_set, order = x != np.clip(0, program.low, program.high), rng.random(len(program.soft))
            firsts = np.ones(program.size)
            lengths = np.diff(self.pattern.indptr)
            np.minimum.at(firsts, self.pattern.indices, np.repeat(order / lengths.clip(1), lengths))
            free = ~is_set & _least(costs, min(1, 0.15 + 2 * size))
            free[is_set] = _least(firsts[is_set], size)
        # Numbers mostly follow from the bits, as flows do from the open arcs.
        follow = ~program.binary if kind != "nearby" and program.binary.any() else ~program.integral
        return (free & ~hopeless) | follow

    def _diffused(self, rng: np.random.Generator) -> np.ndarray:
        """Return how much of a random walk along the rows, from one variable, reaches each."""
        reach, lengths = np.zeros(self.program.size), np.diff(self.pattern.indptr).clip(1)
        reach[rng.integers(len(reach))] = 1
        for _ in range(4):
            reach += (
                (self.pattern @ reach / lengths**2 * rng.lognormal(0, 1, len(lengths))) @ self.pattern / 2
            )
        return reach * rng.lognormal(0, 0.3, len(reach)) + 1e-30 * rng.random(len(reach))


def _least(values: np.ndarray, share: float) -> np.ndarray:
    return values <= np.quantile(values, share) if len(values) else np.zeros(0, bool)
