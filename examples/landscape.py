"""Fifty tracks climb a rugged landscape, with nothing but a height and a move."""

import numpy as np
from matplotlib import pyplot

import qubo_place as qp


def ridge(u):
    return np.sin(np.pi * u) + 0.07 * np.cos(12 * np.pi * u)


x0, y0 = np.random.default_rng(0).uniform(-0.5, 0.5, 2)
cells = np.arange(100) / 100
heights = ridge(cells - x0)[:, None] + ridge(cells - y0)

result = qp.anneal(
    lambda cell: heights[cell[0], cell[1]],
    qp.GridStep(0, 99, reach=2),
    lambda rng: rng.integers(0, 100, 2),
    maximize=True,
    num_tracks=50,
    num_steps=3000,
    trace=True,
    seed=0,
)
print(f"{(result.energies == heights.max()).sum()} of 50 tracks found the peak at {result.state}")

figure, ax = pyplot.subplots(figsize=(7, 6), layout="constrained")
figure.colorbar(ax.contourf(heights.T, levels=30, cmap="terrain"), label="height")
for path in np.array(result.paths):
    ax.plot(*path.T, color="black", linewidth=0.4, alpha=0.35)
ax.plot(*np.array(result.paths)[:, 0].T, "o", color="white", markeredgecolor="black", label="start")
ax.plot(*np.array(result.states).T, "*", color="red", markersize=14, label="best of each track")
ax.legend()
figure.savefig("landscape.png")
