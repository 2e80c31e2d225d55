"""A model in bits: its rows, and how samples of those bits are read and judged."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dimod
import numpy as np

from penalties.encoding.compilation import compile_model
from penalties.encoding.fixing import presolved_bits
from penalties.encoding.rows import EQUAL, Squares
from penalties.encoding.spelling import Choices
from penalties.encoding.terms import Terms
from penalties.encoding.weighted import Weighted
from penalties.modelling.model import Model
from penalties.modelling.polynomials import Polynomials
from penalties.modelling.values import Values
from samplers.constrained.program import Program

_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Evaluation:
    """Samples as the original constraints judge them. ``costs`` are to be minimised."""

    costs: np.ndarray
    violations: dict[str, np.ndarray]  # for each family, the number of violated rows a sample

    @cached_property
    def feasible(self) -> np.ndarray:
        return sum(self.violations.values(), np.zeros(len(self.costs), int)) == 0


class EncodedModel:
    """All of `PenaltyModel` that needs no multipliers."""

    def __init__(self, model: Model, choices: Choices) -> None:
        self.source, self.choices, self.compiled = model, choices, compile_model(model, choices)
        self.size = self.compiled.size
        #: The encoding of inequalities, or None if no row needed one.
        self.inequalities = self.compiled.inequalities
        ends = np.cumsum([len(squares) for squares in self.compiled.squares.values()], dtype=int)
        #: Where each family's rows lie among all `squares`.
        self.places = {
            name: slice(end - len(squares), end)
            for (name, squares), end in zip(self.compiled.squares.items(), ends, strict=True)
        }

    def impossible_rows(self) -> list[str]:
        """Name the hard rows that no values within the variables' bounds can meet."""
        return [
            str(family.row_name(name, row))
            for name, family in self.source.families.items()
            if family.soft is None and not len(self.compiled.grid)  # a value may lie off the grid
            for row in np.flatnonzero(self.compiled.checks[name].impossible()).tolist()
        ]

    @property
    def families(self) -> list[str]:
        """The names that take a multiplier."""
        return list(self.places)

    @cached_property
    def squares(self) -> Squares:
        return Squares.stack(list(self.compiled.squares.values()))

    def terms_of(self, objective: Polynomials) -> Terms:
        return Terms.of(self.size, objective, self.squares.rows, self.squares.kind == EQUAL)

    @cached_property
    def terms(self) -> Terms:
        """The model's own objective, and all `squares`."""
        return self.terms_of(self.compiled.objective)

    @cached_property
    def bounded(self) -> Program:
        """The model over bits, with the bounds that presolve leaves them."""
        return presolved_bits(self.terms, self.squares.kind)

    @property
    def effort(self) -> int:
        """A measure of one sweep's work."""
        return self.size + len(self.compiled.objective.row) // 16 + len(self.squares.rows.row) // 4

    def bit_names(self, labels: Sequence[Hashable]) -> list[str]:
        """Say what each of a BQM's variables stands for."""
        if self.compiled.labels is not None:
            return list(map(str, labels))
        names: list[str] = []
        for purpose, owners, places in self.compiled.runs:
            block = self.source.variables.get(purpose)
            shape = (owners.max(initial=0) + 1,) if block is None else block.shape or (1,)
            indices = np.transpose(np.unravel_index(owners, shape)).tolist()
            spelt = block is None or (
                block.encoding != "binary" or (block.low != 0).any() or (block.high != 1).any()
            )
            names += [
                (block.element(tuple(index)) if block and block.shape else f"{purpose}{index}")
                + (f" bit {place}" if spelt else "")
                for index, place in zip(indices, places.tolist(), strict=True)
            ]
        return [names[bit] for bit in labels]  # type: ignore[call-overload]

    def may_be_missing(self) -> np.ndarray:
        """Say which bits a BQM of this model may leave out. They then count as zero."""
        return np.zeros(self.size, bool)

    def bits(self, sampleset: dimod.SampleSet, of: Weighted | None = None) -> np.ndarray:
        """Return samples of either vartype as ``[sample, bit]``, in the record's order.

        ``of`` is the QUBO that they were drawn from, which knows the bits that it left out.
        """
        labels, record = sampleset.variables, sampleset.record.sample
        if not ((record == 1) | (record == (0 if sampleset.vartype is dimod.BINARY else -1))).all():
            raise ValueError(f"The sample set holds values that are not {sampleset.vartype.name}.")
        if self.compiled.labels is not None:
            columns = np.array([self._bit_of.get(label, -1) for label in labels], int)
        else:
            columns = (
                np.arange(len(labels))
                if labels.is_range
                else np.array([label if isinstance(label, int | np.integer) else -1 for label in labels], int)
            )
        strays = np.flatnonzero((columns < 0) | (columns >= self.size))
        if len(strays):
            raise ValueError(
                f"The sample set has a variable {labels[int(strays[0])]!r} that this model lacks."
            )
        missing = ~self.may_be_missing() if of is None else np.isin(np.arange(self.size), of.kept)
        missing[columns] = False
        if missing.any() and len(record):
            raise ValueError(f"The sample set lacks {missing.sum()} of the model's {self.size} variables.")
        bits = np.tile(np.zeros(self.size, np.int8) if of is None else of.others, (len(record), 1))
        bits[:, columns] = record == 1
        return bits

    @cached_property
    def _bit_of(self) -> dict[Hashable, int]:
        return {label: bit for bit, label in enumerate(self.compiled.labels or ())}

    def evaluate(self, bits: np.ndarray) -> Evaluation:
        """Judge ``bits[sample, bit]``. No energy that a sampler reports is trusted."""
        costs = np.empty(len(bits))
        violations = {name: np.empty(len(bits), int) for name in self.compiled.checks}
        stride = max(1, _CELLS_AT_ONCE // max(1, self.size, len(self.squares)))
        for first in range(0, len(bits), stride):
            some = slice(first, first + stride)
            columns = np.ascontiguousarray(bits[some].T).astype(np.float64)
            costs[some] = self.costs(columns)
            for name, check in self.compiled.checks.items():
                violations[name][some] = check.violated(columns).sum(axis=0)
        return Evaluation(costs, violations)

    def costs(self, columns: np.ndarray) -> np.ndarray:
        """Return the cost, to be minimised, of each ``columns[bit, sample]``."""
        return self.compiled.cost(columns)[0] + sum(soft.cost(columns) for soft in self.compiled.soft)

    def solution(self, bits: np.ndarray) -> Any:
        """Decode one feasible sample exactly as it is."""
        column = bits[:, None].astype(np.float64)
        values = self.compiled.values(column)[:, 0]
        for block in self.source.variables.values():
            own = values[block.indices]
            values[block.indices] = np.rint(own) if block.step else own.clip(block.low, block.high)
        soft = sum(float(soft.cost(column)[0]) for soft in self.compiled.soft)
        cost = (
            float(self.source.objective.rows(values[:, None].astype(np.float64))[0, 0])
            + self.compiled.sign * soft
        )
        return Values.of(self.source, values, cost)

    def repair(self, bits: np.ndarray) -> object:
        """Return what local search can start from, given a sample that need not be feasible; or None."""
        return None
