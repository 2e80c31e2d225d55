"""Pictures. Each takes matplotlib axes or a figure, or makes its own through pyplot."""

from typing import TYPE_CHECKING, Any

from qubo_place.errors import InputError

if TYPE_CHECKING:
    from qubo_place.result import Result


def blank_figure() -> Any:
    """Return a figure that needs no display."""
    from matplotlib.figure import Figure

    return Figure()


def new_figure(figure: Any, width: float, height: float) -> Any:
    """Size the given figure, or a new one that pyplot and notebooks will show."""
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure


def literal(text: Any) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")


def plot_solution(result: "Result", ax: Any = None, figure: Any = None) -> Any:
    from qubo_place.result import number

    if result.solution is None:
        raise InputError(f"There is no solution to draw. {result.diagnosis}")
    result.problem.check_drawable()
    ax = ax or new_figure(figure, 7, 6).subplots()
    result.problem.draw(result.solution, ax)
    raw = f" (best raw sample: {number(result.sampled_cost)})" if result.sampler else f" by {result.method}"
    ax.set_title(f"Cost {number(result.cost)}{raw}")
    return ax
