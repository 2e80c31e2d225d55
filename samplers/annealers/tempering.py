"""Replica exchange, with one temperature in each vector lane."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dimod
import numpy as np

from samplers.annealers.batches import Job, run_batches
from samplers.annealers.metropolis import DEFAULT_SWEEPS, keywords
from samplers.cpu.batch import CpuBatch, choose_variant
from samplers.cpu.reads import Settings
from samplers.cpu.sweep import SIDE_DRAWS, TRACK, Lanes, sweep
from samplers.models.graph import Graph, read_graph
from samplers.models.packing import Packed, pack
from samplers.models.samplesets import to_sampleset
from samplers.primitives.acceptance import Acceptance, acceptance_rule
from samplers.primitives.noise import GROUP, random_below, random_bits, read_keys, threshold_tables
from samplers.primitives.vectors import Mode, Register, lane_count
from samplers.schedules import arguments
from samplers.schedules.cooling import Constant, Cooling
from samplers.schedules.loop import Plan
from samplers.schedules.temperatures import Span, find_span
from samplers.support.checks import between, whole_number
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel
from samplers.support.threads import thread_count

_PILOT_TEMPERATURES, _PILOT_SWEEPS, _PILOT_READS = 24, 4, 16
# Rungs this far apart, in standard deviations of the energy, swap about half of the time.
_RUNG_SPACING = 1.0
_FEWEST_RUNGS = 8


class TemperingSampler(dimod.Sampler):
    """Parallel tempering. Each read is a ladder of replicas that swap neighbouring temperatures."""

    parameters: Any = None
    properties: object = None

    def __init__(self) -> None:
        self.parameters, self.properties = keywords(TemperingSampler.sample), {}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int = 1,
        num_sweeps: int | None = None,
        num_replicas: int | None = None,
        beta_range: Sequence[float] | None = None,
        beta_ladder: Sequence[float] | np.ndarray | None = None,
        proposal_acceptance_criteria: str | Acceptance = "Metropolis",
        keep_best: bool = True,
        time_limit: float | None = None,
        target_energy: float | None = None,
        num_threads: int | None = None,
        seed: int | None = None,
        **kwargs: object,
    ) -> dimod.SampleSet:
        """Draw one sample a ladder.

        Parameters
        ----------
        num_sweeps
            Sweeps of each replica, 1000 by default. Swaps are tried after every one.
        num_replicas
            Rungs, from 2 to 64. By default enough for about half of the swaps to succeed.
        beta_range
            The ladder's ends. By default they are found from the model. A short pilot run spaces
            the rungs between them so that all swap equally often.
        beta_ladder
            The inverse temperatures themselves, in place of the two arguments above.
        keep_best
            Return the best state that any replica of the ladder had after a sweep. If false,
            return the last state on the coldest rung, which samples that temperature.

        The other arguments are as in `MetropolisSampler.sample`.

        Returns
        -------
        dimod.SampleSet
            ``info`` has ``beta_ladder``, ``swap_rates`` between neighbouring rungs, ``seed``,
            ``num_sweeps`` and ``stopped_by``.
        """
        began, started = time.perf_counter_ns(), clock()
        self.remove_unknown_kwargs(**kwargs)
        graph, seed = read_graph(bqm), arguments.read_seed(seed)
        rule = acceptance_rule(proposal_acceptance_criteria).code
        settings = Settings(rule, track=True, keep_best=keep_best, threads=thread_count(num_threads))
        if num_sweeps is None and time_limit is None:
            num_sweeps = DEFAULT_SWEEPS
        plan = Plan(
            Constant(1.0),  # each lane multiplies this by its rung's beta
            Span.between(1, 1),
            None if num_sweeps is None else whole_number("num_sweeps", num_sweeps, 0),
            started=started,
            deadline=arguments.read_deadline(started, time_limit),
            target=arguments.read_target(target_energy),
        )
        packed, ladder = _choose_ladder(graph, settings, num_replicas, beta_range, beta_ladder)
        num_reads = whole_number("num_reads", num_reads)
        whole = plan.target is not None or num_sweeps is None
        batch_size = (
            num_reads if whole else CpuBatch.batch_size(packed, settings, num_sweeps or 1) // _slot(ladder)
        )
        job = Job(
            plan, arguments.read_initial_states(graph, None, "random", num_reads), num_reads, batch_size, seed
        )
        swaps = np.zeros((2, len(ladder) - 1))
        prepared = time.perf_counter_ns()
        batches, outcome = run_batches(job, partial(_Ladders, packed, settings, ladder=ladder, swaps=swaps))
        info = {
            "beta_ladder": ladder,
            "swap_rates": swaps[1] / np.maximum(swaps[0], 1),
            "seed": seed,
            "num_sweeps": outcome.sweeps,
            "stopped_by": outcome.stopped_by,
        }
        return to_sampleset(bqm, graph, batches, info, (began, prepared))


def _choose_ladder(
    graph: Graph, settings: Settings, num_replicas: Any, beta_range: Sequence[float] | None, beta_ladder: Any
) -> tuple[Packed, np.ndarray]:
    if beta_ladder is not None:
        if num_replicas is not None or beta_range is not None:
            raise ValueError("Give either beta_ladder, or num_replicas and beta_range.")
        ladder = np.sort([between("Each beta of beta_ladder", beta) for beta in beta_ladder])
        num_replicas = len(ladder)
    if num_replicas is not None and not 2 <= whole_number("num_replicas", num_replicas, 0) <= GROUP:
        raise ValueError(f"A ladder needs between 2 and {GROUP} replicas, got {num_replicas}.")
    if beta_ladder is not None:
        return pack(graph, ladder[-1]), ladder
    span = arguments.read_span(lambda: find_span(graph), Cooling(), beta_range)
    # The default curve's first stretch is molten, and replicas there would only mark time.
    betas = np.sort(span.at(np.linspace(0.03 * (beta_range is None), 1, _PILOT_TEMPERATURES)))
    packed = pack(graph, betas[-1])
    nothing = np.zeros((0, graph.size), np.int8)
    with CpuBatch(
        packed, replace(settings, keep_best=False), nothing, read_keys(0, 0, _PILOT_READS)
    ) as pilot:
        pilot.advance(np.full(_PILOT_SWEEPS, betas[0]))
        means = []
        for beta in betas:
            pilot.advance(np.full(_PILOT_SWEEPS, beta))
            means.append(pilot.energies().mean())
    # The energy's variance is -dE/dbeta, so a step is sqrt(-dE dbeta) standard deviations long.
    lengths = np.sqrt(np.maximum(-np.diff(means), 0) * np.diff(betas))
    count = num_replicas or min(
        GROUP, 2 ** math.ceil(math.log2(max(_FEWEST_RUNGS, 1 + lengths.sum() / _RUNG_SPACING)))
    )
    # A floor under every step keeps rungs apart where the pilot saw no change.
    places = np.concatenate([[0], np.cumsum(lengths + 0.1 * lengths.mean() + 1e-9)])
    return packed, np.exp(np.interp(np.linspace(0, places[-1], count), places, np.log(betas)))


def _slot(ladder: np.ndarray) -> int:
    """Return the lanes that one ladder takes: a power of two, so that none straddles two blocks."""
    return 1 << (len(ladder) - 1).bit_length()


class _Ladders(CpuBatch):
    """A batch whose reads are the replicas of several ladders. ``swaps`` sums tries and successes."""

    def __init__(
        self,
        packed: Packed,
        settings: Settings,
        given: np.ndarray,
        keys: np.ndarray,
        ladder: np.ndarray,
        swaps: np.ndarray,
    ) -> None:
        slot, self._swaps = _slot(ladder), swaps
        variant = choose_variant(packed, max(3, slot, len(keys) * slot // settings.threads))
        variant = variant._replace(lanes=max(variant.lanes, slot))
        replica_keys = (keys[:, None] ^ read_keys(0, 0, slot)).ravel()
        super().__init__(packed, settings, given, replica_keys, variant)
        self._keys, self._slot = keys, slot
        self._replicas = np.arange(self.count).reshape(-1, slot)[:, : len(ladder)].copy()  # [ladder, rung]
        self._counts = np.zeros((len(keys), *swaps.shape), np.int64)
        self.lanes.heat.ravel()[self._replicas] = self.scaled(ladder)

    def advance(self, betas: np.ndarray) -> int:
        tables, mode = threshold_tables(self.settings.rule), Mode(self.variant.lanes, TRACK)
        arguments = (
            self._keys,
            self._replicas,
            self._counts,
            self._slot,
            (self.sweeps, self.sweeps + len(betas)),
            tables,
            mode,
        )
        self.sweeps += len(betas)
        return sum(
            self.on_threads(
                "temper", lambda share: _temper(self.layout, self.lanes, share, *arguments), len(betas)
            )
        )

    def tracked(self, best: bool) -> np.ndarray:
        return super().tracked(best)[self._replicas.ravel()]

    def results(self, best: bool = False) -> tuple[np.ndarray, np.ndarray]:
        samples, energies = super().results(best)
        rung = energies[self._replicas].argmin(axis=1) if self.keep_best else -1
        chosen = self._replicas[np.arange(len(self._replicas)), rung]
        return samples[chosen], energies[chosen]

    def close(self) -> None:
        self._swaps += self._counts.sum(axis=0)
        super().close()


@hot_kernel
def _temper(
    layout: Any,
    lanes: Lanes,
    blocks: tuple[int, int],
    keys: np.ndarray,
    replicas: np.ndarray,
    counts: np.ndarray,
    slot: int,
    sweeps: tuple[int, int],
    tables: np.ndarray,
    width: Register,
) -> int:
    """Sweep, then offer alternately the even and the odd pairs of rungs a swap of temperatures."""
    taken, count, rungs = 0, lane_count(width), replicas.shape[1]
    for block in range(blocks[0], blocks[1]):
        heat, energies = lanes.heat[block], lanes.energies[block]
        for number in range(sweeps[0], sweeps[1]):
            taken += sweep(layout, lanes, block, 1.0, number, tables, width)
            for ladder in range(block * count // slot, min((block + 1) * count // slot, len(replicas))):
                for rung in range(number % 2, rungs - 1, 2):
                    hot, cold = replicas[ladder, rung], replicas[ladder, rung + 1]
                    a, b = hot % count, cold % count
                    gain = (np.float64(heat[b]) - heat[a]) * (energies[b] - energies[a])
                    bits = random_bits(keys[ladder], SIDE_DRAWS + number * rungs + rung)
                    counts[ladder, 0, rung] += 1
                    if gain >= 0 or random_below(bits, 2**31) < 2**31 * math.exp(gain):
                        heat[a], heat[b] = heat[b], heat[a]
                        replicas[ladder, rung], replicas[ladder, rung + 1] = cold, hot
                        counts[ladder, 1, rung] += 1
    return taken
