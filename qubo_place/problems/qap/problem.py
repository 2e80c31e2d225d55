"""The quadratic assignment problem, and which methods it has."""

from pathlib import Path
from typing import Any, Self

from qubo_place.core.files import PathLike
from qubo_place.core.inputs import FlowsAndDistances
from qubo_place.core.options import ProblemOptions
from qubo_place.core.problem import Formulations, Methods, by_name
from qubo_place.formats.qaplib import read_sln
from qubo_place.problems.qap.annealing import AnnealLayout, descend
from qubo_place.problems.qap.instance import Layout, QAPInstance
from qubo_place.problems.qap.presenter import LayoutPresenter
from qubo_place.problems.qap.qubo import LayoutModel

_SMALL = 8


class QAP(QAPInstance):
    """Give each facility a location ``p[i]``, so that the sum of ``flows[i, j] * distances[p[i],
    p[j]]`` is least.

    Both matrices are square and of one size. They need not be symmetric, and their diagonals count.
    A DataFrame's columns are matched with its rows by label, and the labels become the names.
    The methods are ``qubo`` and ``anneal``, and a solution is a `Layout`.

    Examples
    --------
    >>> QAP([[0, 2], [1, 0]], [[0, 5], [3, 0]]).assign([1, 0]).cost
    11.0
    """

    name, title = "qap", "Quadratic assignment"
    reads, table_format = (FlowsAndDistances,), "qaplib"

    @classmethod
    def from_input(cls, found: FlowsAndDistances, options: ProblemOptions) -> Self:
        numbers = range(1, len(found.flows) + 1)
        return cls(*found, names=numbers, location_names=numbers)

    @property
    def formulations(self) -> Formulations:
        return {"qubo": LayoutModel}

    @property
    def methods(self) -> Methods:
        return by_name(AnnealLayout)

    @property
    def presenter(self) -> LayoutPresenter:
        return LayoutPresenter(self)

    def auto_methods(self) -> list[str]:
        return ["qubo", "anneal"] if self.size <= _SMALL else ["anneal"]

    def read_start(self, start: Any) -> Layout:
        return self.assign(getattr(start, "assignment", start))

    def improve(self, start: Layout, deadline: float) -> Layout:
        return self.assign(descend(self, start.assignment, deadline))

    def read_solution(self, path: PathLike) -> Layout:
        """Read a QAPLIB ``.sln`` file, and price it.

        Some list each location's facility instead. The cost that they state tells which.
        """
        places, stated = read_sln(Path(path), self.size)
        direct, inverse = self.assign(places), self.assign(places.argsort())
        return inverse if inverse.cost == stated != direct.cost else direct
