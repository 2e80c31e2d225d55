"""A D-Wave machine, within its published limits and a stated number of paid calls."""

import math
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import dimod

from samplers.hardware.embedding import DEFAULT_SECONDS
from samplers.hardware.programming import EmbeddingSampler
from samplers.models.packing import RESIDUE
from samplers.support.checks import whole_number
from samplers.support.protocols import PAID_CALLS

DEFAULT_READS = 500
# These would undo our scaling, or need values for qubits that the caller cannot know.
_OURS_TO_SET = ("auto_scale", "initial_state", "warnings")


class QpuSampler(EmbeddingSampler):
    """Embed, scale, sample on a D-Wave QPU, and unembed.

    Parameters
    ----------
    qpu
        A structured sampler. By default ``DWaveSampler``, from the user's own Ocean configuration, which
        `close` closes, as does the end of a ``with`` block.
    solver
        The name of a solver in that configuration.
    max_calls
        The most calls that this object will ever send. A comparison shares them out among its runs.
    """

    def __init__(
        self,
        qpu: Any = None,
        solver: str | None = None,
        max_calls: int = PAID_CALLS,
        embedding: object = None,
        embedding_time_limit: float = DEFAULT_SECONDS,
    ) -> None:
        self._max_calls, self.calls = whole_number("max_calls", max_calls), 0
        self._close = None
        if qpu is None:
            from dwave.system import DWaveSampler

            try:
                qpu = DWaveSampler(**({} if solver is None else {"solver": solver}))
            except Exception as error:  # Ocean raises its own errors, those of requests, and ValueError
                raise ValueError(
                    f"Ocean found no QPU: {error}. Set one up with `dwave config create`."
                ) from error
            self._close = weakref.finalize(self, qpu.close)
        super().__init__(qpu, embedding, embedding_time_limit)
        self.qpu = qpu
        self.parameters = {
            name: [] for name in (*qpu.parameters, "chain_strength") if name not in _OURS_TO_SET
        }
        self.suggested = {
            "num_reads": min(DEFAULT_READS, qpu.properties.get("num_reads_range", (1, DEFAULT_READS))[1])
        }

    def close(self) -> None:
        """End the connection, and its threads, if this object opened it."""
        if self._close is not None:
            self._close()

    def __enter__(self) -> "QpuSampler":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def most_calls(self) -> int:
        """The calls that are left."""
        return self._max_calls - self.calls

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        chain_strength: float | Callable[..., float] | None = None,
        **options: Any,
    ) -> dimod.SampleSet:
        """Make one paid call. ``options`` are the solver's own, such as ``annealing_time``."""
        options = self.remove_unknown_kwargs(**options)
        if self.most_calls <= 0:
            raise ValueError(
                f"This sampler has made its {self._max_calls} paid calls. Raise max_calls for more."
            )
        programmed = self._programmed(bqm, chain_strength)
        if options.get("fast_anneal") and (abs(programmed.fields) > RESIDUE).any():
            raise ValueError(
                "fast_anneal takes only models whose spins have no fields, such as a max-cut, and this "
                "one has."
            )
        if options.get("fast_anneal"):
            programmed = replace(programmed, fields=0 * programmed.fields)
        self._check_limits(options, len(programmed.qubits))
        if "auto_scale" in self.qpu.parameters:
            options["auto_scale"] = False
        self.calls += 1
        reads = self.qpu.sample(programmed.to_bqm(), **options)
        return self._unembedded(reads, bqm, programmed)

    def _check_limits(self, options: dict[str, Any], qubits: int) -> None:
        properties = self.qpu.properties
        for name, value in options.items():
            fast = name == "annealing_time" and options.get("fast_anneal")
            low, high = properties.get("fast_anneal_time_range" if fast else f"{name}_range") or (
                -math.inf,
                math.inf,
            )
            if isinstance(value, int | float) and not low <= value <= high:
                raise ValueError(f"{self.chip.name} takes {name} from {low} to {high}, got {value}.")
        if properties.get("problem_timing_data") and "problem_run_duration_range" in properties:
            microseconds = self.qpu.solver.estimate_qpu_access_time(qubits, **options)
            if microseconds > (most := properties["problem_run_duration_range"][1]):
                raise ValueError(
                    f"This call would take {microseconds / 1e6:.2f} s, and {self.chip.name} allows "
                    f"{most / 1e6:g} s. Lower num_reads or annealing_time."
                )
