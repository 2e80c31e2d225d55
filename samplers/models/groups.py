"""The groups of bits in which exchange moves work, found from the rows."""

from typing import NamedTuple

import numpy as np
import scipy

from samplers.support.compiler import kernel

# Where one-hot rows overlap much, as in set partitioning, a few of them say nothing of the rest.
_MOST_CROSSINGS = 4


class Groups(NamedTuple):
    """Rows as lists of bits. The first ``one_hot`` of them are one-hot rows that share no bit.

    In those, a bit's class is another row that holds no second bit of its group: the place that it puts
    an item in. Their members are sorted by class.
    """

    starts: np.ndarray
    members: np.ndarray  # [entry]: a bit
    owners: np.ndarray  # [entry]: its group
    one_hot: int
    classes: np.ndarray  # [entry of a one-hot group], or -1
    class_starts: np.ndarray
    class_groups: np.ndarray  # class by class, the groups that have a member in it
    balanced: bool  # whether exchanging two groups' classes leaves every row's sum as it is


@kernel
def _disjoint(order: np.ndarray, starts: np.ndarray, variables: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Take each of these rows that shares no variable with an earlier one, and number their variables."""
    taken, count = np.zeros(len(order), np.bool_), 0
    for at in range(len(order)):
        taken[at] = True
        for entry in range(starts[order[at]], starts[order[at] + 1]):
            taken[at] &= groups[variables[entry]] < 0
        if taken[at]:
            for entry in range(starts[order[at]], starts[order[at] + 1]):
                groups[variables[entry]] = count
            count += 1
    return taken


def disjoint_rows(matrix: "scipy.sparse.csr_array", one_hot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return some rows of a mask that share no variable, and each variable's place among them or -1."""
    lengths, groups = np.diff(matrix.indptr), np.full(matrix.shape[1], -1, np.int32)
    entry_rows = np.repeat(np.arange(len(lengths)), lengths)
    crossings = np.bincount(matrix.indices[one_hot[entry_rows]], minlength=len(groups))
    apart = np.bincount(entry_rows, crossings[matrix.indices], len(lengths)) <= _MOST_CROSSINGS * lengths
    rows = np.flatnonzero(one_hot & (lengths > 1) & apart)
    taken = _disjoint(rows, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), groups)
    return rows[taken], groups


def _classes(entries: "scipy.sparse.coo_array", group_of: np.ndarray) -> np.ndarray:
    """Return each bit's longest row that meets several groups, and its own only there; or -1."""
    grouped = group_of[entries.col] >= 0
    rows, bits = entries.row[grouped].astype(np.int64), entries.col[grouped]
    _, place, meetings = np.unique(
        rows * len(group_of) + group_of[bits], return_inverse=True, return_counts=True
    )
    rows, bits = rows[meetings[place] == 1], bits[meetings[place] == 1]
    lengths, classes = np.bincount(rows)[rows], np.full(len(group_of), -1, np.int32)
    order = np.flatnonzero(lengths > 1)
    order = order[np.argsort(lengths[order], kind="stable")]
    classes[bits[order]] = rows[order]  # of several, the last one stays
    return classes


def find_groups(matrix: "scipy.sparse.csr_array", one_hot: np.ndarray, counting: np.ndarray) -> Groups:
    """Take the masks of the rows that hold exactly one bit, and of all in which bits may trade places."""
    rows, group_of = disjoint_rows(matrix, one_hot)
    entries, grouped = matrix.tocoo(), np.flatnonzero(group_of >= 0)
    classes = _classes(entries, group_of)
    grouped = grouped[np.lexsort((classes[grouped], group_of[grouped]))]

    others = counting.copy()
    others[rows] = False
    # Two bits trade places without moving their row only if they count the same way.
    rising = np.bincount(entries.row, np.sign(entries.data), len(others)) >= 0
    alike = others[entries.row] & ((entries.data > 0) == rising[entries.row])
    alike &= (np.bincount(entries.row[alike], minlength=len(others)) > 1)[entries.row]
    owners = np.append(group_of[grouped], len(rows) + np.unique(entries.row[alike], return_inverse=True)[1])

    classed = grouped[classes[grouped] >= 0]
    own = group_of[entries.col] >= 0
    return Groups(
        starts=np.append(0, np.bincount(owners).cumsum()),
        members=np.append(grouped, entries.col[alike]).astype(np.int32),
        owners=owners.astype(np.int32),
        one_hot=len(rows),
        classes=classes[grouped],
        class_starts=np.append(0, np.bincount(classes[classed]).cumsum()),
        class_groups=group_of[classed[np.argsort(classes[classed], kind="stable")]],
        balanced=bool(own.sum() == len(grouped) + len(classed) and (entries.data[own] == 1).all()),
    )


NO_GROUPS = Groups(
    np.zeros(1, np.int64),
    members=np.zeros(0, np.int32),
    owners=np.zeros(0, np.int32),
    one_hot=0,
    classes=np.zeros(0, np.int32),
    class_starts=np.zeros(1, np.int64),
    class_groups=np.zeros(0, np.int32),
    balanced=False,
)
