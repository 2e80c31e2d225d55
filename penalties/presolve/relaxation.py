"""The linear relaxation, solved roughly by the primal-dual hybrid gradient method with restarts.

Any prices ``y`` on the rows give reduced costs ``c - y A`` and a Lagrangian bound, so rough ones serve.
"""

from typing import NamedTuple

import numpy as np

from samplers.constrained.program import Program
from samplers.states.tracks import SparseRows
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel

# The steps visit about so many terms, or more in proportion where the deadline is further off than usual.
_VISITS, _USUAL_SECONDS = 1e8, 0.3
_STEPS_A_RESTART, _MOST_RESTARTS = 60, 80
# Where the deadline leaves no time for one whole restart, that has fewer steps.
_SECONDS_A_VISIT, _LEAST_STEPS = 3e-9, 12


class Relaxation(NamedTuple):
    x: np.ndarray
    prices: np.ndarray
    reduced_costs: np.ndarray
    bound: float


def priced(program: Program, x: np.ndarray, prices: np.ndarray) -> Relaxation:
    """Work out the bound that these prices prove, less the rounding of its sums."""
    limit = np.where(program.soft > 0, program.soft, np.inf)
    prices = prices.clip(
        np.where(np.isinf(program.row_high), 0, -limit), np.where(np.isinf(program.row_low), 0, limit)
    )
    reduced = program.linear - prices @ program.matrix
    sides = np.where(
        prices > 0,
        program.row_low - program.tolerance,
        np.where(prices < 0, program.row_high + program.tolerance, 0),
    )
    ends = np.where(reduced > 0, program.low, np.where(reduced < 0, program.high, 0))
    terms = np.concatenate([[program.offset], prices * sides, reduced * ends])
    sizes = np.abs(terms).sum() + (np.abs(prices) @ abs(program.matrix)) @ np.abs(
        np.where(np.isinf(ends), 0, ends)
    )
    return Relaxation(x, prices, reduced, float(terms.sum() - 1e-12 * sizes))


def relax(program: Program, deadline: float) -> Relaxation:
    longer = max(1, (deadline - clock()) / _USUAL_SECONDS) if deadline < np.inf else 1
    count = int(
        np.clip((deadline - clock()) / (_SECONDS_A_VISIT * program.terms), _LEAST_STEPS, _STEPS_A_RESTART)
    )
    matrix = program.matrix.multiply(1 / program.units[:, None]).tocsr()
    sizes, limit = abs(matrix), np.where(program.soft > 0, program.soft * program.units, np.inf)
    primal_steps, dual_steps = (1 / sizes.sum(axis=axis).clip(1e-9) for axis in (0, 1))
    rows = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
    bounds = np.array([program.row_low / program.units, program.row_high / program.units, limit])
    x, y = np.clip(0.0, program.low, program.high), np.zeros(len(limit))
    # The primal weight balances the two step sizes. It follows how far each side has moved.
    weight, best = float(np.abs(program.linear).mean()) or 1.0, priced(program, x, y)
    for _ in range(
        int(np.clip(longer * _VISITS / (_STEPS_A_RESTART * program.terms), 1, _MOST_RESTARTS * longer**0.5))
    ):
        primal, dual = np.array([x, 0 * x, 0 * x, y @ matrix]), np.array([y, 0 * y])
        _steps(
            count,
            rows,
            program.linear,
            program.low,
            program.high,
            bounds,
            primal_steps / weight,
            dual_steps * weight,
            primal,
            dual,
        )
        moved = (
            np.sqrt(((dual[1] - y) ** 2 / dual_steps).sum()),
            np.sqrt(((primal[1] - x) ** 2 / primal_steps).sum()),
        )
        x, y = primal[1], dual[1]
        found = priced(program, x, y / program.units)
        best = found if found.bound >= best.bound else best._replace(x=x)
        if clock() >= deadline or max(moved[0] / weight, moved[1]) < 1e-7:
            break
        weight *= float(np.clip(np.sqrt(moved[0] / max(moved[1], 1e-12) / weight), 0.3, 3))
    return best


@hot_kernel
def _steps(
    count: int,
    rows: SparseRows,
    costs: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    bounds: np.ndarray,
    primal_steps: np.ndarray,
    dual_steps: np.ndarray,
    primal: np.ndarray,
    dual: np.ndarray,
) -> None:
    """``primal`` is x, its mean, its extrapolation and ``y A``. ``dual`` is y and its mean."""
    (starts, columns, data), share = rows, 1 / count
    for _ in range(count):
        for at in range(len(costs)):
            value = min(
                max(primal[0, at] - primal_steps[at] * (costs[at] - primal[3, at]), low[at]), high[at]
            )
            primal[2, at], primal[0, at] = 2 * value - primal[0, at], value
            primal[1, at] += value * share
        for row in range(len(dual_steps)):
            activity = 0.0
            for entry in range(starts[row], starts[row + 1]):
                activity += data[entry] * primal[2, columns[entry]]
            below = dual[0, row] + dual_steps[row] * (bounds[0, row] - activity)
            above = dual[0, row] + dual_steps[row] * (bounds[1, row] - activity)
            price = min(max(max(below, 0.0) + min(above, 0.0), -bounds[2, row]), bounds[2, row])
            if price != dual[0, row]:
                for entry in range(starts[row], starts[row + 1]):
                    primal[3, columns[entry]] += data[entry] * (price - dual[0, row])
            dual[0, row] = price
            dual[1, row] += price * share
