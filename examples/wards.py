"""Quadratic assignment: put six wards along a corridor, so that staff walk least."""

import numpy as np

import qubo_place as qp

WARDS = ["Emergency", "X-ray", "Surgery", "Recovery", "Laboratory", "Pharmacy"]
trips = np.array(
    [
        [0, 40, 25, 0, 20, 5],
        [10, 0, 15, 0, 0, 0],
        [0, 5, 0, 35, 10, 5],
        [0, 5, 0, 0, 5, 15],
        [5, 0, 0, 0, 0, 0],
        [5, 0, 0, 10, 0, 0],
    ]
)
rooms = np.array([(along, side) for along in (0, 12, 24) for side in (0, 5)])
metres = np.abs(rooms[:, None] - rooms).sum(axis=2)

result = qp.solve(qp.QAP(trips, metres, names=WARDS), "qubo", seed=0)
print(result)
result.plot().figure.savefig("wards.png")
