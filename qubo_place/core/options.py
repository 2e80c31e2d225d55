"""Declared options. Keywords of `read` and `solve`, and the command line's flags, all come from these.

The modules that declare ours import nothing heavy, so that ``--help`` is instant.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import NamedTuple, Self, TypeVar, dataclass_transform

T = TypeVar("T")
_RESERVED = {
    *("problem", "method", "seed", "seeds", "time_limit", "target", "stop_early", "num_threads", "threads"),
    *("file", "out", "plot", "report", "save", "option", "device", "grid", "cores", "timeout", "runs"),
}


class Flag(NamedTuple):
    """How an option appears on the command line."""

    help: str
    spelling: str | None
    metavar: str | None
    choices: Collection[str]
    repeats: bool
    names_column: bool


def option(
    default: T,
    help: str,
    *,
    flag: str | None = None,
    metavar: str | None = None,
    choices: Collection[str] = (),
    repeats: bool = False,
    names_column: bool = False,
) -> T:
    """Declare a field of a `Method` or of `ProblemOptions` that is also a flag of the command line.

    The flag is ``--the-name`` unless ``flag`` spells another. Its value is an int, a float or a switch if
    the field's type is int, float or bool, and else text. ``repeats`` lets it be given several times, and
    ``names_column`` tells a table's reader that the column which it names holds no distances.
    """
    return field(
        default=default, metadata={"flag": Flag(help, flag, metavar, choices, repeats, names_column)}
    )


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _FrozenFields:
    def __init_subclass__(cls, **settings: object) -> None:
        super().__init_subclass__(**settings)
        dataclass(frozen=True, kw_only=True, eq=False)(cls)
        if taken := vars(cls).get("__annotations__", {}).keys() & _RESERVED:
            raise TypeError(
                f"{cls.__name__} cannot have an option {min(taken)!r}: the commands have one of that name."
            )


class Options(_FrozenFields):
    """Every subclass is a frozen dataclass."""

    @classmethod
    def declared(cls) -> list[str]:
        return [own.name for own in fields(cls) if not own.metadata.get("internal")]

    @classmethod
    def take(cls, given: Mapping[str, object]) -> Self:
        """Build from those of the given options that this class declares."""
        return cls(**{name: given[name] for name in cls.declared() if name in given})

    @classmethod
    def flags(cls) -> list[Field[object]]:
        """Return the fields that are flags, of this class and of all its subclasses so far."""
        own = [own for own in fields(cls) if "flag" in own.metadata]
        return list(dict.fromkeys([*own, *(flag for kind in cls.__subclasses__() for flag in kind.flags())]))


class MethodOptions(Options):
    """A method's options, which `solve` takes."""


class FormatOptions(Options):
    """How to read a file. ``claimed`` are the columns that the problem's options name."""

    format: str | None = None
    claimed: Sequence[str] = field(default=(), metadata={"internal": True})


class ProblemOptions(Options):
    """What a problem needs besides a file. Subclass it with fields from `option`, and `read` takes those."""

    def columns(self) -> list[str]:
        """Return the columns of a table that these options name."""
        values = (
            getattr(self, own.name)
            for own in fields(self)
            if own.metadata.get("flag") and own.metadata["flag"].names_column
        )
        return [value for value in values if isinstance(value, str)]
