"""An objective and its constraint families, kept apart until a BQM is asked for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dimod
import numpy as np

from penalties.encoding.encoded import EncodedModel
from penalties.encoding.multipliers import KEPT, OFFSETS, ONES, Multipliers
from penalties.encoding.offsets import find_offsets, with_offsets
from penalties.encoding.rows import EQUAL
from penalties.encoding.spelling import Choices
from penalties.encoding.terms import Terms
from penalties.encoding.weight_rules import RULES, FlipBounds
from penalties.encoding.weighted import NUMBERED, QuboSize, Weighted
from penalties.modelling.model import Model, one_of
from penalties.modelling.polynomials import Polynomials

Weights = Mapping[str, float] | float | str | None

# Safe weights exceed their bound by this factor, so that rounding cannot make a tie of it.
MARGIN = 1.05
# A bit that was left out is held by so many of the first temperature.
_HOLD = 50


@dataclass(frozen=True)
class DefaultWork:
    """The work of a search without a time limit: sampler calls, the size of each, and its most sweeps."""

    rounds: int
    reads: int
    sweeps: int
    longest: float = math.inf


class PenaltyModel(EncodedModel):
    """A model encoded in bits. A formulation subclasses it to decode, and to steer, in its own way.

    A BQM's variables are the bits' indices, or a dimod model's own labels.
    """

    #: Whether its BQMs will be embedded. A search then keeps weights lower, since they strain chains.
    on_hardware = False
    #: Whether a search is for a sampler elsewhere, which gains from fewer bits and more feasible reads.
    portable = False
    #: The most bits that a search may keep in a round, and when it must be done with the relaxation.
    most_bits = relax_until = math.inf

    def __init__(
        self,
        model: Model,
        inequalities: str = "slack",
        presolve: bool = False,
        integers: str = "binary",
        continuous_step: float | None = None,
    ) -> None:
        super().__init__(model, Choices(inequalities, presolve, integers, continuous_step))
        #: Whether its rows, families or bits differ from the model's as it was listed.
        self.presolved = self.compiled.presolved or model.by_label is not None
        self._relative: PenaltyModel | None = None
        self._shaped: tuple[object, tuple[np.ndarray, ...], Terms] | None = None
        self._restricted: tuple[Terms, np.ndarray, np.ndarray, Terms] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_shaped": None, "_restricted": None}

    def suiting(self, given: Weights) -> "PenaltyModel":
        """Return the model that multipliers are meant for: this, or the same one encoded otherwise."""
        source, choices = self.source, self.choices
        if isinstance(given, Multipliers) and given.presolved is False and self.presolved:
            asked = "prices" if choices.inequalities == "mixed" else choices.inequalities
            source, choices = (
                source.by_label() if source.by_label else source,
                Choices(given.inequalities or asked),
            )
        elif isinstance(given, Multipliers) and given.presolved is not None and choices.presolve:
            if (given.inequalities, choices.inequalities) == ("mixed", "prices"):
                choices = choices._replace(inequalities="mixed")
            integers = given.integers or choices.integers
            choices = choices._replace(integers=integers, continuous_step=given.continuous_step)
        if isinstance(given, Mapping) and given.keys() - self.places.keys() and source.by_label:
            by_label = source.by_label()
            source = by_label if given.keys() & (by_label.families.keys() - self.places.keys()) else source
        if source is self.source and choices == self.choices:
            return self
        self._relative = PenaltyModel(source, *choices)
        return self._relative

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
        plain = self.terms_of(self.plain_objective())
        pairs = plain.pairs.tocoo()
        objective = FlipBounds.of(plain.linear, (pairs.row, pairs.col, pairs.data))

        def penalty(name: str) -> FlipBounds:
            squares = self.compiled.squares[name]
            alone = Terms.of(self.size, Polynomials.linear([0]), squares.rows, squares.kind == EQUAL)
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
        return replace(
            multipliers,
            weights=weights,
            inequalities=self.inequalities,
            presolved=self.presolved,
            integers=self.compiled.integers,
            continuous_step=self.choices.continuous_step,
        )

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

    def to_bqm(self, multipliers: Weights = None, reduced: bool = False) -> dimod.BinaryQuadraticModel:
        """Build the BQM, which is always minimised.

        ``multipliers`` is a weight for some or all families, one number for all of them, a rule's
        name, or the `Multipliers` of a search. Missing weights are the defaults. Bits that the search
        left out are held at their values by a bias of their own, or dropped if ``reduced``.
        """
        model = self.suiting(multipliers)
        complete = model.complete(multipliers)
        if reduced or KEPT not in complete.shaping:
            return model.weighted(complete).to_bqm()
        return model.weighted(complete).to_whole_bqm(_HOLD / min(complete.beta_range or [math.inf]))

    def cover(self, shaping: dict[str, np.ndarray] | None = None) -> dimod.BinaryQuadraticModel:
        """Return a BQM with every variable and coupling of any multipliers, or of any with this shaping."""
        # Unrelated weights keep terms from cancelling.
        weights = np.random.default_rng(0).uniform(1, 2, len(self.families)).tolist()
        shaping = find_offsets(self.terms) if shaping is None else shaping
        multipliers = Multipliers(dict(zip(self.families, weights, strict=True)), shaping=shaping)
        return self.to_bqm(multipliers, reduced=True)

    def weighted(
        self, multipliers: Multipliers, kept: np.ndarray | None = None, objective: Polynomials | None = None
    ) -> Weighted:
        """Apply complete multipliers. A formulation may drop bits, which are then 0, or swap the cost."""
        weights, prices = np.empty(len(self.squares)), np.zeros(len(self.squares))
        for name, place in self.places.items():
            weights[place] = multipliers.weights[name] + multipliers.extra_weights.get(name, 0.0)
            prices[place] = multipliers.prices.get(name, 0.0)
        shaping, others = multipliers.shaping, np.zeros(self.size, np.int8)
        terms = self.shaped_terms(shaping, objective)
        if KEPT in shaping:
            others[_indices(shaping, ONES, self.size)] = 1
            kept = np.unique(_indices(shaping, KEPT, self.size))
            others[kept] = 0
        if kept is not None and len(kept) < self.size:
            known = self._restricted
            if not (known and known[0] is terms and _same((kept, others), known[1:3])):
                known = self._restricted = terms, kept, others, terms.restricted(kept, others)
            terms = known[3]
        kept = np.arange(self.size) if kept is None else kept
        return Weighted(
            terms, *self.squares.coefficients(weights, prices), kept, others, self.compiled.labels
        )

    def shaped_terms(self, shaping: Mapping[str, np.ndarray], objective: Polynomials | None = None) -> Terms:
        """Return the terms with this objective, and with any offsets."""
        offsets = tuple(shaping[name] for name in OFFSETS if name in shaping)
        if self._shaped is None or self._shaped[0] is not objective or not _same(offsets, self._shaped[1]):
            terms = self.terms if objective is None else self.terms_of(objective)
            if offsets:
                bits, rows = map(partial(_indices, shaping), OFFSETS, (self.size, len(self.squares)))
                terms = with_offsets(terms, bits, rows, self.shaping(shaping, OFFSETS[2], len(bits)))
            self._shaped = objective, offsets, terms
        return self._shaped[2]

    def qubo_size(self, multipliers: Multipliers) -> QuboSize:
        """Measure the QUBO of complete multipliers."""
        free = self.bounded.low < self.bounded.high if KEPT in multipliers.shaping else np.ones(self.size)
        coldest = 1 / max(multipliers.beta_range) if multipliers.beta_range else None
        return self.weighted(multipliers).size(int(free.sum()), coldest)

    def default_work(self) -> DefaultWork:
        """Return the default work, which follows from the model's size alone."""
        if not len(self.squares):
            return DefaultWork(rounds=1, reads=64, sweeps=2000)
        rounds = int(np.clip(160_000 // self.effort, 80, 350))
        return DefaultWork(rounds, reads=64, sweeps=300)

    def sampleset(
        self, drawn: dimod.SampleSet, bits: np.ndarray, multipliers: Multipliers
    ) -> dimod.SampleSet:
        """Return a round's reads over the variables of `to_bqm`, whichever ones the sampler was given."""
        kept = np.arange(self.size) if KEPT in multipliers.shaping else self.weighted(multipliers).kept
        labels = (
            kept.tolist() if self.compiled.labels is None else [self.compiled.labels[bit] for bit in kept]
        )
        if not drawn.info.get(NUMBERED) and len(drawn.variables) == len(labels):
            return drawn
        info = {name: value for name, value in drawn.info.items() if name != NUMBERED}
        return dimod.SampleSet.from_samples(
            (bits[:, kept], labels), dimod.BINARY, info=info, **drawn.data_vectors
        )

    def _reader(self, sampleset: dimod.SampleSet) -> "PenaltyModel":
        """`to_bqm` may have built another encoding, with other bits."""
        other = self._relative
        if other is None or len(sampleset.variables) != other.size:
            return self
        return other if other.size != self.size or other.compiled.labels != self.compiled.labels else self

    def violations(self, sampleset: dimod.SampleSet) -> dict[str, np.ndarray]:
        """Count, for each family, the rows that each sample of the record violates."""
        model = self._reader(sampleset)
        return model.evaluate(model.bits(sampleset)).violations

    def feasible(self, sampleset: dimod.SampleSet) -> dimod.SampleSet:
        """Return the rows that satisfy every constraint. There may be none."""
        model = self._reader(sampleset)
        record = sampleset.record[model.evaluate(model.bits(sampleset)).feasible]
        return dimod.SampleSet(record, sampleset.variables, dict(sampleset.info), sampleset.vartype)

    def decode(self, sampleset: dimod.SampleSet) -> list[Any]:
        """Return the solutions of the feasible rows exactly as drawn, best first."""
        model = self._reader(sampleset)
        judged = model.evaluate(bits := model.bits(sampleset))
        return [
            model.solution(bits[row])
            for row in np.argsort(judged.costs, kind="stable")
            if judged.feasible[row]
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size} bits; families: {', '.join(self.families) or 'none'})"

    def _repr_latex_(self) -> str:
        return self.source._repr_latex_()


def _same(arrays: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> bool:
    return len(arrays) == len(others) and all(map(np.array_equal, arrays, others))


def _indices(shaping: Mapping[str, np.ndarray], name: str, count: int) -> np.ndarray:
    values = shaping.get(name)
    if values is None or np.ndim(values) != 1 or not ((values >= 0) & (values < count)).all():
        raise ValueError(
            f"These multipliers do not fit: {name!r} needs numbers below {count}. They were tuned for "
            "another problem."
        )
    return values.astype(np.int64)
