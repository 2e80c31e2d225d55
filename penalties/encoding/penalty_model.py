"""An objective and its constraint families, kept apart until a BQM is asked for."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import dimod
import numpy as np
from scipy import sparse

from penalties.encoding.compilation import compile_model
from penalties.encoding.expansion import Expansion, to_dimod
from penalties.encoding.multipliers import Multipliers
from penalties.encoding.rows import Squares
from penalties.encoding.weight_rules import RULES, FlipBounds
from penalties.modelling.model import Model, one_of
from penalties.modelling.polynomials import Polynomials
from penalties.modelling.values import Values

Weights = Mapping[str, float] | float | str | None

# Safe weights exceed their bound by this factor, so that rounding cannot make a tie of it.
MARGIN = 1.05
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Evaluation:
    """Samples as the original constraints judge them. ``costs`` are to be minimised."""

    costs: np.ndarray
    violations: dict[str, np.ndarray]  # for each family, the number of violated rows a sample

    @cached_property
    def feasible(self) -> np.ndarray:
        return sum(self.violations.values(), np.zeros(len(self.costs), int)) == 0


@dataclass(frozen=True)
class DefaultWork:
    """The work of a search without a time limit: sampler calls, and the size of each.

    Where long anneals pay but short ones teach as much, each round's sweeps grow by a factor.
    """

    rounds: int
    reads: int
    sweeps: int
    growth: float = 1.0
    longest: float = math.inf

    def sweeps_in(self, number: int) -> int:
        """Return the sweeps of a round, counted from 0."""
        return int(min(self.sweeps * self.growth ** min(number, 200), self.longest))


class PenaltyModel:
    """A model encoded in bits. A formulation subclasses it to decode, and to steer, in its own way.

    A BQM's variables are the bits' indices, or a dimod model's own labels.
    """

    #: Whether its BQMs will be embedded. A search then keeps weights lower, since they strain chains.
    on_hardware = False

    def __init__(self, model: Model, inequalities: str = "slack", presolve: bool = False) -> None:
        self.source, self.compiled = model, compile_model(model, inequalities, presolve)
        self._asked_encoding = inequalities
        #: Whether its rows or families differ from the model's as it was listed.
        self.presolved = self.compiled.presolved or model.unmerged is not None
        self.size = self.compiled.size
        #: The encoding of inequalities, or None if no row needed one.
        self.inequalities = self.compiled.inequalities
        ends = np.cumsum([len(squares) for squares in self.compiled.squares.values()], dtype=int)
        #: Where each family's rows lie among all `squares`.
        self.places = {
            name: slice(end - len(squares), end)
            for (name, squares), end in zip(self.compiled.squares.items(), ends, strict=True)
        }

    def suiting(self, given: Weights) -> "PenaltyModel":
        """Return the model that multipliers were tuned on: this, or a close relative.

        That is the same without presolve, or with the slack that a price search gave to big-M rows.
        """
        if not isinstance(given, Multipliers):
            return self
        if (given.inequalities, self._asked_encoding) == ("mixed", "prices"):
            return PenaltyModel(self.source, "mixed", presolve=True)
        if not self.presolved or given.presolved is not False:
            return self
        source = self.source.unmerged() if self.source.unmerged else self.source
        asked = "prices" if self._asked_encoding == "mixed" else self._asked_encoding
        return PenaltyModel(source, given.inequalities or asked)

    def impossible_rows(self) -> list[str]:
        """Name the hard rows that no values within the variables' bounds can meet."""
        return [
            str(family.row_name(name, row))
            for name, family in self.source.families.items()
            if family.soft is None
            for row in np.flatnonzero(self.compiled.checks[name].impossible()).tolist()
        ]

    @property
    def families(self) -> list[str]:
        """The names that take a multiplier."""
        return list(self.places)

    @cached_property
    def squares(self) -> Squares:
        return Squares.stack(list(self.compiled.squares.values()))

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The linear terms of all `squares`."""
        return self.squares.rows.matrix(self.size)

    def plain_objective(self) -> Polynomials:
        """Return what a BQM minimises beside its penalties, before any search has shaped it."""
        return self.compiled.objective

    def default_weights(self) -> dict[str, float]:
        """Return weights under which any violation outweighs the objective's whole range.

        The ground state is then feasible and optimal, unless inequalities are left without slack.
        """
        reach = float(np.abs(self.plain_objective().coefficient).sum()) or 1.0
        return {
            name: MARGIN * reach / (squares.gap.min() if len(squares) else 1.0)
            for name, squares in self.compiled.squares.items()
        }

    def rule_weights(self, rule: str) -> dict[str, float]:
        """Return the weights of a fixed rule: sum, max, verma-lewis, momc, moc or dimod."""
        one_of("The weight rule", rule, RULES)
        count = len(self.squares)
        plain = Expansion(self.size, self.plain_objective(), self.matrix, self.squares.rows.constant)
        objective = FlipBounds.of(*plain.vectors(np.zeros(count), np.zeros(count))[:2])

        def penalty(name: str) -> FlipBounds:
            squares = self.compiled.squares[name]
            alone = Expansion(
                self.size, Polynomials.linear([0]), squares.rows.matrix(self.size), squares.rows.constant
            )
            return FlipBounds.of(
                *alone.vectors(*squares.coefficients(np.ones(len(squares)), np.zeros(len(squares))))[:2]
            )

        return {name: float(RULES[rule](objective, partial(penalty, name))) or 1.0 for name in self.families}

    def check_multipliers(self, given: Weights) -> Multipliers:
        """Read a mapping, one weight for all families, or a rule's name. Some weights may be missing."""
        if isinstance(given, str):
            given = self.rule_weights(given)
        elif given is not None and not isinstance(given, Mapping):
            given = dict.fromkeys(self.families, given)
        multipliers = given if isinstance(given, Multipliers) else Multipliers(dict(given or {}))
        if multipliers.inequalities not in (None, self.inequalities):
            raise ValueError(
                f"These multipliers were tuned with inequalities={multipliers.inequalities!r}. "
                "Formulate the model with that too."
            )
        for name in (*multipliers.weights, *multipliers.prices, *multipliers.extra_weights):
            one_of("A multiplier's family", name, self.families)
        weights = {name: float(weight) for name, weight in multipliers.weights.items()}
        for name, weight in weights.items():
            if not 0 <= weight <= 1e250:
                raise ValueError(f"The weight of {name!r} must be finite, from 0 to 1e250, got {weight}.")
        for name, values in (*multipliers.prices.items(), *multipliers.extra_weights.items()):
            rows = len(self.compiled.squares[name])
            if np.shape(values) != (rows,) or not np.isfinite(values).all():
                raise ValueError(
                    f"These multipliers do not fit: family {name!r} needs {rows} finite numbers, and they "
                    f"hold {np.size(values)}. They were tuned for another model or encoding."
                )
        return replace(multipliers, weights=weights, inequalities=self.inequalities, presolved=self.presolved)

    @staticmethod
    def shaping(shaping: Mapping[str, np.ndarray], name: str, count: int) -> np.ndarray:
        """Return one of a formulation's own arrays, if it fits this model."""
        values = shaping.get(name, np.empty(0))
        if np.shape(values) != (count,) or not np.isfinite(values).all():
            raise ValueError(
                f"These multipliers do not fit: {name!r} needs {count} finite numbers. They were "
                "tuned for another problem."
            )
        return values

    def complete(self, given: Weights) -> Multipliers:
        """Check multipliers, and fill in the missing weights with the defaults."""
        multipliers = self.check_multipliers(given)
        if len(multipliers.weights) == len(self.places):
            return multipliers
        return replace(multipliers, weights=self.default_weights() | multipliers.weights)

    def to_bqm(self, multipliers: Weights = None) -> dimod.BinaryQuadraticModel:
        """Build the BQM, which is always minimised.

        ``multipliers`` is a weight for some or all families, one number for all of them, a rule's
        name, or the `Multipliers` of a search. Missing weights are the defaults.
        """
        model = self.suiting(multipliers)
        return model.build(model.complete(multipliers))

    def cover(self) -> dimod.BinaryQuadraticModel:
        """Return a BQM that has every variable and coupling that any multipliers can give."""
        # Unrelated weights keep terms from cancelling.
        weights = np.random.default_rng(0).uniform(1, 2, len(self.families)).tolist()
        return self.to_bqm(dict(zip(self.families, weights, strict=True)))

    def build(
        self, multipliers: Multipliers, kept: np.ndarray | None = None, objective: Polynomials | None = None
    ) -> dimod.BinaryQuadraticModel:
        """Build from complete multipliers. A formulation may drop bits or swap the objective."""
        weights, prices = np.empty(len(self.squares)), np.zeros(len(self.squares))
        for name, place in self.places.items():
            weights[place] = multipliers.weights[name] + multipliers.extra_weights.get(name, 0.0)
            prices[place] = multipliers.prices.get(name, 0.0)
        expansion, labels = None, self.compiled.labels
        if kept is not None or objective is not None:
            objective = self.compiled.objective if objective is None else objective
            expansion = Expansion(self.size, objective, self.matrix, self.squares.rows.constant, kept)
        if kept is not None:
            labels = kept.tolist() if labels is None else [labels[bit] for bit in kept]
        return to_dimod(
            (expansion or self._expansion).vectors(*self.squares.coefficients(weights, prices)), labels
        )

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(self.size, self.compiled.objective, self.matrix, self.squares.rows.constant)

    def default_work(self) -> DefaultWork:
        """Return the default work, which follows from the model's size alone."""
        if not len(self.squares):
            return DefaultWork(rounds=1, reads=64, sweeps=2000)
        terms = self.size + len(self.compiled.objective.row) // 16 + len(self.squares.rows.row) // 4
        terms += int((np.diff(self.matrix.indptr).astype(np.int64) ** 2).sum()) // 96
        return DefaultWork(rounds=int(np.clip(160_000 // terms, 80, 350)), reads=64, sweeps=300)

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

    def bits(self, sampleset: dimod.SampleSet) -> np.ndarray:
        """Return samples of either vartype as ``[sample, bit]``, in the record's order."""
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
        missing = ~self.may_be_missing()
        missing[columns] = False
        if missing.any() and len(record):
            raise ValueError(f"The sample set lacks {missing.sum()} of the model's {self.size} variables.")
        bits = np.zeros((len(record), self.size), np.int8)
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
        values = np.rint(self.compiled.values(column)[:, 0]).astype(np.int64)
        soft = sum(float(soft.cost(column)[0]) for soft in self.compiled.soft)
        cost = (
            float(self.source.objective.rows(values[:, None].astype(np.float64))[0, 0])
            + self.compiled.sign * soft
        )
        return Values.of(self.source, values, cost)

    def repair(self, bits: np.ndarray) -> object:
        """Return what local search can start from, given a sample that need not be feasible; or None."""
        return None

    def violations(self, sampleset: dimod.SampleSet) -> dict[str, np.ndarray]:
        """Count, for each family, the rows that each sample of the record violates."""
        return self.evaluate(self.bits(sampleset)).violations

    def feasible(self, sampleset: dimod.SampleSet) -> dimod.SampleSet:
        """Return the rows that satisfy every constraint. There may be none."""
        record = sampleset.record[self.evaluate(self.bits(sampleset)).feasible]
        return dimod.SampleSet(record, sampleset.variables, dict(sampleset.info), sampleset.vartype)

    def decode(self, sampleset: dimod.SampleSet) -> list[Any]:
        """Return the solutions of the feasible rows exactly as drawn, best first."""
        bits = self.bits(sampleset)
        judged = self.evaluate(bits)
        return [
            self.solution(bits[row])
            for row in np.argsort(judged.costs, kind="stable")
            if judged.feasible[row]
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size} bits; families: {', '.join(self.families) or 'none'})"

    def _repr_latex_(self) -> str:
        return self.source._repr_latex_()
