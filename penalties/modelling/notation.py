"""How an array expression reads as mathematics: LaTeX for one element, given its indices."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

SUM, SUMMATION, PRODUCT, ATOM = range(4)
# A sum built in a loop is cut short after this many terms.
_MOST_TERMS = 12
_ESCAPED = re.compile(r"[^A-Za-z0-9 .,:()\[\]+=-]")


def text(name: str) -> str:
    """Set a user's name so that nothing in it acts as LaTeX or HTML."""
    if re.fullmatch("[A-Za-z]", name):
        return name
    escaped = _ESCAPED.sub(
        lambda match: r"}\_\text{" if match[0] == "_" else rf"}}\unicode{{{ord(match[0])}}}\text{{", name
    )
    return rf"\text{{{escaped}}}"


class Page:
    """Hands out index letters, and names for unnamed data, while something is written."""

    def __init__(self, taken: Sequence[str] = ()) -> None:
        self._data_names = self._letters("cabdefghuvw", taken)
        self._named: dict[int, str] = {}
        self._taken = taken
        self.new_line()

    @staticmethod
    def _letters(letters: str, taken: Sequence[str]) -> Iterator[str]:
        return (letter + "'" * primes for primes in count() for letter in letters if letter not in taken)

    def new_line(self) -> None:
        self._indices = self._letters("ijlmnpq", self._taken)

    def indices(self, number: int) -> list[str]:
        return [next(self._indices) for _ in range(number)]

    def name_of(self, data: Any) -> str:
        if id(data) not in self._named:
            self._named[id(data)] = next(self._data_names)
        return self._named[id(data)]


@dataclass(frozen=True)
class Notation:
    """Writes one element of an array. ``binding`` says how tightly the result holds together."""

    write: Callable[[Page, list[str]], str]
    binding: int = ATOM
    terms: int = 1

    def __call__(self, page: Page, indices: list[str], binding: int = SUM) -> str:
        written = self.write(page, indices)
        return written if self.binding >= binding else rf"\left({written}\right)"

    def broadcast(self, shape: tuple[int, ...]) -> "Notation":
        """Accept the indices of a larger array, as an operand of this shape does."""
        return Notation(partial(_write_broadcast, self, shape), self.binding)

    def transposed(self) -> "Notation":
        return Notation(partial(_write_transposed, self), self.binding)


# Writers are partials of these functions and not closures, so that a model can be pickled.
def _write_broadcast(inner: Notation, shape: tuple[int, ...], page: Page, indices: list[str]) -> str:
    own = indices[len(indices) - len(shape) :]
    return inner.write(page, [index if extent > 1 else "0" for index, extent in zip(own, shape, strict=True)])


def _write_transposed(inner: Notation, page: Page, indices: list[str]) -> str:
    return inner.write(page, indices[::-1])


def _write_name(name: str | np.ndarray, page: Page, indices: list[str]) -> str:
    name = name if isinstance(name, str) else page.name_of(name)
    return f"{name}_{{{','.join(indices)}}}" if indices else name


def _write_filled(
    template: str, parts: Sequence[tuple[Notation, int]], page: Page, indices: list[str]
) -> str:
    return template % tuple(part(page, indices, binding) for part, binding in parts)


def _write_sum(inner: Notation, dimensions: int, axes: Sequence[int], page: Page, indices: list[str]) -> str:
    running = page.indices(len(axes))
    sources = iter(indices), iter(running)
    own = [next(sources[axis in axes]) for axis in range(dimensions)]
    return rf"\sum_{{{','.join(running)}}} {inner(page, own, SUMMATION)}"


def _write_indexed(
    inner: Notation, shape: tuple[int, ...], parts: list[Any] | None, page: Page, indices: list[str]
) -> str:
    if parts is None:  # an index array: each axis is some function of the result's indices
        return inner.write(page, [rf"\sigma_{axis}({','.join(indices)})" for axis in range(len(shape))])
    outer, own = iter(indices), list[str]()
    for part in parts:
        if part is None:
            next(outer)
        elif isinstance(part, slice):
            start, _, step = part.indices(shape[len(own)])
            own.append(f"{step if step != 1 else ''}{next(outer)}{f'+{start}' if start else ''}")
        else:
            own.append(str(part % shape[len(own)]))
    return inner.write(page, [*own, *outer])


def filled(template: str, *parts: tuple[Notation, int], binding: int = ATOM, terms: int = 1) -> Notation:
    """Put each part, in brackets if it binds less than its number, in place of a ``%s``."""
    return Notation(partial(_write_filled, template, parts), binding, terms)


def symbol(name: str) -> Notation:
    return Notation(partial(_write_name, text(name)))


def data(values: np.ndarray) -> Notation:
    if values.ndim == 0:
        return filled(f"{values:g}", binding=ATOM if values >= 0 else SUM)
    return Notation(partial(_write_name, values))


def related(sign: str, *sides: Notation) -> Notation:
    return filled(f" {sign} ".join(["%s"] * len(sides)), *((side, SUM) for side in sides))


def joined(left: Notation, sign: str, right: Notation) -> Notation:
    """Write a sum, a difference, or with an empty ``sign`` a product."""
    if not sign:
        return filled(r"%s \, %s", (left, PRODUCT), (right, PRODUCT), binding=PRODUCT)
    if left.terms > _MOST_TERMS:
        return left  # it already ends in dots
    if left.terms == _MOST_TERMS:
        return filled(r"%s + \dots", (left, SUM), binding=SUM, terms=left.terms + 1)
    return filled(f"%s {sign} %s", (left, SUM), (right, SUMMATION), binding=SUM, terms=left.terms + 1)


def summed(inner: Notation, dimensions: int, axes: Sequence[int]) -> Notation:
    return Notation(partial(_write_sum, inner, dimensions, axes), SUMMATION) if axes else inner


def indexed(inner: Notation, shape: tuple[int, ...], key: Any) -> Notation:
    parts = list(key) if isinstance(key, tuple) else [key]
    plain = all(part is None or isinstance(part, int | np.integer | slice) for part in parts)
    return Notation(partial(_write_indexed, inner, shape, parts if plain else None), inner.binding)
