"""The one owner of time, work, target and interruption."""

import math
import threading
from dataclasses import dataclass, field, replace

from samplers.support.clock import clock


@dataclass(frozen=True)
class Budget:
    """What a stage may spend. It hands shares to later stages, and never changes.

    Attributes
    ----------
    started, ends
        Readings of the clock, which leaves compilation out.
    uses_all_time
        Whether the time is to be used in full. Otherwise it only cuts work short.
    work
        A limit in the stage's own unit, such as sampler calls or restarts.
    target, stop_early
        A cost that is good enough, and whether a proof of optimality ends the work.
    """

    started: float = field(default_factory=clock)
    ends: float = math.inf
    uses_all_time: bool = False
    work: float = math.inf
    target: float | None = None
    stop_early: bool = True
    _interruption: threading.Event = field(default_factory=threading.Event)

    def share(self, of_time: float, uses_all_time: bool = True) -> "Budget":
        """Return a budget with this share of the time that is left."""
        now = clock()
        return replace(
            self, ends=now + of_time * (self.ends - now), uses_all_time=self.uses_all_time and uses_all_time
        )

    def with_work(self, usual: float, asked: float | None = None) -> "Budget":
        """Limit the work to what was asked for, or else to the usual unless there is time to fill."""
        return replace(self, work=(math.inf if self.uses_all_time else usual) if asked is None else asked)

    def interrupt(self) -> None:
        """End this budget and all its shares."""
        self._interruption.set()

    @property
    def interrupted(self) -> bool:
        return self._interruption.is_set()

    @property
    def deadline(self) -> float:
        return -math.inf if self.interrupted else self.ends

    @property
    def seconds_left(self) -> float:
        return self.deadline - clock()

    def spent(self, work: float) -> float:
        """Return the share that is spent, after so much work."""
        return min(1.0, max(work / self.work, (clock() - self.started) / max(self.ends - self.started, 1e-9)))
