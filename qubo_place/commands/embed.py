"""`embed`: whether a problem fits an annealing chip, and at what precision. Also the samplers that embed."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import dimod
import numpy as np

from penalties.encoding.multipliers import KEPT
from penalties.encoding.penalty_model import Weights
from penalties.search.feedback import as_proposal
from penalties.search.strategies import prices
from qubo_place.core.checks import between, one_of, whole_number
from qubo_place.core.errors import InputError, as_input_errors
from qubo_place.core.files import PathLike
from qubo_place.core.text import Summary
from qubo_place.display.embedding import plot_embedding
from qubo_place.display.tables import as_html, as_lines
from qubo_place.formats.output import write_json
from qubo_place.methods.qubo import search_model
from qubo_place.problems.model.posing import as_problem
from samplers.backends.registry import needs_extra
from samplers.support.clock import clock

if TYPE_CHECKING:
    from matplotlib.axes import Axes

with needs_extra("hardware", "Embedding"):
    from samplers.hardware.chips import Chip, find_chip
    from samplers.hardware.embedding import (
        DEFAULT_SECONDS,
        FORMAT_VERSION,
        Chains,
        DoesNotFit,
        NumberedChains,
        check_size,
        find_chains,
        structure,
    )
    from samplers.hardware.programming import default_chain_strength, program
    from samplers.hardware.qpu import QpuSampler
    from samplers.hardware.rehearsal import EmbeddedSampler

__all__ = ["EmbeddedSampler", "QpuSampler", "embed"]

# Rounding may move the logical model's couplings by this share of their spread.
_ALLOWED_ERROR = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """Whether a model fits a chip, and how.

    Attributes
    ----------
    chains
        Each variable's qubits, or None. Variables go by number, as in an export, and ``chains.variables``
        has their labels.
    reason, alternative
        Why it does not fit, and another method of the problem's that does, if any.
    figures
        The numbers of ``variables``, ``couplings`` and ``qubits``; ``mean_chain`` and ``longest_chain``;
        the ``scale`` that meets the chip's limits, with ``h_range``, ``j_range`` and the ``weakest``
        coupling after it; and the ``precision_bits`` or ``tolerable_noise`` that the model needs.
    """

    description: str
    method: str
    chip: Chip
    chains: NumberedChains | None
    figures: dict[str, Any] = field(default_factory=dict)
    reason: str | None = None
    alternative: str | None = None

    @property
    def fits(self) -> bool:
        return self.chains is not None

    def summary(self) -> Summary:
        """Return the headings and lines that this prints as."""
        got, qubits = self.figures, len(self.chip.graph)
        lines = [
            ("Problem", self.description),
            ("Model", f"{self.method}, {got['variables']:,} variables"),
            ("Chip", f"{self.chip.name}, {qubits:,} qubits"),
        ]
        if not self.fits:
            instead = [("Instead", f"the method {self.alternative!r} fits")] if self.alternative else []
            return [*lines, ("Fits", f"no. {self.reason}"), *instead]
        return [
            *lines,
            (
                "Fits",
                f"yes, on {got['qubits']:,} qubits ({got['qubits'] / qubits:.0%}), by "
                f"{got['found_by']} embedding",
            ),
            (
                "Chains",
                f"{got['mean_chain']:.1f} qubits on average and {got['longest_chain']} at most, at "
                f"strength {got['chain_strength']:.4g}",
            ),
            (
                "Fields",
                "{:.3g} to {:.3g}, of the chip's {:g} to {:g}".format(*got["h_range"], *self.chip.h_range),
            ),
            (
                "Couplings",
                "{:.3g} to {:.3g}, of the chip's {:g} to {:g}".format(*got["j_range"], *self.chip.j_range)
                + f"; the weakest is {got['weakest']:.2g}",
            ),
            (
                "Precision",
                f"{got['precision_bits']} bits, or noise below {got['tolerable_noise']:.2%}, keep "
                "the couplings within a tenth of their spread",
            ),
            ("Time", f"{got['seconds']:.2f} s"),
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON."""
        chains = self.chains and [[number, list(chain)] for number, chain in self.chains.items()]
        variables = self.chains and list(map(dimod.variables.serialize_variable, self.chains.variables))
        head = {
            "format_version": FORMAT_VERSION,
            "description": self.description,
            "method": self.method,
            "chip": self.chip.name,
        }
        return (
            head
            | {"fits": self.fits, "reason": self.reason, "alternative": self.alternative}
            | self.figures
            | {"chains": chains, "variables": variables}
        )

    def save(self, path: PathLike) -> None:
        """Write JSON, which the samplers take as their ``embedding``."""
        write_json(path, self.to_dict())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the chains on the chip."""
        if self.chains is None:
            raise InputError(f"There is no embedding to draw. {self.reason}")
        return plot_embedding(
            ax, list(self.chains.values()), self.chip.layout(), self.chip.graph, self.chip.name
        )

    def __repr__(self) -> str:
        return as_lines(self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.summary(), header=False)


@as_input_errors()
def embed(
    problem: Any,
    method: str = "auto",
    topology: object = "pegasus",
    *,
    multipliers: Weights = None,
    inequalities: str | None = None,
    chain_strength: float | None = None,
    time_limit: float = DEFAULT_SECONDS,
    seed: int = 0,
) -> Embedding:
    """Embed every coupling that a search on this problem can make, and measure the result.

    Parameters
    ----------
    method
        A QUBO method. ``"auto"`` is the one with the fewest variables.
    topology
        ``"pegasus"``, ``"zephyr"``, ``"chimera"``, a size such as ``"P6"``, a networkx graph, a
        structured sampler, or a solver's ``properties`` or their file.
    multipliers, chain_strength
        What the ranges and the precision are measured at. By default, where a search starts. Bits that
        tuned multipliers leave out are not embedded, as they are not exported.
    time_limit
        Seconds for the search of an embedding. Working out a chip's cliques, once, does not count.
    """
    problem, chip = as_problem(problem), find_chip(topology)
    seconds, seed = between("time_limit", time_limit), whole_number("seed", seed, 0)
    smallest = problem.best_formulation(for_hardware=True)
    method = smallest if method == "auto" else method
    one_of("method", method, problem.formulations)

    def attempt(method: str, multipliers: Weights) -> Embedding:
        began, model = clock(), search_model(problem, method, multipliers, inequalities)
        model.on_hardware = True
        start = model.check_multipliers(multipliers)
        shaping = start.shaping if KEPT in start.shaping else None
        found = Embedding(
            problem.describe(),
            method,
            chip,
            None,
            {"variables": len(start.shaping.get(KEPT, range(model.size)))},
        )
        try:
            check_size(found.figures["variables"], chip)
            chains, how = find_chains(cover := model.cover(shaping), chip, seconds, seed)
        except DoesNotFit as error:
            return replace(found, reason=str(error))
        if len(model.squares) and len(start) < len(model.places):
            start = as_proposal(next(prices(model, start))).multipliers
        bqm = model.to_bqm(start, reduced=True)
        strength = chain_strength or start.chain_strength or default_chain_strength(bqm)
        figures = _measure(bqm, chains, chip, between("chain_strength", strength))
        return replace(
            found,
            chains=NumberedChains(enumerate(map(chains.__getitem__, cover.variables)), cover.variables),
            figures=found.figures | figures | {"found_by": how, "seconds": clock() - began},
        )

    embedding = attempt(method, multipliers)
    if not embedding.fits and method != smallest and attempt(smallest, None).fits:
        return replace(embedding, alternative=smallest)
    return embedding


def _measure(bqm: dimod.BinaryQuadraticModel, chains: Chains, chip: Chip, strength: float) -> dict[str, Any]:
    programmed = program(bqm, structure(chains, bqm, chip), chip, strength)
    lengths = [len(chain) for chain in chains.values()] or [0]
    fields, (_, _, couplings), _ = bqm.change_vartype(dimod.SPIN, inplace=False).to_numpy_vectors()
    # A penalty that couples all pairs alike tells no solution from another, so the spread is what counts.
    sizes = (
        np.std(couplings) if len(couplings) else 0,
        np.abs(couplings).max(initial=0),
        np.abs(fields).max(initial=0),
    )
    signal = programmed.scale * next((float(size) for size in sizes if size > 1e-9 * max(sizes)), 1.0)
    error = _ALLOWED_ERROR * signal
    return {
        "couplings": bqm.num_interactions,
        "qubits": sum(lengths),
        "mean_chain": float(np.mean(lengths)),
        "longest_chain": max(lengths),
        "chain_strength": strength,
        "scale": programmed.scale,
        "h_range": [float(programmed.fields.min(initial=0)), float(programmed.fields.max(initial=0))],
        "j_range": [float(programmed.couplings.min(initial=0)), float(programmed.couplings.max(initial=0))],
        "weakest": programmed.smallest,
        # Rounding to a step errs by that step over the root of 12.
        "precision_bits": max(
            1, 1 + math.ceil(math.log2(max(map(abs, chip.j_range)) / (math.sqrt(12) * error)))
        ),
        "tolerable_noise": error / chip.j_range[1],
    }
