"""The tuned QUBO on structured and on large models, and through the rehearsal of a chip."""

import itertools

import numpy as np

import qubo_place as qp
from benchmarks import constrained
from benchmarks.measure import gap, in_own_process, table

SECONDS = 5


def one_long_row(size=20_000):
    """Choose a tenth of the items. Sorting gives the optimum."""
    costs, model = np.random.default_rng(0).integers(1, 1000, size), qp.Model()
    x = model.binary("x", size)
    model.minimize(costs @ x)
    model.constrain(count=x.sum() == size // 10)
    result = qp.solve(model, "qubo", time_limit=SECONDS, seed=0)
    return gap(result.sampled_cost, np.sort(costs)[: size // 10].sum()), result.qubo_size.sampled_bits


def one_long_row_unpruned(size=20_000):
    """Neighbours cost extra, so no relaxation leaves bits out. The optimum is by dynamic programming."""
    rng, model, count = np.random.default_rng(0), qp.Model(), size // 10
    costs, extras, x = rng.integers(1, 1000, size), rng.integers(1, 200, size - 1), model.binary("x", size)
    model.minimize(costs @ x + (extras * x[1:] * x[:-1]).sum())
    model.constrain(count=x.sum() == count)
    clear, taken = np.append(0, np.full(count, np.inf)), np.full(count + 1, np.inf)
    for cost, extra in zip(costs, np.append(0, extras), strict=True):
        clear, taken = (
            np.minimum(clear, taken),
            np.append(np.inf, np.minimum(clear, taken + extra)[:-1] + cost),
        )
    result = qp.solve(model, "qubo", time_limit=SECONDS, seed=0)
    return gap(result.sampled_cost, min(clear[-1], taken[-1])), result.qubo_size.sampled_bits


def rows_of_four(size=65_536):
    costs, model = np.random.default_rng(0).integers(1, 100, (size // 4, 4)), qp.Model()
    x = model.binary("x", costs.shape)
    model.minimize((costs * x).sum())
    model.constrain(one=x.sum(axis=1) == 1)
    result = qp.solve(model, "qubo", time_limit=SECONDS, seed=0)
    return gap(result.sampled_cost, costs.min(axis=1).sum()), result.qubo_size.sampled_bits


def large_rows():
    cases = {
        "One row of 20,000": one_long_row,
        "The same, with costs on neighbours": one_long_row_unpruned,
        "65,536 bits in rows of four": rows_of_four,
    }
    for name, case in cases.items():
        _, megabytes, (own, bits) = in_own_process(case)
        yield name, f"{bits:,}", f"{own:.2f}%", f"{megabytes:.0f}"


def small_cases(seed=2028):
    """Yield twenty feasible models of 20 to 60 bits, five of each family."""
    rng = np.random.default_rng(seed)
    for size, (name, generate) in itertools.product(range(20, 61, 10), constrained.FAMILIES.items()):
        drawn = (generate(size, rng) for _ in itertools.count())
        yield name, next(case for case in drawn if constrained.optimum(*case) is not None)


def rehearsal_rows():
    gaps = {name: [] for name in constrained.FAMILIES}
    for seed, (name, case) in enumerate(small_cases()):
        result = qp.solve(constrained.as_cqm(*case), sampler="embedded", rounds=10, seed=seed)
        gaps[name].append(gap(result.sampled_cost, constrained.optimum(*case)))
    for name, own in gaps.items():
        yield (
            name,
            len(own),
            int(np.isfinite(own).sum()),
            int((np.array(own) < 1e-6).sum()),
            f"{np.nanmax(own):.2f}%",
        )


def run(_data):
    table(f"Large models, in {SECONDS} s", ("Model", "Bits sampled", "Gap", "Peak MB"), large_rows())
    header = ("Family", "Models", "Feasible", "Optimal", "Worst gap")
    table("Ten calls through `embedded`", header, rehearsal_rows())
