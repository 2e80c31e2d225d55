"""Our exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """A file or an argument is wrong. The message names the cause."""


class WrongArgument(InputError, TypeError):
    """An argument of the wrong type, or a keyword that nothing takes."""


class MissingFile(InputError, FileNotFoundError):
    """A file that does not exist."""


class TooLittleTime(InputError):
    """The work that a method cannot cut short would overrun the time limit."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `solve`, `tune` or `compare`. ``result`` holds what was found until then."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return ""


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Restate the plain errors with which the system, `penalties` and `samplers` refuse an argument."""
    try:
        yield
    except FileNotFoundError as error:
        raise MissingFile(error.errno, error.strerror, error.filename) from None
    except (ValueError, TypeError) as error:
        if type(error) not in (ValueError, TypeError):
            raise
        raise (InputError if isinstance(error, ValueError) else WrongArgument)(*error.args) from error
