"""The process that a sandbox runs jobs in. It talks to its parent alone, and ends with it."""

import os
import pickle
import queue
import sys
import threading
from typing import Any

import cloudpickle

from samplers.support.clock import watchers

# Between PAUSED and RESUMED, time goes into compiling or embedding, which is no hang.
DONE, RAISED, PAUSED, RESUMED = range(4)
# The parent forgets the same payloads in the same order.
KEPT_PAYLOADS = 4


def main() -> None:
    # What a sampler prints or reads must not touch the pipes.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.Queue[Any] = queue.Queue()
    lock, payloads = threading.Lock(), dict[str, Any]()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(orders))
        finally:
            os._exit(0)

    def send(reply: Any) -> None:
        with lock:
            pickle.dump(reply, replies)
            replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    watchers.append(lambda begins: send((PAUSED if begins else RESUMED, None)))
    while True:
        digest, packed, job = jobs.get()
        if packed is not None:
            payloads[digest] = [packed]
            if len(payloads) > KEPT_PAYLOADS:
                del payloads[next(iter(payloads))]
        try:
            if len(payloads[digest]) == 1:
                payloads[digest] = [None, pickle.loads(payloads[digest][0])]
            function, argument = pickle.loads(job)
            reply = DONE, cloudpickle.dumps(function(payloads[digest][1], argument))
        except Exception as error:
            reply = RAISED, f"{type(error).__name__}: {error}".encode(errors="replace")
        sys.stdout.flush()
        send(reply)


if __name__ == "__main__":
    main()
