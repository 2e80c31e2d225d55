"""Flags from the options that problems, methods and formats declare."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import Field
from typing import Any

import click

import qubo_place.problems  # noqa: F401 (it declares their options)
from qubo_place.cli.options import INPUT, given
from qubo_place.core.options import FormatOptions, ProblemOptions
from qubo_place.core.registry import PROBLEMS
from qubo_place.formats import FORMATS

_TYPES = {"int": int, "float": float, "bool": bool}

Fields = Iterable[Field[object]]


def reading_fields() -> Fields:
    return [*ProblemOptions.flags(), *FormatOptions.flags()]


def _as_flag(sharing: list[Field[object]]) -> click.Option:
    """Make one flag of the fields that share a name."""
    first, flag = sharing[0], sharing[0].metadata["flag"]
    annotation = first.type if isinstance(first.type, str) else inspect.formatannotation(first.type)
    kind = _TYPES.get(annotation.removesuffix(" | None"), str)
    text = " ".join(dict.fromkeys(own.metadata["flag"].help for own in sharing))
    return click.Option(
        [flag.spelling or "--" + first.name.replace("_", "-"), first.name],
        type=click.Choice(list(flag.choices)) if flag.choices else kind,
        is_flag=kind is bool,
        default=None,
        multiple=flag.repeats,
        metavar=flag.metavar,
        help=f"{text}  [default: {first.default}]" if first.default and len(sharing) == 1 else text,
    )


class ProblemCommand(click.Command):
    """A command on files. Its flags are gathered when it is called, so that those of plug-ins are among them.

    The function gets the given ones as two dictionaries: ``reading``, and ``method_options``.
    """

    def __init__(
        self, *arguments: Any, method_fields: Callable[[], Fields] = list, files: int = 1, **settings: Any
    ) -> None:
        super().__init__(*arguments, **settings)
        self._method_fields, self._files, self._own = method_fields, files, self.params

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        by_name = defaultdict(list)
        for own in (*reading_fields(), *self._method_fields()):
            by_name[own.name].append(own)
        self.params = [
            click.Argument(["file"], type=INPUT, nargs=self._files, required=True),
            click.Option(
                ["--problem"],
                type=click.Choice(list(PROBLEMS)),
                help="What to solve.  [default: by the file]",
            ),
            click.Option(
                ["--format"],
                type=click.Choice(list(FORMATS)),
                metavar="NAME",
                help=f"One of {', '.join(FORMATS)}.  [default: recognised]",
            ),
            *map(_as_flag, by_name.values()),
            *self._own,
            click.Option(
                ["--json", "as_json"], is_flag=True, help="Print one JSON object, and nothing else."
            ),
        ]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        def taken(*names: str) -> dict[str, object]:
            return given({name: ctx.params.pop(name, None) for name in dict.fromkeys(names)})

        reading = taken("problem", "format", *(own.name for own in reading_fields()))
        method_options = taken(*(own.name for own in self._method_fields()))
        ctx.params |= {"reading": reading, "method_options": method_options}
        return super().invoke(ctx)
