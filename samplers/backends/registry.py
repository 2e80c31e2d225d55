"""Samplers by name."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from samplers.support.protocols import Closes, keywords_of

if TYPE_CHECKING:
    import dimod

#: Each name's class, and the extra that it needs.
BACKENDS = {
    "metropolis": ("samplers.annealers.metropolis:MetropolisSampler", None),
    "tempering": ("samplers.annealers.tempering:TemperingSampler", None),
    "neal": ("samplers.backends.peers:Neal", None),
    "tabu": ("dwave.samplers:TabuSampler", None),
    "descent": ("dwave.samplers:SteepestDescentSolver", None),
    "random": ("dwave.samplers:RandomSampler", None),
    "exact": ("samplers.backends.peers:Exact", None),
    "openjij-sa": ("samplers.backends.peers:OpenJijSA", "openjij"),
    "openjij-sqa": ("samplers.backends.peers:OpenJijSQA", "openjij"),
    "embedded": ("samplers.hardware.rehearsal:EmbeddedSampler", "hardware"),
    "dwave": ("samplers.hardware.qpu:QpuSampler", "hardware"),
}
_WITH_OPTIONS = re.compile(r"\s*([^()\s]*)\s*(?:\((.*)\))?\s*", re.DOTALL)


class MissingExtra(ImportError, ValueError):
    """Something optional is not installed. The message says how to install it."""


@contextmanager
def needs_extra(extra: str | None, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise MissingExtra(
            f"{purpose} needs the package {error.name}. In a clone of qubo-place, run: pip install "
            f"'.[{extra}]'"
        ) from None


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def parse_options(settings: list[str]) -> dict[str, object]:
    """Read ``name=value``, where a value is a Python literal or else text."""
    options = {}
    for setting in settings:
        name, equals, value = map(str.strip, setting.partition("="))
        if not equals or not name.isidentifier():
            raise ValueError(f"An option is written name=value, got {setting!r}.")
        try:
            options[name] = ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            options[name] = value
    return options


class Backend(NamedTuple):
    """A name for display, a sampler, and the keywords for each of its calls."""

    name: str
    sampler: "dimod.Sampler"
    options: dict[str, object]
    #: Whether we made the sampler, and so have to close it.
    owned: bool = False

    def close(self) -> None:
        if self.owned and isinstance(self.sampler, Closes):
            self.sampler.close()


def find_sampler(sampler: "str | dimod.Sampler", options: Mapping[str, object] | None = None) -> Backend:
    """Take a dimod sampler, a name or ``package.module:Class``. The last two may add ``(name=value, ...)``.

    An option that the class's constructor names goes to that, and any other to each call.
    """
    options = dict(options or {})
    if not isinstance(sampler, str):
        if isinstance(sampler, type) or not hasattr(sampler, "sample"):
            raise TypeError(f"sampler must be a name or an instance of a dimod sampler, got {sampler!r}.")
        return _checked(Backend(type(sampler).__name__, sampler, options))
    spec = _WITH_OPTIONS.fullmatch(sampler)
    if spec is None or (spec[1] not in BACKENDS and ":" not in spec[1]):
        raise ValueError(
            f"sampler must be one of {', '.join(BACKENDS)}, package.module:Class, or a dimod sampler, "
            f"got {sampler!r}."
        )
    path, extra = BACKENDS.get(spec[1], (spec[1], None))
    options = parse_options(split_list(spec[2] or "")) | options
    try:
        with needs_extra(extra, f"The sampler {spec[1]!r}"):
            kind = resolve_name(path)
            if not isinstance(kind, type) or not hasattr(kind, "sample"):
                raise ValueError(f"{path} is not a sampler class: it has no method sample.")
            own = options.keys() & inspect.signature(kind).parameters.keys()
            made = kind(**{name: options.pop(name) for name in own})
    except MissingExtra:
        raise
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(f"The sampler {spec[1]!r} cannot be loaded: {error}.") from error
    return _checked(Backend(sampler.strip(), made, options, owned=True))


def embeds(sampler: "str | dimod.Sampler") -> bool:
    """Say whether a sampler has to fit its models on a chip, without loading it."""
    if isinstance(sampler, str):
        return BACKENDS.get(sampler.partition("(")[0].strip(), ("", None))[1] == "hardware"
    return "chain_strength" in keywords_of(sampler)


def _checked(backend: Backend) -> Backend:
    known = keywords_of(backend.sampler)
    if unknown := backend.options.keys() - known:
        backend.close()
        raise ValueError(
            f"{backend.name} takes no option {min(unknown)!r}. Its options are: {', '.join(known) or 'none'}."
        )
    return backend
