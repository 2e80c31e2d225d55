"""Test models, and independent answers for them. Nothing here imports the code under test."""

import itertools

import dimod
import numpy as np
from scipy import stats

# How each field type is provoked: the biases' size, and whether they are whole numbers.
FIELD_TYPES = {"int8": (2, True), "int16": (900, True), "int32": (1.0, False), "float64": (10**12, True)}


def random_model(size, density=1.0, kind="int32", vartype="SPIN", seed=0):
    rng = np.random.default_rng(seed)
    scale, whole = FIELD_TYPES[kind]
    rows, columns = np.triu_indices(size, 1)
    kept = rng.random(len(rows)) < density
    count = size + kept.sum()
    biases = rng.integers(-scale, scale + 1, count).astype(float) if whole else rng.uniform(-1, 1, count)
    return dimod.BQM.from_numpy_vectors(
        biases[:size], (rows[kept], columns[kept], biases[size:]), 0.5, vartype
    )


def free_spins(size, field=1.0):
    return dimod.BQM.from_ising(dict.fromkeys(range(size), field), {})


def ground_energy(bqm):
    return dimod.ExactSolver().sample(bqm).first.energy


def boltzmann_p_value(bqm, beta, sampleset):
    """Chi-squared test of the samples against enumerated weights, with rare states pooled."""
    size = bqm.num_variables
    states = np.array(list(itertools.product(sorted(bqm.vartype.value), repeat=size)))
    energies = bqm.energies((states, range(size)))
    weights = np.exp(-beta * (energies - energies.min()))
    expected = weights / weights.sum() * len(sampleset)
    seen = np.bincount((sampleset.record.sample > 0) @ 2 ** np.arange(size)[::-1], minlength=2**size)
    rare = expected <= max(10, expected.min())
    pooled = [np.append(counts[~rare], counts[rare].sum()) for counts in (seen, expected)]
    return stats.chisquare(*pooled).pvalue


def independence_p_value(samples):
    """Test that no two of 64 reads correlate, and that their mean varies as independence predicts.

    ``samples`` has the shape ``(64, trials)``, and every entry has the same distribution.
    """
    trials = samples.shape[1]
    pairs = np.corrcoef(samples)[np.triu_indices(64, 1)]
    overall = stats.chi2.sf(trials * (pairs**2).sum(), len(pairs))
    worst = min(1.0, len(pairs) * 2 * stats.norm.sf(np.sqrt(trials) * np.abs(pairs).max()))
    together = 2 * stats.norm.sf(abs(pairs.mean()) * np.sqrt(trials * len(pairs)))
    return min(overall, worst, together)


def is_local_minimum(bqm, sample):
    sample = dict(sample)
    energy = bqm.energy(sample)
    other = {value: sum(bqm.vartype.value) - value for value in bqm.vartype.value}
    return all(bqm.energy(sample | {v: other[sample[v]]}) >= energy for v in sample)


def k_median_optimum(distances, k, weights=1):
    return min(
        (weights * distances[:, sites].min(axis=1)).sum()
        for sites in itertools.combinations(range(distances.shape[1]), k)
    )


def same_rows(first, *others):
    """Compare sample sets without their timings."""
    return all(
        list(first.variables) == list(other.variables) and np.array_equal(first.record, other.record)
        for other in others
    )


def ruled_optimum(distances, k, weights=1, open_sites=(), max_distance=np.inf, demands=1, capacities=None):
    """Enumerate k-median with a planner's rules, and under capacities every assignment too."""
    clients, sites = distances.shape
    allowed = np.isfinite(distances) & (distances <= max_distance)
    costs = np.where(allowed, np.where(allowed, distances, 0) * np.reshape(weights, (-1, 1)), np.inf)
    best = np.inf
    for chosen in itertools.combinations(range(sites), k):
        if not set(open_sites) <= set(chosen):
            continue
        if capacities is None:
            best = min(best, costs[:, chosen].min(axis=1).sum())
            continue
        ways = np.array(list(itertools.product(chosen, repeat=clients)))
        loads = ((ways[:, :, None] == np.arange(sites)) * np.reshape(demands, (-1, 1))).sum(axis=1)
        best = (
            costs[np.arange(clients), ways[(loads <= capacities).all(axis=1)]].sum(axis=1).min(initial=best)
        )
    return best


def great_circle(one, other):
    """The haversine formula, in kilometres."""
    (north, east), (other_north, other_east) = np.radians(one).T[:, :, None], np.radians(other).T
    half = np.sin((north - other_north) / 2) ** 2
    half = half + np.cos(north) * np.cos(other_north) * np.sin((east - other_east) / 2) ** 2
    return 2 * 6371.0088 * np.arcsin(np.sqrt(half))


def tour_length(distances, tour):
    return sum(distances[one][other] for one, other in zip(tour, [*tour[1:], tour[0]], strict=True))


def shortest_tour(distances):
    return min(
        tour_length(distances, (0, *rest)) for rest in itertools.permutations(range(1, len(distances)))
    )


def layout_cost(flows, distances, places):
    pairs = itertools.product(range(len(places)), repeat=2)
    return sum(flows[i][j] * distances[places[i]][places[j]] for i, j in pairs)


def cut_weight(graph, labels):
    label = dict(zip(graph.nodes, labels, strict=True))
    return sum(
        weight for one, other, weight in graph.edges(data="weight", default=1) if label[one] != label[other]
    )


def capacitated_optimum(distances, k, demands, capacity):
    """For whole-numbered demands: go through the choices of sites, and fill each by dynamic programming."""
    room, best = int(capacity), np.inf
    choices = itertools.combinations(range(distances.shape[1]), k)
    for unloaded, sites in sorted((distances[:, sites].min(axis=1).sum(), sites) for sites in choices):
        if unloaded >= best:
            break
        costs = {(0,) * k: 0.0}
        for row, demand in zip(distances[:, sites], demands, strict=True):
            before, costs = costs, {}
            for (loads, cost), at in itertools.product(before.items(), range(k)):
                if loads[at] + demand <= room:
                    more = (*loads[:at], loads[at] + demand, *loads[at + 1 :])
                    costs[more] = min(costs.get(more, np.inf), cost + row[at])
        best = min([best, *costs.values()])
    return best
