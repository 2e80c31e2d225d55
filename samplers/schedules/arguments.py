"""neal's keywords, checked and turned into a cooling, a length and initial states."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dimod
import numpy as np

from samplers.models.graph import Graph
from samplers.schedules.cooling import Cooling, Custom, Geometric, LundyMees
from samplers.schedules.temperatures import Span
from samplers.support.checks import between, whole_number

_NAMED_COOLINGS = {"auto": Cooling(), "geometric": Geometric(), "linear": LundyMees()}


def read_seed(seed: object) -> int:
    """Check a seed. As in neal, None draws one from NumPy's global state."""
    return int(np.random.randint(2**31)) if seed is None else whole_number("seed", seed, 0)  # noqa: NPY002


def read_deadline(started: float, time_limit: float | None) -> float:
    return math.inf if time_limit is None else started + between("time_limit", time_limit)


def read_target(target_energy: float | None) -> float | None:
    return None if target_energy is None else between("target_energy", target_energy, -math.inf)


def read_stopping_rules(stop: Any) -> tuple[Any, ...]:
    rules = tuple(stop) if isinstance(stop, list | tuple) else (stop,)
    for rule in rules:
        if isinstance(rule, type) or not callable(rule):
            raise TypeError(f"stop takes rules such as NoImprovement(100), got {rule!r}.")
    return rules


def read_cooling(beta_schedule_type: Any, beta_schedule: Any, cooling: Cooling | None) -> Cooling:
    """Settle which of the three ways to name a cooling was used."""
    if cooling is not None:
        if not isinstance(cooling, Cooling):
            raise TypeError(f"cooling must be a cooling object such as Geometric(), got {cooling!r}.")
        if beta_schedule_type != "auto" or beta_schedule is not None:
            raise ValueError("Give either cooling or neal's beta_schedule_type and beta_schedule, not both.")
        return cooling
    if (beta_schedule_type == "custom") != (beta_schedule is not None):
        raise ValueError("beta_schedule is needed by, and only allowed with, beta_schedule_type='custom'.")
    if beta_schedule is not None:
        return Custom.from_betas(beta_schedule)
    if beta_schedule_type not in tuple(_NAMED_COOLINGS):
        raise ValueError(
            "beta_schedule_type must be 'auto', 'geometric', 'linear' or 'custom', "
            f"got {beta_schedule_type!r}."
        )
    return _NAMED_COOLINGS[beta_schedule_type]


def read_span(find: Callable[[], Span], cooling: Cooling, beta_range: Sequence[float] | None) -> Span:
    """Take the temperatures from the cooling, else from ``beta_range``, else from the model."""
    own = cooling.own_span()
    if beta_range is None:
        return own or find()
    ends = np.array(beta_range, np.float64)
    if ends.shape != (2,) or not (ends >= 0).all():
        raise ValueError(f"beta_range must be two numbers, neither negative, got {beta_range!r}.")
    if own is not None:
        if (own.first, own.last) != tuple(ends):
            raise ValueError(
                f"beta_range {beta_range!r} disagrees with the schedule, "
                f"which runs from {own.first} to {own.last}."
            )
        return own
    if ends.max() == math.inf or (ends.min() == 0 and not cooling.allows_zero):
        raise ValueError(
            f"beta_range must be finite, and above zero unless beta_schedule_type is 'linear', "
            f"got {beta_range!r}. A custom beta_schedule may hold both 0 and inf."
        )
    return Span.between(*ends)


def read_length(own_length: float | None, num_sweeps: object, sweeps_per_beta: int) -> float:
    """Return the number of temperatures, from the number of sweeps or else from the cooling."""
    if num_sweeps is None and own_length is not None:
        return own_length
    length, rest = divmod(whole_number("num_sweeps", num_sweeps, 0), sweeps_per_beta)
    if rest:
        raise ValueError(
            f"num_sweeps ({num_sweeps}) must be a multiple of num_sweeps_per_beta ({sweeps_per_beta})."
        )
    if own_length not in (None, math.inf, length):
        raise ValueError(
            f"num_sweeps ({num_sweeps}) disagrees with the schedule, which has {own_length} temperatures "
            f"of {sweeps_per_beta} sweeps. Leave num_sweeps out."
        )
    return length


@dataclass(frozen=True)
class InitialStates:
    """The states that the user gave, as bits in the graph's order."""

    bits: np.ndarray
    tile: bool

    def rows(self, first: int, count: int) -> np.ndarray:
        """Return the given states of these reads. Reads beyond those returned start at random."""
        if self.tile:
            return self.bits[np.arange(first, first + count) % len(self.bits)]
        return self.bits[first : first + count]


def read_initial_states(graph: Graph, states: Any, generator: str, num_reads: int | None) -> InitialStates:
    """Accept anything samples-like, in either vartype and any dtype."""
    if generator not in ("random", "tile", "none"):
        raise ValueError(f"initial_states_generator must be 'random', 'tile' or 'none', got {generator!r}.")
    bits = np.zeros((0, graph.size), np.int8)
    if states is not None:
        values, labels = dimod.as_samples(states)
        if len(values):
            column = {label: at for at, label in enumerate(labels)}
            if column.keys() != set(graph.labels):
                stray = next(iter(column.keys() ^ set(graph.labels)))
                raise ValueError(
                    f"initial_states must have the model's variables, but only one of the two has {stray!r}."
                )
            if not any(((values == 1) | (values == clear)).all() for clear in (0, np.int8(-1))):
                raise ValueError("initial_states must hold only 0 and 1, or only -1 and 1.")
            bits = np.ascontiguousarray(values[:, [column[label] for label in graph.labels]] == 1).view(
                np.int8
            )
    needed = {"random": 0, "tile": 1, "none": num_reads or 1}[generator]
    if len(bits) < needed:
        raise ValueError(
            f"initial_states_generator={generator!r} needs {needed} or more initial states, got {len(bits)}."
        )
    return InitialStates(bits, generator == "tile")
