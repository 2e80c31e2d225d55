"""The figures that the field compares by, from the records of runs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

CONFIDENCE = 0.95
# A cost this close to the reference is the reference, but for the rounding of sums.
_ROUNDING = 1e-9

Record = dict[str, Any]


class Reference(NamedTuple):
    """The cost that gaps are measured from. ``kind`` is ``"given"``, ``"proven"`` or ``"best seen"``."""

    value: float | None
    kind: str


def find_reference(records: Sequence[Record], sign: int, given: float | None) -> Reference:
    if given is not None:
        return Reference(given, "given")
    best = min(
        (record["cost"] for record in records if record["cost"] is not None),
        key=lambda cost: sign * cost,
        default=None,
    )
    bounds = [record["lower_bound"] for record in records if record["lower_bound"] is not None]
    proven = best is not None and any(gap(best, bound, sign) == 0 for bound in bounds)
    return Reference(best, "proven" if proven else "best seen")


def gap(cost: float | None, reference: float | None, sign: int) -> float:
    """Return the share by which a cost is worse than the reference, or infinity without a cost."""
    if cost is None or reference is None:
        return math.inf
    if abs(cost - reference) <= _ROUNDING * abs(reference):
        return 0.0
    return sign * (cost - reference) / (abs(reference) or 1.0)


def success_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the Clopper-Pearson interval, which covers the truth at least as often as it says."""
    from scipy.special import betaincinv

    tail, failures = (1 - CONFIDENCE) / 2, trials - successes
    return (
        float(betaincinv(successes, failures + 1, tail)) if successes else 0.0,
        float(betaincinv(successes + 1, failures, 1 - tail)) if failures else 1.0,
    )


def time_to_solution(seconds: float, chance: float) -> float:
    """Return the time of the runs that give 99% success, and never less than one run's."""
    if chance in (0, 1):
        return seconds if chance else math.inf
    return seconds * max(1.0, math.log(0.01) / math.log1p(-chance))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def summarise(records: Sequence[Record], reference: Reference, sign: int, tolerance: float) -> dict[str, Any]:
    """Return one entry's figures.

    A run that failed counts as one that found nothing; infinity becomes None.
    """
    done = [record for record in records if record["error"] is None]
    row: dict[str, Any] = {"runs": len(records), "failed": len(records) - len(done)}
    row |= {"reference": reference.value, "reference_kind": reference.kind}
    gaps = {
        stage: [gap(record[key], reference.value, sign) for record in records]
        for stage, key in (("raw", "raw_cost"), ("polished", "cost"))
    }
    for stage, values in gaps.items():
        row |= {f"best_{stage}_gap": min(values), f"median_{stage}_gap": float(np.median(values))}
    successes, seconds = (
        sum(value <= tolerance for value in gaps["raw"]),
        _mean(record["seconds"] for record in done),
    )
    low, high = success_interval(successes, len(records))
    row |= {"success": successes / len(records), "success_low": low, "success_high": high}
    for key, chance in (("tts99", row["success"]), ("tts99_low", high), ("tts99_high", low)):
        row[key] = None if seconds is None else time_to_solution(seconds, chance)
    row |= {"seconds": seconds, "cores_used": _mean(record["cores_used"] for record in done)}
    for stage in ("building", "sampling", "decoding", "polishing"):
        row[f"{stage}_seconds"] = _mean(record["timings"].get(stage) for record in done)
    row["compiling_seconds"] = sum(record["timings"].get("compiling", 0.0) for record in done)
    if said := [record["exchanges"] for record in done if "exchanges" in record]:  # stored runs may not say
        row["exchanges"] = any(said)
    reads = sum(record["reads"] for record in done)
    row["reads"] = reads / len(done) if reads else None
    for family in dict.fromkeys(name for record in done for name in record["feasible_reads"]):
        held = sum(record["feasible_reads"].get(family, 0) for record in done)
        row[f"feasible_{family}" if family else "feasible"] = held / reads
    row["error"] = next((record["error"] for record in records if record["error"]), None)
    return {key: None if value == math.inf else value for key, value in row.items()}
