"""A model of one's own: pack the most value into a van, with no penalty weight to choose."""

import numpy as np

import qubo_place as qp

value = np.array([60, 100, 120, 30, 75, 40])
kilograms = np.array([10, 20, 30, 5, 15, 12])

model = qp.Model()
packed = model.binary("packed", len(value))
model.maximize(value @ packed)
model.constrain(load=kilograms @ packed <= 50, needs_charger=packed[1] <= packed[5])

print(qp.solve(model, seed=0))
