"""A model's data, and what values for its variables cost and violate."""

import copy
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from penalties.encoding.penalty_model import PenaltyModel
from penalties.modelling.model import Model, Variables
from penalties.modelling.values import Values
from penalties.presolve.flattening import grid_of, program_of
from qubo_place.core.errors import InputError, WrongArgument
from qubo_place.core.problem import Breach, Problem
from qubo_place.core.text import counted
from samplers.constrained.program import Program


class ModelInstance(Problem[Values]):
    """All of `ModelProblem` that its methods and its formulation work on."""

    def __init__(self, model: Model, maximize: bool = False) -> None:
        self.model = copy.copy(model)  # later changes to the user's model must not reach a result
        self.model.families, self.model.variables = dict(model.families), dict(model.variables)
        self.maximizing = self.model.maximizing = model.maximizing or maximize

    @cached_property
    def program(self) -> Program:
        return program_of(self.model)

    def solution(self, x: np.ndarray) -> Values:
        """Price values for the `program`. The cost is infinite if they break a bound or a hard row."""
        program, (origins, steps) = self.program, grid_of(self.model)
        violation, cost = program.judge(x)
        allowed = ((program.low <= x) & (x <= program.high) & ((x == np.rint(x)) | ~program.integral)).all()
        return Values.of(
            self.model, origins + steps * x, self.sign * cost + 0.0 if allowed and not violation else math.inf
        )

    def program_values(self, given: Mapping[Any, Any]) -> np.ndarray:
        """Return values by label, or arrays by name, as the `program` has them. Those left out are NaN."""
        model, x = self.model, np.full(self.model.size, np.nan)
        if not hasattr(given, "keys"):
            raise WrongArgument(
                f"Expected values by variable, such as an earlier solution, got {type(given).__name__}."
            )
        known = {label: at for at, label in enumerate(model.labels or model.variables)}
        for name, value in given.items():
            if name not in known and name not in model.constants:
                raise InputError(f"The model has no variable {name!r}.")
            try:
                if model.labels is None:
                    x[model.variables[name].indices] = _in_order(model.variables[name], value)
                elif name in known:
                    x[known[name]] = value
            except (TypeError, ValueError) as error:
                raise InputError(f"The values for {name!r} do not fit: {error}.") from None
        origins, steps = grid_of(model)
        return (x - origins) / steps

    def evaluate(self, **arrays: ArrayLike) -> Values:
        """Price values for the model's arrays, by name. The cost is infinite if they break a rule."""
        if arrays.keys() != self.model.variables.keys():
            raise InputError(
                f"Give a value for each of {', '.join(self.model.variables)}, got {', '.join(arrays)}."
            )
        return self.solution(self.program_values(arrays))

    def read_start(self, start: Any) -> Values | None:
        x = self.program_values(start)
        return None if np.isnan(x).any() else self.solution(x)

    def violation(self, solution: Values) -> float:
        return self.program.judge(self.program_values(solution))[0]

    def breaches(self, solution: Values) -> list[Breach]:
        program = self.program
        amounts = program.violations(self.program_values(solution))
        costs = np.where(program.soft > 0, program.soft * amounts ** (1 + program.squared), np.inf)
        rows = np.flatnonzero(amounts)
        return list(map(Breach, self.row_names(rows), amounts[rows].tolist(), costs[rows].tolist()))

    def count_terms(self) -> int:
        """Count without the wait for `program`."""
        sides = (family.constraint.expression for family in self.model.families.values())
        return sum(len(side.rows.row) for side in (self.model.objective, *sides))

    def row_names(self, rows: Iterable[int]) -> list[Hashable]:
        """Name some of the `program`'s rows."""
        families = list(self.model.families.items())
        ends = np.cumsum([0, *(len(family.constraint.low) for _, family in families)])
        places = ((int(np.searchsorted(ends, row, "right")) - 1, row) for row in rows)
        return [families[at][1].row_name(families[at][0], row - ends[at]) for at, row in places]

    def closest_sample(self, model: PenaltyModel, bits: np.ndarray) -> Values:
        origins, steps = grid_of(self.model)
        reads = (model.compiled.values(bits.T.astype(np.float64)).T - origins) / steps
        return self.solution(min(reads, key=self.program.judge))

    def defining_data(self) -> Iterable[object]:
        model = self.model.by_label() if self.model.by_label else self.model
        yield model.maximizing, model.labels
        yield from astuple(model.objective.rows)
        for block in model.variables.values():
            yield from (
                block.name,
                block.shape,
                block.start,
                block.low,
                block.high,
                block.encoding,
                block.step,
            )
        for name, family in model.families.items():
            yield name, family.encoding, family.squared
            yield from (family.soft, family.constraint.low, family.constraint.high)
            yield from astuple(family.constraint.expression.rows)

    @cached_property
    def _judge(self) -> PenaltyModel:
        return PenaltyModel(self.model, "prices")

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if not self.fits_in_bits:
            return np.empty(0)
        judged = self._judge.evaluate(rng.integers(0, 2, (count, self._judge.size), np.int8))
        return self._judge.compiled.sign * judged.costs[judged.feasible]

    def describe(self) -> str:
        rows = sum(len(family.constraint.low) for family in self.model.families.values())
        sense = "maximise" if self.maximizing else "minimise"
        return f"{sense} over {counted(self.model.size, 'variable')}, under {counted(rows, 'constraint')}"

    @property
    def fits_in_bits(self) -> bool:
        return all(
            block.step and np.isfinite(block.high - block.low).all()
            for block in self.model.variables.values()
        )


def _in_order(block: Variables, value: Any) -> np.ndarray:
    """Flatten an array of values. A Series or a frame is matched with the labels of the block's axes."""
    for at, (axis, labels) in enumerate(zip(block.axes, getattr(value, "axes", ()), strict=False)):
        if axis.labels and len(labels.difference(axis.labels)):
            raise ValueError(f"the model has no label {labels.difference(axis.labels)[0]!r} on that axis")
        value = value.reindex(axis.labels, axis=at) if axis.labels else value
    numbers = np.asarray(value, np.float64)
    if numbers.shape not in ((), block.shape):
        raise ValueError(f"their shape is {numbers.shape}, and must be {block.shape}")
    return np.broadcast_to(numbers, block.shape).ravel()
