"""What a search's history says about the constraints."""

from collections.abc import Callable, Sequence

from penalties.search.rounds import Round


def diagnose(history: Sequence[Round], is_feasible: Callable[[], bool]) -> str:
    """Name the families that failed most, and say what to try if nothing was feasible.

    ``is_feasible`` says whether a feasible point is known from elsewhere.
    """
    reads = sum(entry.reads for entry in history)
    if not reads:
        return "Nothing was sampled."
    shares = {
        name: sum(entry.failed[name] * entry.reads for entry in history) / reads for name in history[0].failed
    }
    failing = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    if not failing:
        return "Every read was feasible."
    worst, *others = failing[:5]
    parts = [f"{name} in {_percent(shares[name])}" for name in others]
    finding = ", ".join([f"{worst} failed in {_percent(shares[worst])} of reads", *parts]) + "."
    if any(entry.cost is not None for entry in history):
        return finding
    searched = len({tuple(entry.weights.values()) for entry in history}) > 1
    if not searched:
        advice = f"Raise the weight of {failing[0]}, or let the search tune it."
    elif is_feasible():
        advice = "A feasible solution exists, so allow more rounds, or try higher weights."
    else:
        advice = (
            "Allow more rounds, or try higher weights. If that changes nothing, the constraints may conflict."
        )
    return f"No read was feasible: {finding} {advice}"


def _percent(share: float) -> str:
    return "under 1%" if share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
