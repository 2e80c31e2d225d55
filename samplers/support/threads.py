"""How many threads to use, and work on them."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from samplers.support.checks import whole_number

T = TypeVar("T")

# Below this many nanoseconds of work, waking a thread costs more than it saves.
WORTH_A_THREAD = 1e6


def thread_count(num_threads: int | None) -> int:
    """Check the argument. None means all the cores that this process may run on."""
    if num_threads is not None:
        return whole_number("num_threads", num_threads)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(task: Callable[[int], T], count: int, threads: int) -> list[T]:
    """Call ``task`` on each number below ``count``. Even after Ctrl-C, none is still running on return."""
    if min(count, threads) <= 1:
        return [task(number) for number in range(count)]
    with ThreadPoolExecutor(min(count, threads)) as pool:
        return list(pool.map(task, range(count)))


def start_in_background(function: Callable[..., T], *args: object, **keywords: object) -> Future[T]:
    """Call compiled code on a thread of its own, which does not keep the process from ending."""
    future: Future[T] = Future()

    def call() -> None:
        try:
            future.set_result(function(*args, **keywords))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


def in_background(
    function: Callable[..., T], *args: object, patience: float = math.inf, **keywords: object
) -> T:
    """Wait for such a call, so that Ctrl-C reaches this thread at once.

    After ``patience`` seconds the call is left to itself, and `TimeoutError` is raised.
    """
    return start_in_background(function, *args, **keywords).result(None if patience == math.inf else patience)
