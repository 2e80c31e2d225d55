"""The ``qubo-place`` command. Heavy imports wait until a command runs, so that help is instant."""

import _thread
import io
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import click

from qubo_place.cli.compare import compare
from qubo_place.cli.hardware import decode, embed, export
from qubo_place.cli.options import allow_own_modules
from qubo_place.cli.solve import solve
from qubo_place.cli.tune import tune
from qubo_place.cli.work import BAD_INPUT, INTERRUPTED
from qubo_place.core.errors import InputError
from qubo_place.core.text import printable


@click.group(
    commands=[solve, tune, compare, embed, export, decode],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="qubo-place")
@click.option(
    "--plugin",
    "plugins",
    metavar="MODULE",
    multiple=True,
    envvar="QUBO_PLACE_PLUGINS",
    help="Import a module or a .py file that registers problems or methods.",
)
@click.pass_obj
def commands(loaded: list[str], plugins: tuple[str, ...]) -> None:
    """Solve k-median and other constrained problems through penalty QUBOs.

    The exit status is 0 with an answer, 1 when nothing feasible was found, 2 for bad input, and 130
    after Ctrl-C, SIGTERM or SIGHUP.
    """
    for plugin in plugins:
        allow_own_modules()
        try:
            if plugin.endswith(".py"):
                sys.path.append(str(Path(plugin).resolve().parent))
            loaded.append(Path(plugin).stem if plugin.endswith(".py") else plugin)
            import_module(loaded[-1])
        except ImportError as error:
            raise click.UsageError(f"The plug-in {plugin!r} cannot be imported: {error}.") from None


def _pass_on_ctrl_c(lost: "sys.UnraisableHookArgs") -> None:
    """Raise again a Ctrl-C that landed in one of the compiler's callbacks, where it cannot propagate."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


@contextmanager
def _ending_as_ctrl_c() -> Iterator[None]:
    """Treat the signals of a batch queue or a closed terminal as Ctrl-C, unless they are ignored."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [own for own in endings if on_main_thread and signal.getsignal(own) == signal.SIG_DFL]

    def handle_all(handler: Callable[..., None] | signal.Handlers) -> None:
        for ending in taken:
            signal.signal(ending, handler)

    def interrupt(*_: object) -> None:
        handle_all(lambda *_: None)  # they often come twice, and the second must not cut the writing short
        raise KeyboardInterrupt

    handle_all(interrupt)
    try:
        yield
    finally:
        handle_all(signal.SIG_DFL)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and turn bad input into one line and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not fail in a narrow locale
    sys.unraisablehook = _pass_on_ctrl_c
    plugins: list[str] = []
    try:
        with _ending_as_ctrl_c():
            return commands.main(arguments, "qubo-place", standalone_mode=False, obj=plugins) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        message = "This problem does not fit in memory. Try fewer reads, or for k-median --method anneal."
    except (ValueError, TypeError) as error:
        if plugins and not isinstance(
            error, InputError
        ):  # it may be a bug there, whose author needs the place
            raise
        message = str(error)
    print("Error:", printable(message), file=sys.stderr)
    return BAD_INPUT
