"""Generated CQMs of kinds that the public set lacks: continuous variables, products in rows, soft rows."""

from itertools import combinations, permutations, product

import dimod
import numpy as np
from dimod import Binary, Integer, Real, quicksum


def _cqm(objective, rows):
    cqm = dimod.CQM()
    cqm.set_objective(objective)
    for row in rows:
        cqm.add_constraint(row)
    return cqm


def _bits(name, *shape):
    return {at: Binary((name, *at)) for at in product(*map(range, shape))}


def _reals(name, high, *shape):
    return {at: Real((name, *at), upper_bound=high) for at in product(*map(range, shape))}


def lot_sizing(rng, items=12, periods=16):
    demand, setup = rng.integers(0, 90, (items, periods)), rng.integers(150, 600, items)
    demand[:, 0] //= 3
    room = 1.3 * demand.sum() / periods
    on, made, stock = _bits("on", items, periods), *(_reals(name, 2000, items, periods) for name in "ms")
    rows = [stock.get((i, t - 1), 0) + made[i, t] - stock[i, t] == demand[i, t] for i, t in on]
    rows += [made[at] - room * on[at] <= 0 for at in on]
    rows += [quicksum(made[i, t] + 6 * on[i, t] for i in range(items)) <= room for t in range(periods)]
    return _cqm(quicksum(int(setup[at[0]]) * on[at] + stock[at] for at in on), rows)


def fixed_charge_transport(rng, size=20):
    supply = rng.integers(10, 60, size)
    demand, used, flow = rng.permutation(supply), _bits("used", size, size), _reals("flow", 60, size, size)
    rows = [quicksum(flow[i, j] for j in range(size)) == supply[i] for i in range(size)]
    rows += [quicksum(flow[i, j] for i in range(size)) == demand[j] for j in range(size)]
    rows += [flow[at] - 1000 * used[at] <= 0 for at in used]
    costs = (rng.integers(200, 800) * used[at] + rng.integers(1, 9) * flow[at] for at in used)
    return _cqm(quicksum(costs), rows)


def unit_commitment(rng, units=25, hours=24):
    most, price = rng.integers(50, 400, units).tolist(), rng.uniform(15, 40, units).round(1).tolist()
    load = sum(most) * (0.55 + 0.25 * np.sin(np.arange(hours) / 4))
    on, started, power = _bits("on", units, hours), _bits("up", units, hours), _reals("p", 400, units, hours)
    rows = [quicksum(power[u, t] for u in range(units)) == round(load[t], 1) for t in range(hours)]
    for u, t in on:
        rows += [power[u, t] - most[u] * on[u, t] <= 0, power[u, t] - 0.4 * most[u] * on[u, t] >= 0]
        rows += [on[u, t] - on.get((u, t - 1), 0) - started[u, t] <= 0]
        rows += [quicksum(started[u, s] for s in range(max(t - 3, 0), t + 1)) - on[u, t] <= 0]
    costs = (price[u] * power[u, t] + most[u] * (3 * on[u, t] + 20 * started[u, t]) for u, t in on)
    return _cqm(quicksum(costs), rows)


def job_shop_with_products(rng, jobs=8, machines=8):
    """Which of two jobs goes first is a product of a bit and their start times."""
    lengths = rng.integers(1, 30, (jobs, machines)).tolist()
    horizon = int(np.sum(lengths))
    start = {at: Integer(at, upper_bound=horizon) for at in product(range(jobs), range(machines))}
    end, rows = Integer("end", upper_bound=horizon), []
    for j in range(jobs):
        route = rng.permutation(machines).tolist()
        following = [*(start[j, m] for m in route[1:]), end]
        rows += [then - start[j, m] >= lengths[j][m] for m, then in zip(route, following, strict=True)]
    for (j, k), m in product(combinations(range(jobs), 2), range(machines)):
        first, lead = Binary(("first", j, k, m)), start[j, m] - start[k, m]
        rows.append(lead + (lengths[k][m] - lengths[j][m]) * first - 2 * first * lead >= lengths[k][m])
    return _cqm(end, rows)


def strip_packing(rng, count=14, width=20):
    sizes, height = rng.integers(2, 10, (count, 2)).tolist(), Real("height", upper_bound=100)
    corner = _reals("corner", 100, count, 2)
    rows = [corner[i, 0] <= width - sizes[i][0] for i in range(count)]
    rows += [height - corner[i, 1] >= sizes[i][1] for i in range(count)]
    for pair in combinations(range(count), 2):
        sides = {(i, j, d): Binary((i, j, d)) for i, j in permutations(pair) for d in range(2)}
        rows.append(quicksum(sides.values()) == 1)
        rows += [
            corner[i, d] - corner[j, d] + 110 * bit <= 110 - sizes[i][d] for (i, j, d), bit in sides.items()
        ]
    return _cqm(height, rows)


def routing(rng, size=22, room=60):
    points, loads = rng.random((size, 2)) * 100, rng.integers(5, 20, size).tolist()
    arcs = {at: Binary(at) for at in permutations(range(size), 2)}
    carried = {i: Real(f"load {i}", lower_bound=loads[i], upper_bound=room) for i in range(1, size)}
    rows = [quicksum(arcs[at] for at in arcs if at[end] == i) == 1 for i in carried for end in range(2)]
    rows += [
        carried[i] - carried[j] + room * arcs[i, j] <= room - loads[j] for i, j in permutations(carried, 2)
    ]
    return _cqm(quicksum(round(np.linalg.norm(points[i] - points[j])) * arcs[i, j] for i, j in arcs), rows)


def makespan(rng, jobs=100, machines=10):
    lengths, runs = rng.integers(10, 100, (jobs, machines)).tolist(), _bits("runs", jobs, machines)
    end = Real("end", upper_bound=1e5)
    rows = [quicksum(runs[j, m] for m in range(machines)) == 1 for j in range(jobs)]
    rows += [quicksum(lengths[j][m] * runs[j, m] for j in range(jobs)) - end <= 0 for m in range(machines)]
    return _cqm(end, rows)


def shares_under_risk(rng, size=40):
    factors, prices = rng.normal(0.3, 1, (size, 6)), rng.integers(10, 200, size)
    risk = ((factors @ factors.T + np.eye(size)) * np.outer(prices, prices) / 100).round()
    shares = [Integer(at, upper_bound=100) for at in range(size)]
    variance = quicksum(risk[i, j] * shares[i] * shares[j] for i in range(size) for j in range(size))
    spent = quicksum(int(price) * own for price, own in zip(prices, shares, strict=True))
    gains = (-round(price * rng.uniform(1, 9)) * own for price, own in zip(prices, shares, strict=True))
    return _cqm(quicksum(gains), [variance <= 3e5, spent <= 30_000])


def wishes(rng, staff=25, days=21):
    works = _bits("works", staff, days, 3)
    day = {(s, d): quicksum(works[s, d, k] for k in range(3)) for s, d in product(range(staff), range(days))}
    rows = [own <= 1 for own in day.values()]
    rows += [quicksum(works[s, d, k] for s in range(staff)) == 6 - k for d in range(days) for k in range(3)]
    rows += [works[s, d - 1, 2] + works[s, d, 0] <= 1 for s, d in day if d]
    rows += [quicksum(day[s, d - back] for back in range(5)) <= 4 for s, d in day if d > 3]
    cqm = _cqm(quicksum(int(rng.integers(0, 4)) * bit for bit in works.values()), rows)
    for own in day.values():
        if rng.random() < 0.4:
            cqm.add_constraint(own <= 0, weight=int(rng.integers(1, 9)))
    for s in range(staff):
        cqm.add_constraint(quicksum(day[s, d] for d in range(days)) == 12, weight=3, penalty="quadratic")
    return cqm


def magic_square(_rng, side=6):
    holds, total = _bits("holds", side, side, side**2), side * (side**2 + 1) // 2
    cells, values = list(product(range(side), repeat=2)), range(side**2)
    rows = [quicksum(holds[*cell, v] for v in values) == 1 for cell in cells]
    rows += [quicksum(holds[*cell, v] for cell in cells) == 1 for v in values]
    lines = [[cell for cell in cells if cell[axis] == at] for axis in range(2) for at in range(side)]
    lines += [[(at, at) for at in range(side)], [(at, side - 1 - at) for at in range(side)]]
    rows += [quicksum((v + 1) * holds[*cell, v] for cell in line for v in values) == total for line in lines]
    return _cqm(dimod.QM(), rows)


def auction(rng, goods=200, bids=1500):
    bundles = [set(rng.choice(goods, rng.integers(2, 7)).tolist()) for _ in range(bids)]
    wins = _bits("wins", bids)
    rows = [quicksum(wins[b,] for b in range(bids) if good in bundles[b]) <= 1 for good in range(goods)]
    return _cqm(quicksum(-int(len(bundles[b]) * rng.integers(80, 120)) * wins[b,] for b in range(bids)), rows)


def hub_location(rng, size=20, hubs=3):
    points, flows = rng.random((size, 2)) * 100, rng.integers(0, 10, (size, size))
    far, uses = np.linalg.norm(points[:, None] - points, axis=2).round(), _bits("uses", size, size)
    rows = [quicksum(uses[i, k] for k in range(size)) == 1 for i in range(size)]
    rows += [uses[i, k] - uses[k, k] <= 0 for i, k in uses if i != k]
    cqm = _cqm(dimod.QM(), [*rows, quicksum(uses[k, k] for k in range(size)) == hubs])
    terms = [(("uses", i, k), 2 * (flows[i].sum() + flows[:, i].sum()) * far[i, k]) for i, k in uses]
    pairs = ((a, b) for a, b in combinations(uses, 2) if a[0] != b[0])
    terms += [
        (("uses", i, k), ("uses", j, m), (flows[i, j] + flows[j, i]) * far[k, m]) for (i, k), (j, m) in pairs
    ]
    cqm.set_objective(terms)
    return cqm


KINDS = (
    lot_sizing,
    fixed_charge_transport,
    unit_commitment,
    job_shop_with_products,
    strip_packing,
    routing,
    makespan,
    shares_under_risk,
    wishes,
    magic_square,
    auction,
    hub_location,
)
