"""What the graph problems share: each gives every node one of k labels, and counts edges."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy import sparse

from penalties.expansion import MOST_COUPLINGS
from penalties.expressions import Expression
from penalties.model import Model
from penalties.penalty_model import PenaltyModel
from qubo_place.deadlines import qubo_seconds
from qubo_place.errors import InputError
from qubo_place.graphs import annealing
from qubo_place.inputs import Network
from qubo_place.labels import Labels, is_series
from qubo_place.problem import Problem, abbreviated
from qubo_place.runs import Method
from samplers.checks import whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BITS = 5_000_000
# Beyond this many bits, moves that keep the constraints do better than penalties.
_SMALL = 100
_MOST_DRAWN = 25_000


@dataclass(frozen=True, eq=False)
class Labelling:
    """Each node's side, part or colour, from 0 in the order of first use; and the cost."""

    labels: np.ndarray
    cost: float


class GraphProblem(Problem):
    """Directions are ignored, parallel edges add up, and loops are left out.

    Indices follow ``graph.nodes``.
    """

    table_format = "edges"
    label: ClassVar[str]
    #: Whether the cost counts the edges between labels, or else those within one.
    counts_cut: ClassVar[bool] = True
    #: Whether the labels must be used equally often.
    even: ClassVar[bool] = False

    def __init__(self, graph: Any, k: int = 2, *, weight: str | None = "weight") -> None:
        self.network = network = Network.of(graph, weight)
        self.names: Sequence[Hashable] = network.names
        self.reading = network.reading
        self.size, self.k = len(self.names), whole_number("k", k)
        if not self.size or self.size * self.k > MOST_BITS:
            raise InputError(f"Nodes times k must be 1 to {MOST_BITS:,}, got {self.size:,} times {self.k:,}.")
        joined = network.tails != network.heads
        if not joined.all():
            self.reading = network.reading | {
                "Loops": f"{(~joined).sum():,} left out, since no labelling changes them"
            }
        self.tails, self.heads, self.weights = (
            column[joined] for column in (network.tails, network.heads, network.weights)
        )

    @classmethod
    def from_input(cls, found: Any, k: int | None = None) -> "GraphProblem":
        if not isinstance(found, Network):
            raise InputError(f"The problem {cls.name} needs a graph, and this file holds points.")
        return cls(found) if k is None else cls(found, k)

    @cached_property
    def adjacency(self) -> Any:
        ends = self.tails.astype(np.int32), self.heads.astype(np.int32)  # as SciPy's graph routines want
        one_way = sparse.csr_array((self.weights, ends), shape=(self.size,) * 2)
        return (one_way + one_way.T).tocsr()

    def price(self, labels: np.ndarray) -> np.ndarray:
        """Return the cost of ``labels[..., node]``."""
        rows = labels.reshape(-1, self.size).astype(np.int8 if self.k < 128 else np.int32)
        costs = [self.weights[(row[self.tails] != row[self.heads]) == self.counts_cut].sum() for row in rows]
        return np.reshape(costs, labels.shape[:-1])

    def labelled(self, labels: Iterable[int]) -> Labelling:
        """Price a label for each node. The cost is infinite if they break a rule."""
        if isinstance(labels, Mapping) or is_series(labels):
            labels = Labels.of_data("nodes", self.names).order("labels", labels)
        values = np.array(labels if isinstance(labels, np.ndarray) else list(labels))
        if (
            values.shape != (self.size,)
            or values.dtype.kind not in "iub"
            or not 0 <= values.min() <= values.max() < self.k
        ):
            raise InputError(
                f"labels must hold a whole number below {self.k} for each of the {self.size} nodes."
            )
        _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
        return Labelling(
            first.argsort().argsort()[inverse], float(self.price(values)) if self.allows(values) else np.inf
        )

    def allows(self, labels: np.ndarray) -> bool:
        return True

    def constrain(self, model: Model, sizes: Expression) -> None:
        """Add any families of the problem's own, given the number of nodes under each label."""

    @property
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        return {"qubo": LabelModel}

    @property
    def methods(self) -> Mapping[str, Method]:
        # Two free labels are a QUBO without constraints, and nothing beats the sampler at that.
        return {"anneal": Method(annealing.anneal_labels)} if self.k != 2 or self.even else {}

    def suits_qubo(self) -> bool:
        return self.size * (1 if self.k == 2 else self.k) <= _SMALL

    def least_seconds(self, method: str) -> float:
        size, edges, k = self.size, len(self.tails), self.k
        if method == "anneal":
            return 1e-6 * ((0.2 + 0.03 * k) * size + (0.45 if self.even else 0.15) * edges)
        copies = 1 if k == 2 else k
        pairs = copies * size * (copies - 1 + size * self.even) / 2
        return 0.0 if pairs > MOST_COUPLINGS else qubo_seconds(copies * size, copies * edges, pairs)

    def defining_data(self) -> Iterable[Any]:
        return self.size, self.k, self.tails, self.heads, self.weights

    def repair(self, model: Any, bits: np.ndarray) -> Labelling:
        return model.solution(bits)

    def improve(self, start: Labelling, deadline: float) -> Labelling:
        return self.labelled(annealing.descend(self, start.labels, deadline))

    def first_labels(self) -> np.ndarray:
        return np.arange(self.size) % self.k

    def random_labels(self, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(0, self.k, self.size)

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.price(self.random_labels(rng)) for _ in range(count)], np.float64)

    @abstractmethod
    def task(self) -> str:
        """Say in a few words what is asked."""

    def describe(self) -> str:
        return f"{self.task()} of {self.size} nodes and {len(self.tails)} edges"

    def describe_solution(self, solution: Labelling) -> tuple[str, str]:
        return f"{self.label.capitalize()} sizes", abbreviated(
            np.bincount(solution.labels, minlength=self.k).tolist()
        )

    def solution_data(self, solution: Labelling) -> dict[str, Any]:
        return {"labels": solution.labels.tolist()}

    def restore(self, data: dict[str, Any]) -> Labelling:
        return self.labelled(data["labels"])

    def solution_table(self, solution: Labelling) -> Iterable[Sequence[Any]]:
        return [("node", self.label), *zip(self.names, solution.labels.tolist(), strict=True)]

    def check_drawable(self) -> None:
        if self.size > _MOST_DRAWN:
            raise InputError(
                f"A picture takes {_MOST_DRAWN:,} nodes at most, got {self.size:,}. Write a table with --out."
            )

    def draw(self, solution: Labelling, ax: "Axes") -> None:
        from qubo_place.plots.graphs import draw_labelling

        draw_labelling(self, solution, ax)


class LabelModel(PenaltyModel):
    """With two labels, bit i is node i's. With more, bit ``i * k + c`` gives it label c, under ``onehot``."""

    def __init__(self, problem: GraphProblem) -> None:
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
        (model.maximize if problem.maximizing else model.minimize)(
            cut if problem.counts_cut else weights.sum() - cut
        )
        super().__init__(model)

    def labels(self, bits: np.ndarray) -> np.ndarray:
        k = self.problem.k
        return bits if k == 2 else bits.reshape(*bits.shape[:-1], -1, k).argmax(axis=-1)

    def solution(self, bits: np.ndarray) -> Labelling:
        return self.problem.labelled(self.labels(bits))
