"""Our exceptions."""

from typing import Any


class InputError(ValueError):
    """A file or an argument is wrong. The message names the cause."""


class UnknownOption(InputError, TypeError):
    """A keyword that nothing takes."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `solve` or `compare`. ``result`` holds what was found until then."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result
