"""Which methods the graph problems have."""

from typing import Any, ClassVar, Self

from qubo_place.core.inputs import Network
from qubo_place.core.options import ProblemOptions
from qubo_place.core.problem import Formulations, Methods, by_name
from qubo_place.problems.graphs import LabelOptions
from qubo_place.problems.graphs.annealing import AnnealLabels, descend
from qubo_place.problems.graphs.instance import GraphInstance, Labelling
from qubo_place.problems.graphs.presenter import LabellingPresenter
from qubo_place.problems.graphs.qubo import LabelModel

# Beyond this many bits, moves that keep the constraints do better than penalties.
_SMALL = 100


class GraphProblem(GraphInstance):
    options: ClassVar[type[ProblemOptions]] = LabelOptions
    reads, table_format = (Network,), "edges"

    @classmethod
    def from_input(cls, found: Network, options: ProblemOptions) -> Self:
        k = getattr(options, "k", None)
        return cls(found) if k is None else cls(found, k)

    @property
    def formulations(self) -> Formulations:
        return {"qubo": LabelModel}

    @property
    def methods(self) -> Methods:
        # Two free labels are a QUBO without constraints, and nothing beats the sampler at that.
        return by_name(AnnealLabels) if self.k != 2 or self.even else {}

    @property
    def presenter(self) -> LabellingPresenter:
        return LabellingPresenter(self)

    def auto_methods(self) -> list[str]:
        small = self.size * (1 if self.k == 2 else self.k) <= _SMALL
        return ["qubo", *self.methods] if small or not self.methods else ["anneal"]

    def read_start(self, start: Any) -> Labelling:
        return self.labelled(getattr(start, "labels", start))

    def improve(self, start: Labelling, deadline: float) -> Labelling:
        return self.labelled(descend(self, start.labels, deadline))
