"""A problem and a method of one's own: choose as many places as possible, no two of them close."""

import numpy as np

import qubo_place as qp


class SpacingOptions(qp.ProblemOptions):
    spacing: float = qp.option(0.3, "The least distance between two chosen places.")


class Spacing(qp.ModelProblem):
    name, title, options, reads = "spacing", "Spacing", SpacingOptions, (qp.Places, qp.Network)

    def __init__(self, distances, spacing):
        self.close, model = distances < spacing, qp.Model()
        one, other = np.nonzero(np.triu(self.close, 1))
        chosen = model.binary("chosen", len(distances))
        model.maximize(chosen.sum())
        model.constrain(apart=chosen[one] + chosen[other] <= 1)
        super().__init__(model)

    @classmethod
    def from_input(cls, found, options):
        return cls(qp.distance_matrix(found), options.spacing)


class Greedy(qp.Method):
    orders: int = qp.option(100, "For greedy: how many random orders to try.")

    def run(self, problem, run):
        rng = np.random.default_rng(run.seed)
        for _ in run.repeats(self.orders):
            chosen = np.zeros(len(problem.close), bool)
            for place in rng.permutation(len(chosen)):
                chosen[place] = not problem.close[place, chosen].any()
            run.offer(problem.evaluate(chosen=chosen))


qp.register_problem(Spacing)
qp.register_method(Greedy, Spacing)
