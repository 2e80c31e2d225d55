"""Our exceptions."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qubo_place.result import Result


class InputError(ValueError):
    """A file or an argument is wrong. The message names the cause."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `solve`. ``result`` holds the best that was found until then."""

    def __init__(self, result: "Result") -> None:
        super().__init__()
        self.result = result
