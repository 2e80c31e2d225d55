"""The textbook QUBO of k-median: a bit for each client and site, and one for each site."""

from dataclasses import replace
from functools import cached_property

import dimod
import numpy as np

from penalties.encoding.expansion import BYTES_A_COUPLING, MOST_COUPLINGS
from penalties.encoding.fixing import presolved_bits
from penalties.encoding.memory import check_memory
from penalties.encoding.multipliers import KEPT, Multipliers
from penalties.encoding.penalty_model import MARGIN, DefaultWork, PenaltyModel
from penalties.encoding.weighted import Weighted
from penalties.modelling.model import Model
from penalties.modelling.polynomials import Polynomials
from penalties.search.feedback import Proposals
from penalties.search.prices import learn_prices
from qubo_place.core.errors import InputError
from qubo_place.core.formulation import Formulation
from qubo_place.problems.location.assignment_prices import LINEAR_SHARE, AssignmentPrices, savings, split_bits
from qubo_place.problems.location.instance import KMedianInstance, Placement
from samplers.constrained.program import Program

MOST_PAIRS = 1_000_000
#: Saved multipliers may have a price on each unit of a site's load under this key.
LOAD_PRICES = "tolls"


class AssignmentModel(Formulation[KMedianInstance]):
    """``x[i, j]``, bit ``i * sites + j``, sends client i to site j. ``y[j]`` follows them and opens j.

    The families are ``onehot``, ``k_count`` and ``cover``; none needs slack. A forbidden pair has no
    bit in the BQM. With ``prune``, neither has a pair far beyond its client's learnt price.

    The problem's rules add ``already_open``, and ``capacity``, whose slack bits come last.
    """

    def __init__(self, problem: KMedianInstance, prune: bool = False, inequalities: str = "slack") -> None:
        clients, sites = problem.space.shape
        if clients * sites > MOST_PAIRS:
            raise InputError(
                f"The assignment form would have {clients * sites:,} variables; the limit is "
                f"{MOST_PAIRS:,}. Use the method 'anneal', or the QUBO method 'compact'."
            )
        self.problem, self.prune = problem, prune
        #: ``[client, site]``, weighted, and infinite where forbidden.
        self.pair_costs = np.ascontiguousarray(np.where(problem.allowed, problem.costs, np.inf))
        model = Model()
        x, y = model.binary("x", (clients, sites)), model.binary("y", sites)
        model.minimize((model.data("d", np.where(problem.allowed, problem.costs, 0)) * x).sum())
        model.constrain(onehot=x.sum(axis=1) == 1, k_count=y.sum() == problem.k, cover=x <= y)
        if len(problem.open_sites):
            model.constrain(already_open=y[problem.open_sites] == 1)
        self.room = None if problem.capacities is None else problem.capacities.clip(0, problem.demands.sum())
        if self.room is not None:
            model.constrain(
                capacity=(model.data("q", problem.demands[:, None]) * x).sum(axis=0)
                <= model.data("Q", self.room) * y
            )
        super().__init__(model, inequalities)

    @classmethod
    def for_search(
        cls, problem: KMedianInstance, learns_prices: bool, inequalities: str | None
    ) -> PenaltyModel:
        if problem.capacities is None and inequalities is not None:
            raise InputError(
                "inequalities applies only under capacities. No other row here needs an encoding."
            )
        return cls(problem, prune=True, inequalities=inequalities or ("prices" if learns_prices else "slack"))

    @staticmethod
    def least_seconds(problem: KMedianInstance) -> float:
        pairs = problem.num_clients * problem.num_sites
        return 4.5e-6 * pairs if pairs <= MOST_PAIRS else 0.0

    def _check_couplings(self, kept: np.ndarray) -> None:
        lengths = np.append(kept.sum(axis=1), kept.shape[1])
        couplings = (lengths * (lengths - 1) // 2).sum()
        if couplings > MOST_COUPLINGS - kept.size:
            raise InputError(
                f"The assignment form would have {couplings:,} couplings; the limit is "
                f"{MOST_COUPLINGS:,}. Use the method 'anneal', or the QUBO method 'compact'."
            )
        check_memory(
            BYTES_A_COUPLING * couplings,
            f"The assignment form, of {couplings:,} couplings,",
            "Use the method 'anneal'.",
        )

    def default_weights(self) -> dict[str, float]:
        """Return weights that make the ground state feasible and optimal; see docs/mathematics.md."""
        problem, dearest = self.problem, self.problem.dearest
        if problem.capacities is not None or len(problem.open_sites):
            return super().default_weights()
        if problem.allowed.all():
            each, count = dearest.max(), (dearest - self.pair_costs.min(axis=1)).sum() / (problem.k + 1)
        else:
            each = count = dearest.sum()
        each = float(MARGIN * each) or 1.0
        return {"onehot": each, "k_count": float(MARGIN * count) or each, "cover": each}

    def weighted(
        self, multipliers: Multipliers, kept: np.ndarray | None = None, objective: Polynomials | None = None
    ) -> Weighted:
        pairs, costs = self.problem.allowed, self.pair_costs
        if LOAD_PRICES in multipliers.shaping and self.room is not None:
            load_prices = self.shaping(multipliers.shaping, LOAD_PRICES, len(self.room))
            charges = np.outer(self.problem.demands, load_prices)
            terms, costs = np.append(charges, -load_prices * self.room), costs + charges
            bits = np.arange(len(terms))
            objective = self.compiled.objective + Polynomials.linear([0], 0 * bits, bits, terms)
        if "onehot" in multipliers.prices and "cover" not in multipliers.extra_weights:
            # What a client's price pays for a pair is taken back where that site is closed.
            saved = savings(costs, -multipliers.prices["onehot"]).ravel()
            multipliers = replace(
                multipliers,
                prices={"cover": LINEAR_SHARE * saved} | multipliers.prices,
                extra_weights=multipliers.extra_weights | {"cover": (1 - LINEAR_SHARE) * saved},
            )
        if "reach" in multipliers.shaping:
            pairs = pairs & (
                self.pair_costs <= self.shaping(multipliers.shaping, "reach", len(pairs))[:, None]
            )
        if KEPT not in multipliers.shaping:
            self._check_couplings(pairs)
        if not pairs.all():
            kept = np.flatnonzero(np.append(pairs, np.ones(self.size - pairs.size, bool)))
        return super().weighted(multipliers, kept, objective)

    def may_be_missing(self) -> np.ndarray:
        return np.arange(self.size) < self.pair_costs.size

    def bits(self, sampleset: dimod.SampleSet, of: Weighted | None = None) -> np.ndarray:
        bits = super().bits(sampleset, of)
        if not self.problem.allowed.all():
            split_bits(bits, *self.pair_costs.shape)[0][:, ~self.problem.allowed] = 0
        return bits

    def solution(self, bits: np.ndarray) -> Placement:
        x, y = split_bits(bits, *self.pair_costs.shape)
        return self.problem.place(np.flatnonzero(y), x.argmax(axis=1))

    @cached_property
    def bounded(self) -> Program:
        forbidden = np.append(~self.problem.allowed, np.zeros(self.size - self.pair_costs.size, bool))
        return presolved_bits(self.terms, self.squares.kind, forbidden)

    def default_work(self) -> DefaultWork:
        if self.room is not None:
            return DefaultWork(rounds=240, reads=32, sweeps=100, longest=200)
        return DefaultWork(rounds=60 if self.size < 40_000 else 40, reads=32, sweeps=500)

    def repair(self, bits: np.ndarray) -> np.ndarray:
        return np.flatnonzero(split_bits(bits, *self.pair_costs.shape)[1])

    def learn_prices(self, start: Multipliers) -> Proposals:
        if self.room is not None:
            return learn_prices(self, start)
        return AssignmentPrices(self.problem, self.pair_costs, self.prune).proposals(start)
