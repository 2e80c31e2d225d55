"""The process that a sandbox runs jobs in. It talks to its parent alone, and ends with it."""

import os
import pickle
import queue
import sys
import threading
from typing import Any

import cloudpickle

from samplers.compiler import watchers

# Between PAUSED and RESUMED, time goes into compiling or embedding, which is no hang.
DONE, RAISED, PAUSED, RESUMED = range(4)
# The parent forgets the same parcels in the same order.
KEPT_PARCELS = 4


def main() -> None:
    # What a sampler prints or reads must not touch the pipes.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.Queue[Any] = queue.Queue()
    lock, parcels = threading.Lock(), dict[str, Any]()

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
            parcels[digest] = [packed]
            if len(parcels) > KEPT_PARCELS:
                del parcels[next(iter(parcels))]
        try:
            if len(parcels[digest]) == 1:
                parcels[digest] = [None, pickle.loads(parcels[digest][0])]
            function, argument = pickle.loads(job)
            reply = DONE, cloudpickle.dumps(function(parcels[digest][1], argument))
        except Exception as error:
            reply = RAISED, f"{type(error).__name__}: {error}".encode(errors="replace")
        sys.stdout.flush()
        send(reply)


if __name__ == "__main__":
    main()
