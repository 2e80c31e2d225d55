"""Our exceptions."""

from typing import Any


class InputError(ValueError):
    """A file or an argument is wrong. The message names the cause."""


class UnknownOption(InputError, TypeError):
    """A keyword that nothing takes."""


class TooLittleTime(InputError):
    """The work that a method cannot cut short would overrun the time limit."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `solve` or `compare`. ``result`` holds what was found until then."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return ""
