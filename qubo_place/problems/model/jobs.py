"""Jobs on threads, whose results only the calling thread takes in."""

import queue
import threading
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from qubo_place.core.run import Run
from samplers.support.clock import clock
from samplers.support.threads import in_background, in_parallel

#: What a job returns: the rest of its work, for the calling thread.
Sequel = Callable[[], object]
Job = Callable[[], Sequel]

# A time limit has so many units on all threads together, each of at most so many seconds.
_UNITS, _LONGEST_UNIT = 170, 2.0
# Without a time limit, so many jobs run in batches of a fixed size, whatever the threads.
_JOBS, _BATCH = 32, 4
# Jobs aim to end this long before the deadline, and are waited for this long after it.
_SECONDS_EARLY, _SECONDS_LATE = 0.01, 0.1


class Jobs:
    def __init__(self, run: Run) -> None:
        self.run, self.timed, self.rng = run, run.budget.uses_all_time, np.random.default_rng(run.seed)
        self.unit_seconds = min(run.budget.seconds_left * run.threads / _UNITS, _LONGEST_UNIT)
        self.stop, self._sequels = threading.Event(), queue.SimpleQueue[tuple[Sequel, bool]]()

    @property
    def seconds_left(self) -> float:
        return self.run.budget.seconds_left - _SECONDS_EARLY

    def new_seed(self) -> int:
        return int(self.rng.integers(2**31))

    def post(self, sequel: Sequel) -> None:
        """Hand something over from a job that goes on. Only a timed run may."""
        self._sequels.put((sequel, False))

    def work_through(self, jobs: Iterator[Job], is_over: Callable[[], bool]) -> None:
        try:
            (self._keep_threads_busy if self.timed else self._run_batches)(jobs, is_over)
        finally:
            self.stop.set()

    def _run_batches(self, jobs: Iterator[Job], is_over: Callable[[], bool]) -> None:
        """Take the results in the jobs' order, so that they do not depend on the threads."""
        for done in range(_BATCH, _JOBS + 1, _BATCH):
            batch = [next(jobs) for _ in range(_BATCH)]
            for sequel in in_background(in_parallel, partial(_call, batch), _BATCH, self.run.threads):
                sequel()
            self.run.report(done / _JOBS)
            if is_over():
                return

    def _keep_threads_busy(self, jobs: Iterator[Job], is_over: Callable[[], bool]) -> None:
        running = 0
        try:
            while True:
                while running < self.run.threads:
                    threading.Thread(target=self._work, args=(next(jobs),), daemon=True).start()
                    running += 1
                running -= self._finish_one(self.run.budget.seconds_left)
                self.run.report()
                if is_over():
                    return
        finally:
            self.stop.set()
            waited = clock() + _SECONDS_LATE
            while running > 0 and clock() < waited:
                running -= self._finish_one(waited - clock())

    def _work(self, job: Job) -> None:
        try:
            self._sequels.put((job(), True))
        except Exception as error:
            self._sequels.put((partial(_raise, error), True))

    def _finish_one(self, seconds: float) -> bool:
        """Take what a job reports next, and say whether that job has ended."""
        try:
            sequel, ended = self._sequels.get(timeout=min(max(seconds, 0), 0.1))
        except queue.Empty:
            return False
        sequel()
        return ended


def _call(jobs: list[Job], at: int) -> Sequel:
    return jobs[at]()


def _raise(error: Exception) -> None:
    raise error
