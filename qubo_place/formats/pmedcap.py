"""OR-Library capacitated p-median files, which hold several instances."""

from pathlib import Path

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Places
from qubo_place.formats.options import InstanceOptions
from qubo_place.formats.text import Lines


def read(path: Path, options: InstanceOptions) -> Places:
    """Distances are rounded down, as the published optima assume. Demand does not weigh them."""
    lines, instance = Lines(path), options.instance
    counted = bool(lines.texts) and len(lines.texts[0].split()) == 1
    total, found = lines.counts(1, "the number of instances")[0] if counted else 1, []
    for number in range(1, total + 1):
        lines.rows(1, 2, "an instance's number and its best value", "instances")
        size, k, capacity = lines.counts(3, "the numbers of points and medians, and the capacity")
        rows = lines.rows(size, 4, "a point's number, x, y and demand", "points", last=number == total)
        found.append((rows, k, capacity))
    if not 1 <= instance <= total:
        raise InputError(f"{path} holds {total} instances, so instance must be 1 to {total}, got {instance}.")
    rows, k, capacity = found[instance - 1]
    return Places(
        [f"{name:.15g}" for name in rows[:, 0]],
        points=rows[:, 1:3],
        metric="floor",
        stated={"k": k, "demand": rows[:, 3], "capacity": capacity},
        reading={"Instance": f"{instance} of {total}"},
    )
