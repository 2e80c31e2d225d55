"""A program without products or soft rows, over more variables, as HiGHS takes it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from samplers.constrained.program import Products, Program


def _products(program: Program) -> Products:
    """Return all products, with a bit as the first factor where there is one. The objective's row is -1."""
    pairs = program.quadratic.tocoo()
    own = np.full(pairs.nnz, -1), pairs.row, pairs.col, pairs.data
    row, first, second, coefficient = map(np.append, own, program.products)
    turned = ~program.binary[first]
    return Products(row, np.where(turned, second, first), np.where(turned, first, second), coefficient)


def has_linear_form(program: Program) -> bool:
    """Each product must be of a bit and a bounded variable, and no soft row squared."""
    _, bits, others, _ = _products(program)
    bounded = np.isfinite(program.high - program.low)
    return bool(program.binary[bits].all() and bounded[others].all() and not program.squared.any())


class LinearForm:
    """After the given variables come one for each product, and two for each soft row's violation."""

    def __init__(self, given: Program) -> None:
        row, bits, others, coefficient = _products(given)
        keys, place = np.unique(bits.astype(np.int64) * given.size + others, return_inverse=True)
        self.given, (self.bits, self.others) = given, np.divmod(keys, max(given.size, 1))
        count, rows, soft = len(keys), len(given.soft), np.flatnonzero(given.soft)
        terms = sparse.csr_array((coefficient, (row + 1, place)), (rows + 1, count))
        slacks = sparse.eye_array(rows, format="csr")[:, soft]
        low, high = given.low[self.others], given.high[self.others]
        # z = bit * y lies between low * bit and high * bit, and y - z between low and high times 1 - bit.
        variables, z = sparse.eye_array(given.size, format="csr"), sparse.eye_array(count)
        y, lows, highs = (
            variables[self.others],
            *(sparse.diags_array(side) @ variables[self.bits] for side in (low, high)),
        )
        ties = [[lows, -z], [-highs, z], [-y - lows, z], [y + highs, -z]]
        blocks = [[given.matrix, terms[1:], slacks, -slacks], *([*tie, None, None] for tie in ties)]
        self.program = (
            given
            if not count and not len(soft)
            else replace(
                given,
                low=np.concatenate([given.low, low.clip(None, 0), np.zeros(2 * len(soft))]),
                high=np.concatenate([given.high, high.clip(0), np.full(2 * len(soft), np.inf)]),
                integral=np.concatenate(
                    [given.integral, given.integral[self.others], np.zeros(2 * len(soft), bool)]
                ),
                linear=np.concatenate([given.linear, terms[:1].toarray()[0], np.tile(given.soft[soft], 2)]),
                quadratic=sparse.csr_array((given.size + count + 2 * len(soft),) * 2),
                matrix=_without_zeros(sparse.block_array(blocks, format="csr")),
                products=given.products.where(np.zeros(0, int)),
                row_low=np.append(given.row_low, np.full(4 * count, -np.inf)),
                row_high=np.concatenate([given.row_high, np.zeros(2 * count), -low, high]),
                tolerance=np.append(given.tolerance, np.zeros(4 * count)),
                soft=np.zeros(rows + 4 * count),
                squared=np.zeros(rows + 4 * count, bool),
            )
        )

    def extended(self, x: np.ndarray) -> np.ndarray:
        """Add the values of the new variables."""
        given, activities = self.given, self.given.activities(x)
        misses = [
            own[given.soft > 0].clip(0) for own in (given.row_low - activities, activities - given.row_high)
        ]
        return np.concatenate([x, x[self.bits] * x[self.others], *misses])


def _without_zeros(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.eliminate_zeros()
    return matrix
