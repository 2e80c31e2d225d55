"""A labelling as a QUBO."""

import numpy as np

from penalties.encoding.expansion import MOST_COUPLINGS
from penalties.modelling.model import Model
from qubo_place.core.formulation import Formulation
from qubo_place.core.limits import qubo_seconds
from qubo_place.problems.graphs.instance import GraphInstance, Labelling


class LabelModel(Formulation[GraphInstance]):
    """With two labels, bit i is node i's. With more, bit ``i * k + c`` gives it label c, under ``onehot``."""

    def __init__(self, problem: GraphInstance) -> None:
        self.problem, model = problem, Model()
        tails, heads, weights = problem.tails, problem.heads, problem.weights
        if problem.k == 2:
            x = model.binary("x", problem.size)
            degrees = np.bincount(np.append(tails, heads), np.tile(weights, 2), problem.size)
            cut = (degrees * x).sum() - 2 * (weights * x[tails] * x[heads]).sum()
            problem.constrain(model, x.sum())
        else:
            x = model.binary("x", (problem.size, problem.k))
            cut = weights.sum() - (weights[:, None] * x[tails] * x[heads]).sum()
            model.constrain(onehot=x.sum(axis=1) == 1)
            problem.constrain(model, x.sum(axis=0))
        cost = cut if problem.counts_cut else weights.sum() - cut
        if problem.maximizing:
            model.maximize(cost)
        else:
            model.minimize(cost)
        super().__init__(model)

    @staticmethod
    def least_seconds(problem: GraphInstance) -> float:
        size, copies = problem.size, 1 if problem.k == 2 else problem.k
        pairs = copies * size * (copies - 1 + (size if problem.even else 0)) / 2
        return (
            0.0 if pairs > MOST_COUPLINGS else qubo_seconds(copies * size, copies * len(problem.tails), pairs)
        )

    def labels(self, bits: np.ndarray) -> np.ndarray:
        k = self.problem.k
        return bits if k == 2 else bits.reshape(*bits.shape[:-1], -1, k).argmax(axis=-1)

    def solution(self, bits: np.ndarray) -> Labelling:
        return self.problem.labelled(self.labels(bits))

    def repair(self, bits: np.ndarray) -> Labelling:
        labels, problem = self.labels(bits), self.problem
        if problem.even:
            labels = np.argsort(labels, kind="stable").argsort() * problem.k // problem.size
        return problem.labelled(labels)
