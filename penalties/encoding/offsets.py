"""Offsets: a change to a quadratic objective that no feasible state notices, so that small weights suffice.

Where a bit ``i`` is coupled to most of a one-hot row ``G``, adding ``u x_i (1 - sum of G)`` moves ``u`` from
each of those couplings to the bit itself, where a price can cancel it. With ``u`` near what the coupling
comes to in a good solution, emptying the row no longer pays.
"""

import numpy as np
from scipy import sparse

from penalties.encoding.terms import Terms

_LEAST_LENGTH, _LEAST_COUPLED, _MOST_PAIRS, _PASSES = 4, 0.6, 3_000_000, 3


def _members(terms: Terms) -> sparse.csr_array:
    """Return ``[row, bit]``, with ones for the bits of the long one-hot rows alone."""
    rows = terms.one_hot & (terms.lengths >= _LEAST_LENGTH)
    return (sparse.diags_array(rows * 1.0) @ (terms.matrix != 0)).tocsr()


def find_offsets(terms: Terms, warmth: float = 0.8) -> dict[str, np.ndarray]:
    """Return a shaping: each offset's bit, row and size. It is empty if the model has no such structure.

    A good solution takes the least of a row's couplings as far as the bit's other rows let it. So each
    offset is a mean under Boltzmann's weights, at a temperature that rises with the number of those.
    """
    if not terms.pairs.nnz or not terms.one_hot.any():
        return {}
    members = _members(terms)
    lengths, couplings = np.diff(members.indptr), (terms.pairs + terms.pairs.T).tocsr()
    counts = ((couplings != 0) @ members.T).tocoo()
    chosen = counts.data >= _LEAST_COUPLED * lengths[counts.col]
    bits, rows = counts.row[chosen], counts.col[chosen]
    if not len(bits) or max(lengths[rows].sum(), lengths @ lengths) > _MOST_PAIRS:
        return {}
    entries = members[rows].tocoo()
    offset, one, other = entries.row, bits[entries.row], entries.col
    apart = (members.T @ members).tocsr()[one, other] == 0
    offset, one, other = offset[apart], one[apart], other[apart]
    if not len(offset):
        return {}
    keys = np.minimum(one, other).astype(np.int64) * terms.size + np.maximum(one, other)
    _, pair, sharing = np.unique(keys, return_inverse=True, return_counts=True)

    def means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(offset, values * weights, len(bits)) / np.bincount(
            offset, weights, len(bits)
        ).clip(1e-300)

    given, alike, sizes = couplings[one, other], np.ones(len(offset)), np.zeros(len(bits))
    rivals = np.bincount(bits)[bits] / (2 * np.log(lengths[rows]))
    for _ in range(_PASSES):
        left = given - np.bincount(pair, sizes[offset])[pair]
        deviations = left - means(left, alike)[offset]
        temperatures = warmth * np.sqrt(means(deviations**2, alike) * rivals).clip(1e-300)
        sizes += means(left / sharing[pair], np.exp((-deviations / temperatures[offset]).clip(-50, 50)))
    return {"offset_bits": bits, "offset_rows": rows, "offset_sizes": sizes}


def with_offsets(terms: Terms, bits: np.ndarray, rows: np.ndarray, sizes: np.ndarray) -> Terms:
    """Two bits of one one-hot row are never set together, so their coupling stays as it is."""
    members = _members(terms)
    if not np.diff(members.indptr)[rows].all():
        raise ValueError("These multipliers do not fit: their offsets were tuned for another model.")
    shifts = sparse.csr_array((sizes, (bits, rows)), (terms.size, len(terms.lengths))) @ members
    own = shifts.diagonal()  # a bit in the row itself: both parts of its term cancel
    shifts = shifts - shifts.multiply(members.T @ members != 0)
    pairs = (terms.pairs - sparse.triu(shifts + shifts.T, 1)).tocsr()
    linear = terms.linear + np.bincount(bits, sizes, terms.size) - own
    return Terms(terms.offset, linear, pairs, terms.matrix, terms.constant, terms.equal)
