"""A tour of 230 random cities by the elastic ring and by annealing, with a GIF and a report."""

import numpy as np

import qubo_place as qp

problem = qp.TSP.from_points(np.random.default_rng(0).uniform(0, 100, (230, 2)))

ring = qp.solve(problem, "ring", seed=0)
print(ring, end="\n\n")
ring.details["frames"].save("ring.gif")
ring.report("ring.html")

annealed = qp.solve(problem, "anneal", seed=0)
print(annealed)
annealed.save("cities.tour")
