"""The travelling salesman problem."""

from collections.abc import Callable

from qubo_place.core.options import MethodOptions, option


class RingOptions(MethodOptions):
    nodes_per_city: float = option(3, "For ring: its nodes for each city.")
    steps: int | None = option(None, "For ring: how many pulls.  [default: 500 a city]")
    learning_rate: float = option(0.6, "For ring: the first pull's strength.")
    final_learning_rate: float = option(0.06, "For ring: the last pull's strength.")
    radius: float | None = option(
        None, "For ring: a pull's first width in nodes.  [default: a tenth of them]", flag="--first-radius"
    )
    final_radius: float = option(0.8, "For ring: a pull's last width.")
    rings: int | None = option(None, "For ring: how many to train. The shortest is kept.")
    on_frame: Callable[..., object] | None = None
