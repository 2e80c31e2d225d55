"""Generated models, and published instances from the data folder."""

import csv

import dimod
import numpy as np

import qubo_place as qp


def ising(size, rows, columns, couplings):
    return dimod.BQM.from_numpy_vectors(np.zeros(size), (rows, columns, couplings), 0, "SPIN")


def torus(side=50, seed=1):
    cells = np.arange(side * side).reshape(side, side)
    others = np.concatenate([np.roll(cells, 1, axis).ravel() for axis in (0, 1)])
    return ising(
        cells.size,
        np.tile(cells.ravel(), 2),
        others,
        np.random.default_rng(seed).choice([-1.0, 1.0], len(others)),
    )


def unit_edges(size=2000, edges=20_000, seed=1):
    rows, columns = np.triu_indices(size, 1)
    chosen = np.random.default_rng(seed).choice(len(rows), edges, replace=False)
    return ising(size, rows[chosen], columns[chosen], np.ones(edges))


def gaussian(size=500, seed=1):
    rows, columns = np.triu_indices(size, 1)
    return ising(size, rows, columns, np.random.default_rng(seed).normal(size=len(rows)))


def points(size, k, seed, scale=1.0):
    return qp.KMedian.from_points(scale * np.random.default_rng(seed).uniform(0, 1, (size, 2)), k)


def published(data):
    """Map each instance's name to its published value."""
    with (data / "best.csv").open() as file:
        return {row["instance"]: float(row["value"]) for row in csv.DictReader(file)}


def gset(data, name):
    """Return a Gset graph as an Ising model whose energy is minus the cut."""
    path = data / "gset" / f"{name}.txt"
    size = int(path.read_text().split(maxsplit=1)[0])
    rows, columns, weights = np.loadtxt(path, skiprows=1, dtype=int).T
    bqm = ising(size, rows - 1, columns - 1, weights / 2)
    bqm.offset = -weights.sum() / 2
    return bqm
