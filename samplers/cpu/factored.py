"""Reads of a factored model."""

import math
from typing import Any

import numpy as np

from samplers.cpu.batch import CpuBatch, Variant
from samplers.cpu.exchanges import Exchanges, run_exchanging_sweeps
from samplers.cpu.layouts import Dense, Sparse, Summed, new_layout
from samplers.cpu.reads import Settings
from samplers.cpu.sweep import TRACK
from samplers.models.factored import Factored, PackedFactored
from samplers.models.packing import RESIDUE
from samplers.primitives.noise import read_keys, threshold_tables
from samplers.primitives.vectors import Mode, aligned_zeros
from samplers.schedules.temperatures import Span, span_from_costs

_LANES, _QUENCH_SWEEPS = 16, 8
# A swap takes each lane in turn, and so costs as much as many trades. One that moves rows costs more still.
_BITS_A_TRADE, _BITS_A_SWAP, _UNBALANCED = 2, 8, 8


def _least_pairs(model: Factored) -> float:
    """Two of a swap's couplings count as they are, and four, within a group or a class, negated."""
    graph, groups = model.graph, model.groups
    bits, ends = (
        groups.members[: len(groups.classes)],
        np.repeat(np.arange(graph.size), np.diff(graph.starts)),
    )
    within = np.zeros(len(ends), bool)
    for labels in (groups.owners[: len(bits)], groups.classes):
        label_of = np.full(graph.size, -1, np.int32)
        label_of[bits] = labels
        within |= (label_of[ends] == label_of[graph.neighbours]) & (label_of[ends] >= 0)
    return float(2 * graph.couplings.min(initial=0) - 4 * graph.couplings[within].max(initial=0))


class FactoredBatch(CpuBatch):
    """Each squared row is one running sum in each lane."""

    packed: PackedFactored

    def __init__(
        self, packed: PackedFactored, settings: Settings, given: np.ndarray, keys: np.ndarray
    ) -> None:
        dense = packed.denser_than(0.15)
        super().__init__(packed, settings, given, keys, Variant(Dense if dense else Sparse, _LANES))
        model, blocks = packed.factored, len(self.lanes.keys)
        groups, classed = model.groups, len(model.groups.class_groups)
        self._moves = Exchanges(
            groups,
            trades=math.ceil(min(len(groups.members), self.size) / _BITS_A_TRADE),
            swaps=math.ceil(classed / _BITS_A_SWAP / (1 if groups.balanced else _UNBALANCED)),
            least_pairs=_least_pairs(model) / packed.unit if classed and not dense else -np.inf,
            holders=aligned_zeros((blocks, max(groups.one_hot, 1), _LANES), np.int32),
            limits=aligned_zeros((blocks, _LANES), np.float32),
            shifts=np.zeros((blocks, len(model.weights) + 8)),  # padded, since threads write to them
        )

    def new_layout(self, blocks: int) -> Any:
        model, pairs = self.packed.factored, new_layout(self.variant.layout, self.packed, blocks, _LANES)
        graph, rows, weights = model.graph, model.rows, model.weights / self.packed.unit
        sums = aligned_zeros((blocks, len(model.weights), _LANES), np.float64)
        sums[:] = model.constants[:, None]
        return Summed(
            bits=pairs.bits,
            couplings=self.packed.couplings,
            starts=graph.starts,
            neighbours=graph.neighbours,
            pairs=pairs,
            columns=rows.indptr.astype(np.int64),
            rows=rows.indices.astype(np.uint32),
            coefficients=rows.data,
            slopes=2 * weights[rows.indices] * rows.data,
            own_squares=model.own_squares / self.packed.unit,
            weights=weights,
            sums=sums,
        )

    @property
    def work_per_sweep(self) -> float:
        model = self.packed.factored
        moves = 4 * len(model.groups.members) + 10 * len(model.groups.class_groups)
        return super().work_per_sweep + max(self.count, _LANES) * (model.rows.nnz + moves) / 8

    def results(self, best: bool = False) -> tuple[np.ndarray, np.ndarray]:
        model, (samples, energies) = self.packed.factored, super().results(best)
        sums = model.rows @ np.ascontiguousarray(samples.T) + model.constants[:, None]
        return samples, energies + model.weights @ sums**2

    def run_sweeps(self, share: tuple[int, int], betas: np.ndarray, done: int, rule: int, order: int) -> int:
        mode = Mode(_LANES, TRACK)
        return run_exchanging_sweeps(
            self.layout, self.lanes, self._moves, share, betas, done, threshold_tables(rule), mode
        )


def find_factored_span(model: Factored) -> Span:
    """Find the default temperatures from the flip costs at a few local minima, as for any model."""
    given = np.zeros((0, model.graph.size), np.int8)
    with FactoredBatch(PackedFactored.of(model), Settings(), given, read_keys(0, 0, _LANES)) as batch:
        for _ in range(_QUENCH_SWEEPS):
            batch.descend()
        costs = np.abs(model.slopes(batch.results()[0].T.astype(np.float64)))
    return span_from_costs(
        costs.mean(axis=1), costs[costs > RESIDUE * costs.max(initial=0)].min(initial=np.inf)
    )
