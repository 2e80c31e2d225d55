"""Values for a model's variables."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from penalties.modelling.model import Model


class _ByLabel(Mapping[Hashable, Any]):
    """Becomes a dictionary when it is first read, as most of a search's solutions never are."""

    def __init__(
        self, labels: list[Hashable], parts: list[np.ndarray], constants: Mapping[Hashable, float]
    ) -> None:
        self._labels, self._parts, self._constants = labels, parts, constants

    @cached_property
    def _values(self) -> dict[Hashable, Any]:
        flat = chain.from_iterable(own.tolist() for own in self._parts)
        return dict(zip(self._labels, flat, strict=True)) | dict(self._constants)

    def __getitem__(self, label: Hashable) -> Any:
        return self._values[label]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._labels) + len(self._constants)

    def __repr__(self) -> str:
        return repr(self._values)


@dataclass(frozen=True)
class Values(Mapping[Hashable, Any]):
    """A solution of a general model: each variable's value, or each named array's, and the cost."""

    by_name: Mapping[Hashable, Any]
    cost: float

    @classmethod
    def of(cls, model: Model, x: np.ndarray, cost: float) -> "Values":
        """Name a value for each of a model's variables."""
        blocks = model.variables.values()
        parts = [x[block.indices].astype(np.int64 if block.step else np.float64) for block in blocks]
        if model.labels is not None:
            return cls(_ByLabel(model.labels, parts, model.constants), cost)
        return cls(
            {block.name: own.reshape(block.shape)[()] for block, own in zip(blocks, parts, strict=True)}, cost
        )

    def __getitem__(self, name: Hashable) -> Any:
        return self.by_name[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)
