"""A model's values in words and tables."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from penalties.modelling.model import Model
from penalties.modelling.values import Values
from qubo_place.core.presenter import Presenter, Table
from qubo_place.core.text import abbreviated


class ValuesPresenter(Presenter[Model, Values]):
    def _elements(self, solution: Values) -> Iterable[tuple[str, float]]:
        if self.problem.labels is not None:
            yield from ((str(label), value) for label, value in solution.items())
            return
        for name, block in self.problem.variables.items():
            yield from (
                (block.element(index), value.item()) for index, value in np.ndenumerate(solution[name])
            )

    def headline(self, solution: Values) -> tuple[str, str]:
        return "Values not 0", abbreviated(
            [f"{name} = {value}" for name, value in self._elements(solution) if value], 12
        ) or "none"

    def to_data(self, solution: Values) -> dict[str, Any]:
        # JSON's keys are text, which must not make one variable of 1 and "1".
        key = str if len(set(map(str, solution))) == len(solution) else repr
        values = {key(name): np.asarray(values).tolist() for name, values in solution.items()}
        labels = {
            name: [axis.labels and list(map(str, axis.labels)) for axis in block.axes]
            for name, block in self.problem.variables.items()
            if any(axis.labels for axis in block.axes)
        }
        return {"values": values} | ({"labels": labels} if labels else {})

    def from_data(self, data: dict[str, Any]) -> Values:
        model = self.problem
        names = [*(model.variables if model.labels is None else model.labels), *model.constants]
        by_key = {repr(name): name for name in names}
        by_key |= {} if data["values"].keys() <= by_key.keys() else {str(name): name for name in names}
        return Values({by_key.get(key, key): value for key, value in data["values"].items()}, math.nan)

    def table(self, solution: Values) -> Table:
        return [("variable", "value"), *self._elements(solution)]
