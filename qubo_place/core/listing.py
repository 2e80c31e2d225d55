"""A model as dimod or a file lists it: labelled variables and rows."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

BINARY, SPIN, INTEGER, REAL = "BINARY", "SPIN", "INTEGER", "REAL"

#: Coefficients by the labels that they multiply: one, two, or for a constant none.
Terms = dict[tuple[Any, ...], float]


@dataclass
class Variable:
    kind: str = REAL
    low: float = 0.0
    high: float = math.inf
    line: int = 0  # of the file that has it

    @property
    def is_continuous(self) -> bool:
        return self.kind == REAL


@dataclass(frozen=True)
class Row:
    """``low <= terms <= high``. A soft row has a ``penalty`` and a ``weight``.

    ``only_if`` is a bit and the value at which the row must hold.
    """

    label: Hashable
    terms: Terms
    low: float
    high: float
    weight: float = math.inf
    penalty: str | None = None
    only_if: tuple[Hashable, int] | None = None


@dataclass
class Listing:
    variables: dict[Hashable, Variable] = field(default_factory=dict)
    objective: Terms = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    maximizing: bool = False
    source: str = ""  # the file, for messages
    #: Constants that a writer made up, and that solutions leave out.
    unreported: set[Hashable] = field(default_factory=set)
