"""Temperatures found from the model, by quenching it a few times and looking at its flip costs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from samplers.models.graph import Graph
from samplers.models.packing import RESIDUE
from samplers.primitives.noise import random_bits
from samplers.support.compiler import kernel

_QUENCHES = 4
_QUENCH_SWEEPS = 8
_BINS_PER_OCTAVE = 4
# A variable whose flips cost c at local minima settles between these multiples of c: above, it is
# molten; below, it is frozen. The same window fits lattices, glasses and one-hot groups.
_MOLTEN, _FROZEN = 0.26, 0.07
# The share of the sweeps that is spread over all temperatures, down to the cold end.
_TAIL = 0.05


@dataclass(frozen=True)
class Span:
    """A curve of inverse temperatures, geometric between its knots, over fractions from 0 to 1."""

    fractions: np.ndarray
    betas: np.ndarray

    @classmethod
    def between(cls, first: float, last: float) -> "Span":
        return cls(np.array([0.0, 1.0]), np.array([first, last], np.float64))

    @property
    def first(self) -> float:
        return float(self.betas[0])

    @property
    def last(self) -> float:
        return float(self.betas[-1])

    def at(self, fractions: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(fractions, self.fractions, np.log(self.betas)))


def span_from_costs(settling_costs: np.ndarray, smallest_cost: float) -> Span:
    """Spend sweeps where variables settle, and end where the cheapest excitation has died out."""
    if not math.isfinite(smallest_cost):
        return Span.between(0.1, 1.0)  # no flip costs anything, so any temperatures will do
    # At the cold end, at most one read in a hundred holds any excitation.
    cold = smallest_cost / math.log(100 * len(settling_costs))
    return Span(*_curve(settling_costs, smallest_cost, cold, _MOLTEN, _FROZEN, _TAIL))


def find_span(graph: Graph) -> Span:
    """Find the default temperatures. They depend on the model alone, and scale with its biases."""
    return span_from_costs(*_quench(*graph.arrays, graph.spin))


@kernel
def _quench(
    linear: np.ndarray, starts: np.ndarray, neighbours: np.ndarray, couplings: np.ndarray, spin: bool
) -> Any:
    """Return each variable's mean flip cost at local minima, and the smallest real cost seen."""
    size = len(linear)
    clear, jump = (-1.0, 2.0) if spin else (0.0, 1.0)
    costs, pull = np.zeros(size, np.float64), np.zeros(size, np.float64)
    values, fields = np.empty(size, np.float64), np.empty(size, np.float64)
    smallest = np.inf
    for row in range(size):
        for entry in range(starts[row], starts[row + 1]):
            pull[row] += jump * abs(couplings[entry])
    for quench in range(_QUENCHES):
        for row in range(size):
            values[row] = 1.0 if random_bits(quench, row) >> np.uint64(63) else clear
        for sweep in range(_QUENCH_SWEEPS + 2):
            # Fields are summed afresh at the start, and at the end, which clears their drift.
            if sweep == 0 or sweep == _QUENCH_SWEEPS + 1:
                for row in range(size):
                    field = linear[row]
                    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                        field += couplings[entry] * values[np.uint32(neighbours[entry])]
                    fields[row] = field
                continue
            for row in range(size):
                step = -jump if values[row] > 0 else jump
                if step * fields[row] < -RESIDUE * pull[row]:
                    values[row] += step
                    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                        fields[np.uint32(neighbours[entry])] += step * couplings[entry]
        largest = 0.0
        for row in range(size):
            largest = max(largest, pull[row], abs(linear[row]))
        for row in range(size):
            cost = jump * abs(fields[row])
            # A variable that its own bias pins down needs no annealing beyond its couplings' reach.
            costs[row] += min(cost, pull[row]) / _QUENCHES
            if RESIDUE * largest < cost < smallest:
                smallest = cost
    return costs, smallest


@kernel
def _curve(costs: np.ndarray, smallest: float, cold: float, molten: float, frozen: float, tail: float) -> Any:
    """Return the knots of a schedule that cools linearly through each variable's window.

    Half of the time goes to all variables equally and half by their costs, so that neither the
    many small terms nor the few large ones are rushed.
    """
    largest, total, count = smallest, 0.0, 0
    for cost in costs:
        if cost >= smallest / _QUENCHES:
            largest, total, count = max(largest, cost), total + cost, count + 1
    hot = largest * molten
    bins = max(1, math.ceil(_BINS_PER_OCTAVE * math.log2(hot / cold)))
    window = round(_BINS_PER_OCTAVE * math.log2(molten / frozen))
    opening = np.zeros(bins, np.float64)
    for cost in costs:
        if cost >= smallest / _QUENCHES:
            opening[min(bins - 1, round(_BINS_PER_OCTAVE * math.log2(largest / cost)))] += (
                1 / count + cost / total
            ) / 2
    fractions, betas = np.zeros(bins + 1, np.float64), np.empty(bins + 1, np.float64)
    ratio = 2.0 ** (-1 / _BINS_PER_OCTAVE)
    for knot in range(bins):
        share = tail / bins
        for age in range(min(window, knot + 1)):
            share += (1 - tail) * opening[knot - age] * ratio**age * (1 - ratio) / (1 - ratio**window)
        fractions[knot + 1] = fractions[knot] + share
    for knot in range(bins + 1):
        fractions[knot] /= fractions[bins]
        betas[knot] = ratio**-knot / hot
    return fractions, betas
