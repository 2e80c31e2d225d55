"""Simulated annealing for binary quadratic models, with neal's interface."""

import inspect
import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import dimod
import numpy as np

from samplers.annealers.batches import Job, run_batches
from samplers.cpu.batch import CpuBatch
from samplers.cpu.factored import FactoredBatch, find_factored_span
from samplers.cpu.reads import Batch, Settings
from samplers.cpu.sweep import ALL_AT_ONCE, IN_ORDER, RANDOM_ORDER
from samplers.models.factored import Factored, PackedFactored
from samplers.models.graph import read_graph
from samplers.models.packing import pack
from samplers.models.samplesets import to_sampleset
from samplers.primitives.acceptance import Acceptance, acceptance_rule
from samplers.schedules import arguments
from samplers.schedules.cooling import Cooling
from samplers.schedules.loop import Plan
from samplers.schedules.stopping import StoppingRule
from samplers.schedules.temperatures import find_span
from samplers.support.checks import whole_number
from samplers.support.clock import clock
from samplers.support.threads import thread_count

DEFAULT_SWEEPS = 1000
# Trying all flips at once takes one flip a sweep, so its default length grows with the model.
_FLIPS_PER_VARIABLE = 20


def keywords(sample: Callable[..., Any]) -> dict[str, list[str]]:
    """List a ``sample`` method's keywords, in the form of dimod's ``parameters``."""
    return {
        name: [] for name in inspect.signature(sample).parameters if name not in ("self", "bqm", "kwargs")
    }


class MetropolisSampler(dimod.Sampler, dimod.Initialized):
    """Simulated annealing, with one read in each vector lane. A drop-in for neal's sampler.

    Examples
    --------
    >>> bqm = dimod.BQM.from_ising({"a": -1}, {("a", "b"): 1})
    >>> float(MetropolisSampler().sample(bqm, num_reads=8, seed=0).first.energy)
    -2.0
    """

    parameters: Any = None
    properties: object = None

    def __init__(self) -> None:
        self.parameters = {name: [] for name in _KEYWORDS} | {"beta_schedule_type": ["beta_schedule_options"]}
        self.properties = {"beta_schedule_options": ("linear", "geometric", "custom")}

    def takes_factored(self, options: Mapping[str, object]) -> bool:
        """Say whether `sample`, with these keywords, takes a penalty model that is not multiplied out."""
        usual = {"device": "cpu", "parallel": "independent", "randomize_order": False}
        return (
            getattr(self.sample, "__func__", None) is _SAMPLE
            and "initial_states" not in options
            and all(options.get(name, value) == value for name, value in usual.items())
        )

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        beta_range: Sequence[float] | None = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str = "auto",
        seed: int | None = None,
        interrupt_function: Callable[[], object] | None = None,
        beta_schedule: Sequence[float] | np.ndarray | None = None,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str | Acceptance = "Metropolis",
        *,
        time_limit: float | None = None,
        target_energy: float | None = None,
        num_threads: int | None = None,
        keep_best: bool | None = None,
        trace: bool = False,
        cooling: Cooling | None = None,
        stop: StoppingRule | Sequence[StoppingRule] = (),
        descend: bool = False,
        parallel: str = "independent",
        device: str = "cpu",
        first_read: int = 0,
        exchanges: bool = True,
        **kwargs: object,
    ) -> dimod.SampleSet:
        """Draw one sample a read.

        Parameters
        ----------
        bqm
            Of either vartype, with any hashable labels and finite biases.
        beta_range
            First and last inverse temperature. By default they are found from the model.
        num_reads
            By default the number of initial states, else 1.
        num_sweeps
            Sweeps a read, 1000 by default. A sweep tries as many flips as there are variables.
        num_sweeps_per_beta
            Sweeps at each temperature.
        beta_schedule_type
            ``"geometric"`` or ``"linear"`` in beta, or ``"custom"``. ``"auto"`` is geometric over a
            given range, and otherwise a curve fitted to the model.
        seed
            Any integer from 0 up. None draws one from NumPy's global state.
        interrupt_function
            Called once for each finished read. A true result returns the reads up to that one.
        beta_schedule
            The inverse temperatures of a ``"custom"`` schedule; 0 and infinity are allowed.
        initial_states, initial_states_generator
            Samples-like, one a read. Missing ones are ``"random"``, repeats (``"tile"``) or an
            error (``"none"``).
        randomize_order
            Draw each sweep's variables with replacement. Reads then run without vector lanes.
        proposal_acceptance_criteria
            ``"Metropolis"``, ``"Gibbs"`` (or ``"Barker"``) or ``"Johnson"``, or such an object.
        time_limit
            Seconds, compilation aside. Without ``num_sweeps`` the schedule stretches to fill them.
            Otherwise reads fill them, up to ``num_reads`` if that is given.
        target_energy
            Stop soon after some read reaches this energy.
        num_threads
            All cores by default. The samples do not depend on it.
        keep_best
            Return each read's best state after any sweep, not its last. This is the default when
            ``time_limit``, ``target_energy`` or ``stop`` can cut the run short.
        trace
            Put each sweep's temperature, energies and acceptance in ``info["trace"]``.
        cooling
            A cooling object, in place of ``beta_schedule_type``.
        stop
            One or more stopping rules. The first that holds stops all reads.
        descend
            Finish with downhill flips until each read is at a local minimum.
        parallel
            ``"independent"`` reads; ``"restart"`` all reads from the lowest after each
            temperature; or ``"all_flips"``, where a sweep tries every flip and takes one of those
            accepted.
        device
            ``"cpu"`` or ``"cuda"``.
        first_read
            Number the reads from this multiple of 64. Calls with one seed then draw parts of the
            same larger sample set.
        exchanges
            Whether a multiplier search, which knows the model's rows, may add exchange moves inside them.
            A BQM is always sampled by single flips.

        Returns
        -------
        dimod.SampleSet
            One row a read, in read order. ``info`` has neal's entries, and ``seed``,
            ``num_sweeps`` and ``stopped_by``.
        """
        began_ns, started = time.perf_counter_ns(), clock()
        self.remove_unknown_kwargs(**kwargs)
        graph = bqm.graph if isinstance(bqm, Factored) else read_graph(bqm)
        factored = bqm if isinstance(bqm, Factored) and not bqm.is_plain else None
        seed = arguments.read_seed(seed)
        order = _read_order(randomize_order, parallel)
        if interrupt_function is not None and not callable(interrupt_function):
            raise TypeError(f"interrupt_function must be callable, got {interrupt_function!r}.")
        if num_reads is not None:
            num_reads = whole_number("num_reads", num_reads)
        initial = arguments.read_initial_states(graph, initial_states, initial_states_generator, num_reads)
        num_reads = num_reads or len(initial.bits) or None

        hold = whole_number("num_sweeps_per_beta", num_sweeps_per_beta)
        curve = arguments.read_cooling(beta_schedule_type, beta_schedule, cooling)
        finding = partial(find_factored_span, factored) if factored else partial(find_span, graph)
        span = arguments.read_span(finding, curve, beta_range)
        own_length = curve.own_length(span)
        open_ended = num_sweeps is None and own_length is None
        if open_ended and time_limit is None:
            num_sweeps = DEFAULT_SWEEPS + (order == ALL_AT_ONCE) * hold * (
                _FLIPS_PER_VARIABLE * graph.size // hold
            )
        plan = Plan(
            curve,
            span,
            None
            if open_ended and time_limit is not None
            else arguments.read_length(own_length, num_sweeps, hold),
            sweeps_per_temperature=hold,
            started=started,
            deadline=arguments.read_deadline(started, time_limit),
            target=arguments.read_target(target_energy),
            stop=arguments.read_stopping_rules(stop),
            restart=parallel == "restart",
            trace=trace,
            until_cold=own_length == math.inf,
        )

        if keep_best is None:
            keep_best = bool(time_limit is not None or target_energy is not None or plan.stop)
        watched = plan.watched or plan.target is not None
        threads = thread_count(num_threads)
        settings = Settings(
            acceptance_rule(proposal_acceptance_criteria).code,
            order,
            track=keep_best or watched,
            keep_best=keep_best,
            threads=threads,
        )
        coldest = math.inf if descend else float(span.betas.max())
        packed = PackedFactored.of(factored) if factored else pack(graph, coldest)
        kind = FactoredBatch if factored else _batch_class(device)
        if num_reads is None and time_limit is None:
            num_reads = 1
        if num_reads is None and (plan.num_temperatures is None or plan.watched):
            num_reads = kind.usual_size(packed, settings)
        if num_reads is not None and (watched or plan.num_temperatures is None):
            batch_size = num_reads
        else:
            batch_size = kind.batch_size(packed, settings, hold * (plan.num_temperatures or 1))

        prepared = time.perf_counter_ns()
        job = Job(plan, initial, num_reads, batch_size, seed, descend, interrupt_function, first_read)
        batches, outcome = run_batches(job, partial(kind, packed, settings))
        info: dict[str, Any] = {
            "beta_range": [span.first, span.last]
            if beta_range is None and beta_schedule is None
            else beta_range,
            "beta_schedule_type": _schedule_name(beta_schedule_type, beta_range, cooling),
            "seed": seed,
            "num_sweeps": outcome.sweeps,
            "stopped_by": outcome.stopped_by,
        }
        if trace:
            info["trace"] = outcome.trace
        return to_sampleset(bqm, graph, batches, info, (began_ns, prepared))


# What overrides this method expects a BQM.
_SAMPLE = MetropolisSampler.sample
_KEYWORDS = keywords(_SAMPLE)


def default_beta_schedule(bqm: dimod.BinaryQuadraticModel, num_sweeps: int = DEFAULT_SWEEPS) -> np.ndarray:
    """Return the inverse temperatures that `MetropolisSampler` uses for this model by default."""
    return find_span(read_graph(bqm)).at(np.linspace(1, 0, whole_number("num_sweeps", num_sweeps))[::-1])


def _read_order(randomize_order: bool, parallel: str) -> int:
    if parallel not in ("independent", "restart", "all_flips"):
        raise ValueError(f"parallel must be 'independent', 'restart' or 'all_flips', got {parallel!r}.")
    if parallel == "all_flips":
        return ALL_AT_ONCE  # every flip is tried, so their order makes no difference
    return RANDOM_ORDER if randomize_order else IN_ORDER


def _schedule_name(beta_schedule_type: str, beta_range: Any, cooling: Cooling | None) -> str:
    if cooling is not None:
        return type(cooling).__name__
    return "geometric" if beta_schedule_type == "auto" and beta_range is not None else beta_schedule_type


def _batch_class(device: str) -> type[Batch]:
    if device == "cpu":
        return CpuBatch
    if device == "cuda":
        from samplers.cuda.device import open_device

        return open_device()
    raise ValueError(f"device must be 'cpu' or 'cuda', got {device!r}.")
