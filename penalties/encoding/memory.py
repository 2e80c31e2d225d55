"""Refuses what is within our limits but would not fit in this process's memory."""

import math

_WORTH_ASKING = 200e6


def check_memory(needed: float, what: str, way_out: str) -> None:
    """Raise `ValueError` if so many more bytes are not to be had."""
    if needed < _WORTH_ASKING:
        return
    import psutil

    process = psutil.Process()
    cap = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    free = min(psutil.virtual_memory().available, cap - process.memory_info().vms if cap > 0 else math.inf)
    if needed > free:
        raise ValueError(
            f"{what} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. {way_out}"
        )
