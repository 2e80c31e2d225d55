"""minorminer's heuristic as a script: JSON in, JSON out.

It overruns its own timeout by whole passes and holds the GIL, so only a process of its own can be
kept to a time limit, or interrupted.
"""

import json
import sys
import time

if __name__ == "__main__":
    import minorminer

    source, target, seed, deadline = json.load(sys.stdin)
    # Before its timeout, it returns what it has. The last third is left for the pass that is under way.
    seconds = max(0.01, (deadline - time.time()) * 2 / 3)
    edges = list(map(tuple, source)), list(map(tuple, target))
    json.dump(list(minorminer.find_embedding(*edges, timeout=seconds, random_seed=seed).items()), sys.stdout)
