"""Cooling schedules. They work between the ends of a beta range, given or found from the model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from samplers.schedules.progress import Progress
from samplers.schedules.temperatures import Span
from samplers.support.checks import between, whole_number

Curve = Callable[[np.ndarray, Progress], np.ndarray]


class Cooling:
    """The default cooling: the curve found from the model, or geometric over a given range.

    A subclass overrides `betas`. Coolings keep no state, so one can serve many runs at once.
    """

    #: Whether the next temperature depends on how the reads behave, and so is asked for singly.
    adaptive = False
    #: Whether the range may hold a beta of zero.
    allows_zero = False

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        """Return the inverse temperature at each fraction, from 0 to 1, of the run."""
        return progress.span.at(fractions)

    def begin(self) -> Curve:
        """Return the function that gives one run its temperatures."""
        return self.betas

    def own_span(self) -> Span | None:
        """Return the first, coldest and last beta, if the cooling sets them itself."""
        return None

    def own_length(self, span: Span) -> float | None:
        """Return the number of temperatures, if the cooling sets it. Infinity means until cold."""
        return None


@dataclass(frozen=True)
class Geometric(Cooling):
    """Multiply the temperature by a fixed ratio.

    A ``ratio`` such as 0.95 sets the number of temperatures, and is raised just enough to land on
    the range's end. Without it, the number of sweeps sets the ratio.
    """

    ratio: float | None = None

    def __post_init__(self) -> None:
        if self.ratio is not None:
            between("ratio", self.ratio, 0, 1)

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        return progress.span.first ** (1 - fractions) * progress.span.last**fractions

    def own_length(self, span: Span) -> float | None:
        if self.ratio is None:
            return None
        return 1 + math.ceil(abs(math.log(span.last / span.first) / math.log(self.ratio)) - 1e-9)


@dataclass(frozen=True)
class Linear(Cooling):
    """Lower the temperature by equal steps. (neal's ``"linear"`` steps beta: that is `LundyMees`.)"""

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        return 1 / ((1 - fractions) / progress.span.first + fractions / progress.span.last)


@dataclass(frozen=True)
class LundyMees(Cooling):
    """``T <- T / (1 + b T)``, which raises beta by equal steps (Lundy and Mees, 1986)."""

    allows_zero = True

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        return (1 - fractions) * progress.span.first + fractions * progress.span.last


@dataclass(frozen=True)
class Logarithmic(Cooling):
    """``T = depth / ln(2 + step)``, but never colder than the range (Hajek, 1988).

    Given endless time this reaches the optimum if ``depth`` is at least that of the deepest local
    minimum. By default the first temperature is the range's.
    """

    depth: float | None = None

    def __post_init__(self) -> None:
        if self.depth is not None:
            between("depth", self.depth)

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        depth = self.depth or math.log(2) / progress.span.first
        return np.minimum(np.log(2 + fractions * (progress.num_temperatures - 1)) / depth, progress.span.last)


@dataclass(frozen=True)
class AartsKorst(Cooling):
    """``1/T <- 1/T + ln(1 + delta) / (3 sigma)``, where sigma is the energy's recent spread.

    It slows down where the energy fluctuates most, and runs until the range's cold end unless the
    number of sweeps caps it. A smaller ``delta`` is slower (Aarts and Korst, 1989).
    """

    delta: float = 0.1
    adaptive = True

    def __post_init__(self) -> None:
        between("delta", self.delta)

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        recent = progress.recent_energies
        if len(recent) != recent.maxlen:  # too few sweeps yet to tell the spread
            return np.array([progress.span.first])
        spread = progress.energy_spread
        step = math.log1p(self.delta) / (3 * spread) if spread else math.inf
        return np.array([min(progress.beta + step, progress.span.last)])

    def own_length(self, span: Span) -> float | None:
        return math.inf


def _inverse(temperatures: Sequence[float] | np.ndarray) -> np.ndarray:
    values = np.array(temperatures, np.float64)
    if values.ndim != 1 or not len(values) or not (values >= 0).all():
        raise ValueError(f"A schedule needs one or more numbers, none negative or NaN, got {values}.")
    with np.errstate(divide="ignore"):
        return 1 / np.abs(values)


def _span_of(betas: np.ndarray) -> Span:
    return Span(np.array([0, 0.5, 1]), np.array([betas[0], betas.max(), betas[-1]]))


@dataclass(frozen=True)
class Constant(Cooling):
    """Stay at one temperature, to sample rather than to optimise."""

    temperature: float

    def __post_init__(self) -> None:
        _inverse([self.temperature])

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        return np.full(len(fractions), progress.span.first)

    def own_span(self) -> Span | None:
        return _span_of(_inverse([self.temperature]))


class Custom(Cooling):
    """Temperatures as a sequence, or as a function of the fraction of the run, from 0 to 1."""

    def __init__(self, temperatures: Sequence[float] | np.ndarray | Callable[[float], float]) -> None:
        self._function = temperatures if callable(temperatures) else None
        self._betas = (
            self._evaluate(np.linspace(0, 1, 65)) if callable(temperatures) else _inverse(temperatures)
        )

    def _evaluate(self, fractions: np.ndarray) -> np.ndarray:
        if self._function is None:
            return self._betas[np.rint(fractions * (len(self._betas) - 1)).astype(int)]
        return _inverse([self._function(fraction) for fraction in fractions.tolist()])

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        return self._evaluate(fractions)

    def own_span(self) -> Span | None:
        return _span_of(self._betas)

    def own_length(self, span: Span) -> float | None:
        return len(self._betas) if self._function is None else None

    @classmethod
    def from_betas(cls, betas: Sequence[float] | np.ndarray) -> "Custom":
        """Take inverse temperatures instead."""
        custom = cls(betas)
        custom._betas = np.abs(np.array(betas, np.float64))
        return custom


@dataclass(frozen=True)
class _Retimed(Cooling):
    """Another cooling's curve, followed at another pace."""

    cooling: Cooling = field(default_factory=Cooling)

    def __post_init__(self) -> None:
        if not isinstance(self.cooling, Cooling) or self.cooling.adaptive:
            raise ValueError(
                f"{type(self).__name__} needs a cooling that follows a fixed curve, got {self.cooling!r}."
            )

    @property
    def allows_zero(self) -> bool:  # type: ignore[override]
        return self.cooling.allows_zero

    def own_span(self) -> Span | None:
        return self.cooling.own_span()


@dataclass(frozen=True)
class WarmStart(_Retimed):
    """Leave out the first ``skip`` of a cooling, so that good initial states are not melted."""

    skip: float = 0.6

    def __post_init__(self) -> None:
        super().__post_init__()
        between("skip", self.skip, 0, 1)

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        return self.cooling.betas(self.skip + (1 - self.skip) * fractions, progress)


@dataclass(frozen=True)
class Reheat(_Retimed):
    """Cool ``cycles`` times. Every cycle after the first begins at fraction ``back_to`` of the curve."""

    cycles: int = 3
    back_to: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("cycles", self.cycles)
        between("back_to", self.back_to, -1e-300, 1)

    def betas(self, fractions: np.ndarray, progress: Progress) -> np.ndarray:
        cycle = np.maximum(np.ceil(fractions * self.cycles) - 1, 0)
        start = np.where(cycle > 0, self.back_to, 0)
        return self.cooling.betas(start + (1 - start) * (fractions * self.cycles - cycle), progress)


@dataclass(frozen=True)
class ReheatOnStall(_Retimed):
    """Go back to fraction ``back_to`` of the curve whenever acceptance falls below ``below``.

    What is left of the curve then fills what is left of the run. The last tenth is never reheated,
    so that the run still ends cold.
    """

    below: float = 0.01
    back_to: float = 0.3
    adaptive = True

    def __post_init__(self) -> None:
        super().__post_init__()
        between("below", self.below, 0, 1)
        between("back_to", self.back_to, -1e-300, 1)

    def begin(self) -> Curve:
        reheated_at = start = 0.0

        def betas(fractions: np.ndarray, progress: Progress) -> np.ndarray:
            nonlocal reheated_at, start
            position = start + (1 - start) * (fractions - reheated_at) / (1 - reheated_at)
            if progress.acceptance < self.below and position[0] > self.back_to and fractions[0] < 0.9:
                reheated_at, start = float(fractions[0]), self.back_to
                position = np.array([start])
            return self.cooling.betas(position, progress)

        return betas
