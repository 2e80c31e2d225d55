"""Whether some k sites reach every client."""

import numpy as np
from scipy import sparse

from qubo_place.core.errors import InputError

_SECONDS_TO_DECIDE = 5.0


def covering_sites(allowed: np.ndarray, k: int, already_open: int) -> np.ndarray | None:
    """Return sites that reach every client and make at most ``k`` with those already open, or None
    if none were found in a few seconds.

    Raises `InputError` if it is proven that there are none.
    """
    chosen: list[int] = []
    waiting, reach = np.ones(len(allowed), bool), allowed.sum(axis=0)
    while waiting.any() and len(chosen) < k - already_open:
        chosen.append(int(reach.argmax()))
        served = waiting & allowed[:, chosen[-1]]
        reach, waiting = reach - allowed[served].sum(axis=0), waiting & ~served
    if not waiting.any():
        return np.array(chosen, np.int64)
    from scipy.optimize import Bounds, LinearConstraint, milp

    patterns, first = np.unique(allowed, axis=1, return_index=True)
    ones = np.ones(len(first))
    everyone = LinearConstraint(sparse.csr_array(np.unique(patterns, axis=0).astype(float)), lb=1)
    found = milp(
        0 * ones,
        integrality=ones,
        bounds=Bounds(0, 1),
        constraints=[everyone, LinearConstraint(ones, ub=k - already_open)],
        options={"time_limit": _SECONDS_TO_DECIDE},
    )
    if found.status == 2:
        raise InputError(
            f"With k = {k}, no choice of sites reaches every client, since some distances are infinite or "
            "too long. Raise k or the longest allowed distance, or connect the pieces."
        )
    return None if found.x is None else first[found.x > 0.5]
