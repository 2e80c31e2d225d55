"""The price search of the assignment form: an augmented Lagrangian, learnt from the samples alone.

Each client has a price for being served. Once prices pay for the distances, the weights need only
settle close calls, and can stay so small that medians still move when distance begins to matter.
All constants are in units of ``scale``, the mean excess of a price over the client's nearest site.
"""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from penalties.multipliers import Multipliers
from penalties.strategies import Proposals
from qubo_place.kmedian.counting import CountSteering
from qubo_place.kmedian.tolls import Tolls

if TYPE_CHECKING:
    from qubo_place.kmedian.assignment import AssignmentModel

# A median serves sites / k clients, so a typical one lies about this share of that many ranks away.
_FIRST_RANK = 0.6
_FIRST_ONEHOT = 0.2
# Using a closed site must be a little worse than going unserved. More only stiffens the model.
_COVER_OVER_ONEHOT = 1.2
# What a pair saves is taken back at a closed site, partly through the cover row's linear price and
# partly through its weight. The price shows a site its worth before any client has moved there; the
# weight keeps clients preferring the nearer of two open sites.
LINEAR_SHARE = 0.55
_HOT, _HOT_OVER_WORTH, _COLD_OVER_ONEHOT = 0.5, 0.05, 0.07
# The best samples come where only a few reads are feasible.
_WANTED_FEASIBLE = 0.06
_SETTLING_ROUNDS = 6


def savings(costs: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Return what each client's price leaves over at each site."""
    return np.maximum(prices[:, None] - costs, 0)


def _first_prices(model: "AssignmentModel") -> tuple[np.ndarray, np.ndarray, float]:
    """Return each client's least cost and first price, and a positive scale for them."""
    problem = model.problem
    ranked = np.sort(model.pair_costs, axis=1)
    rank = np.minimum(
        max(1, round(_FIRST_RANK * problem.num_sites / problem.k)), problem.allowed.sum(axis=1) - 1
    )
    least, prices = ranked[:, 0], ranked[np.arange(len(ranked)), rank]
    # Where points coincide, the first gap that there is stands in.
    gaps = np.where(ranked > least[:, None], ranked - least[:, None], np.inf).min(axis=1)
    fallback = gaps[gaps < np.inf].mean() if (gaps < np.inf).any() else least.mean() or 1.0
    return least, prices, float((prices - least).mean() or fallback)


def learn_assignment_prices(model: "AssignmentModel", start: Multipliers) -> Proposals:
    """Propose multipliers for the assignment form. The first proposal keeps all that ``start`` gives."""
    k, fixed = model.problem.k, model.problem.open_sites
    least, prices, first_scale = _first_prices(model)
    prices = -start.prices["onehot"] if "onehot" in start.prices else prices
    onehot, cover, counting, haste = _FIRST_ONEHOT, _COVER_OVER_ONEHOT, CountSteering(), np.ones(len(prices))
    stride, previous = min(0.3, 3 * k / model.problem.num_clients), np.zeros(len(prices))
    loads = None if model.problem.capacities is None else Tolls(model.problem, model.room)
    for number in count():
        margins = (prices - least).clip(0)
        scale = max(margins.mean(), first_scale / 10)
        saved = savings(model.pair_costs, prices)
        shaping, rents = {}, 0.0
        if loads is not None:
            shaping["tolls"] = tolls = loads.at(saved)
            saved, rents = (saved - np.outer(loads.demands, tolls)).clip(0), tolls * loads.room
        # A site is priced between the k-th and the next largest sum of savings.
        worths = np.sort(np.delete(saved.sum(axis=0) + rents, fixed))[::-1]
        worth = worths[max(0, k - len(fixed) - 1) : k - len(fixed) + 1].mean() if len(worths) else 0.0
        site_scale = max(worth, scale)
        given = start.weights if number == 0 else {}
        onehot = given.get("onehot", 0) / scale or onehot
        cover = given.get("cover", 0) / (onehot * scale) or cover
        count_weight = max(2 * onehot * scale, 0.15 * worth)
        counting.firmness = given.get("k_count", 0) / count_weight or counting.firmness
        if number == 0 and "k_count" in start.prices:
            counting.shift = (start.prices["k_count"][0] - worth) / site_scale
        weights = {
            "onehot": onehot * scale,
            "k_count": counting.firmness * count_weight,
            "cover": cover * onehot * scale,
        }
        if len(fixed):  # its penalty is linear in each bit, so a high weight stiffens nothing
            weights["already_open"] = 4 * ((1 + abs(counting.shift)) * site_scale + weights["k_count"])
        if loads is not None:
            weights["capacity"] = loads.weight(weights["onehot"])
        # Beyond this reach a pair is worse than going unserved, even at an open site.
        reach = np.maximum(prices + _COVER_OVER_ONEHOT * weights["onehot"], least)
        feedback = yield Multipliers(
            {name: float(weight) for name, weight in weights.items()} | given,
            {"onehot": -prices, "k_count": np.array([worth + counting.shift * site_scale])},
            shaping=shaping | ({"reach": reach} if model.prune else {}),
            beta_range=(
                1 / (max(_HOT * scale, _HOT_OVER_WORTH * worth, weights["onehot"] / 2)),
                1 / (_COLD_OVER_ONEHOT * weights["onehot"]),
            ),
        )

        assigned, opened = model.split(feedback.bits)
        if loads is not None:
            loads.update(assigned, feedback.judged.feasible.mean() < _WANTED_FEASIBLE)
        counting.update(opened.sum(axis=1) - k, min(weights["k_count"] / site_scale, 1))
        # A price is right when exactly one open site lies within it.
        shortfall = (1 - (saved > 0) @ opened.mean(axis=0)).clip(-1, 1)
        if loads is not None:  # a tie at a full site is settled by who gets in
            shortfall = (1 - np.einsum("rcs,rs->c", assigned, opened, dtype=float) / len(opened)).clip(-1, 1)
        # A client that stays unserved may lie in a far cluster, and its price has a long way to go.
        haste = np.where(shortfall > 0.7, np.minimum(1.5 * haste, 30), 1)
        # A whole cluster's prices move one site's worth together. If they swing, the stride is too long.
        stride = float(np.clip(stride * (0.7 if shortfall @ previous < 0 else 1.1), 0.02, 0.3))
        previous = shortfall
        # Steps shrink, but never vanish: a long search keeps exploring.
        prices = (
            prices + stride * max(0.15, 1 / (1 + 0.15 * number)) * haste * shortfall * (scale + margins) / 2
        )
        prices = np.minimum(prices, model.problem.dearest + scale)
        cover = np.sqrt(cover * _COVER_OVER_ONEHOT)
        feasible = feedback.judged.feasible.mean()
        if feasible > 0.9 and onehot > _FIRST_ONEHOT:
            onehot *= 0.6
        elif loads is not None and feasible < _WANTED_FEASIBLE and feedback.holds("onehot") > 0.7:
            continue  # overloads are the tolls' to mend, and stiffer clients would not help
        elif number >= _SETTLING_ROUNDS:
            onehot = float(np.clip(onehot * (1.1 if feasible < _WANTED_FEASIBLE else 0.93), 1e-6, 1e3))
