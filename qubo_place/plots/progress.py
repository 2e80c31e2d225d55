"""Cost against time, and the histogram of all costs."""

from typing import TYPE_CHECKING, Any

from qubo_place.errors import InputError
from qubo_place.plots import new_figure

if TYPE_CHECKING:
    from qubo_place.result import Result


def plot_progress(result: "Result", ax: Any = None, figure: Any = None) -> Any:
    if result.cost is None:
        raise InputError(f"There is no cost to plot. {result.diagnosis}")
    ax = ax or new_figure(figure, 7, 4).subplots()
    sign, raw = result.problem.sign, result.raw_cost
    own = [point for point in result.improvements if raw is not None and sign * (point[1] - raw) >= 0]
    seconds, costs = zip(*result.improvements, (result.timings["total"], result.cost), strict=True)
    ax.step(seconds, costs, where="post", color="0.6", linewidth=1)
    labels = "raw sample" if result.sampler else result.method, "afterwards"
    for points, label, marker in zip((own, result.improvements[len(own) :]), labels, "oD", strict=True):
        if points:
            ax.plot(*zip(*points, strict=True), marker, markersize=5, label=label)
    if result.lower_bound is not None:
        ax.axhline(result.lower_bound, color="C2", linestyle="--", linewidth=1, label="proven bound")
    ax.set(xlabel="seconds", ylabel="best cost so far", xlim=(0, None))
    ax.legend(frameon=False)
    return ax


def plot_histogram(result: "Result", ax: Any = None, figure: Any = None) -> Any:
    if "histogram" not in result.details:
        raise InputError("Only the method 'exhaustive' counts the costs of all solutions.")
    ax = ax or new_figure(figure, 7, 4).subplots()
    counts, edges = result.details["histogram"]
    ax.stairs(counts, edges, fill=True)
    ax.axvline(result.cost, color="C3", linewidth=1, label="best")
    ax.set(xlabel="cost", ylabel="solutions", title=f"{counts.sum():,} feasible solutions")
    ax.legend(frameon=False)
    return ax
