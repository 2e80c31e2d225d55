"""The labels of clients, sites or nodes, and values put in their order. Labels outrank positions."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qubo_place.core.errors import InputError
from qubo_place.core.text import abbreviated

if TYPE_CHECKING:
    import pandas as pd


#: An array, nested lists or a DataFrame. They share no type that a checker could follow.
TableLike = Any
#: One value for each item, in order or by label; one number for all; or the name of a frame's column.
PerItem: TypeAlias = "ArrayLike | pd.Series | Mapping[Any, Any] | None"


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def is_series(value: object) -> bool:
    return hasattr(value, "iloc") and not is_frame(value)


def only_counts(labels: Sequence[Hashable]) -> bool:
    """Say whether labels are 0, 1, 2 and so on, as pandas makes them up."""
    return list(labels) == list(range(len(labels)))


@dataclass
class Labels:
    """What a Series or a mapping may call the items along one axis.

    Attributes
    ----------
    names
        What results call the items. Without any, they take those of the first Series that they meet.
    keys
        Each a full list of labels in the items' order: the names, or a frame's index.
    from_data
        Whether the labels came with the data. If they were given apart, a Series whose index holds only
        row numbers has nothing to be matched with, and goes by position.
    """

    items: str
    count: int
    names: Sequence[Hashable] | None = None
    keys: list[list[Hashable]] = field(default_factory=list)
    from_data: bool = False

    @classmethod
    def of_data(cls, items: str, names: Sequence[Hashable] | None, index: Any = None) -> "Labels":
        count = len(index if names is None else names)
        keys = [list(key) for key in (names, index) if key is not None and len(key) == count]
        return cls(items, count, names, keys, from_data=True)

    def named(self, argument: str, names: Any) -> "Labels":
        """Return these labels under the user's own names, if there are any."""
        if names is None or isinstance(names, Labels):
            return names or self
        own = Labels(self.items, self.count, self.names, list(self.keys), self.from_data)
        ordered = own.order(argument, names)
        if len(ordered) != self.count:
            raise InputError(f"{argument} must hold {self.count} names, got {len(ordered)}.")
        own.names = ordered if isinstance(ordered, range) else list(ordered)
        if (
            self.names is not None
            and set(own.names) == set(self.names)
            and list(own.names) != list(self.names)
        ):
            raise InputError(f"{argument} has the data's own labels in another order. Leave it out.")
        own.keys = [*own.keys, own.names]  # type: ignore[list-item]
        return own

    @property
    def shown(self) -> Sequence[Hashable]:
        return range(self.count) if self.names is None else self.names

    def order(self, argument: str, values: Any) -> Any:
        """Put a Series or a mapping in the items' order. Anything else is in that order already."""
        if is_frame(values) and values.shape[1] == 1:
            values = values.iloc[:, 0]
        if isinstance(values, Mapping):
            labels, listed = list(values), list(values.values())
        elif is_series(values):
            labels, listed = values.index.tolist(), values.tolist()
            if not self.keys and len(labels) == self.count:
                self.names, self.keys = None if only_counts(labels) else labels, [labels]
        else:
            return values
        keys = list(map(list, self.keys)) or [list(range(self.count))]
        if labels in keys:
            return listed
        place = {label: at for at, label in enumerate(labels)}
        for key in keys:
            if place.keys() >= set(key):
                if len(place) < len(labels) or len(set(key)) < len(key):
                    raise InputError(
                        f"{argument} cannot be matched with the {self.items}: a label stands twice."
                    )
                return [listed[place[label]] for label in key]
        numbered = is_series(values) and all(isinstance(label, Integral) for label in labels)
        if numbered and not self.from_data and len(keys) == 1 and place.keys().isdisjoint(keys[0]):
            return listed
        missing = [
            label for label in max(keys, key=lambda key: len(place.keys() & set(key))) if label not in place
        ]
        raise InputError(
            f"{argument} has no value for the {self.items} {abbreviated(list(map(repr, missing)), 3)}. Its "
            f"labels are {abbreviated(list(map(repr, labels)), 3)}. To go by position, pass an array."
        )

    def indices(self, argument: str, given: Any) -> np.ndarray:
        """Return the items that are given by index or, if these are no whole numbers, by name."""
        values = (
            given if isinstance(given, np.ndarray) else [given] if isinstance(given, str) else list(given)
        )
        if self.names is None or all(isinstance(value, Integral) for value in values):
            return np.array(values)
        place = {name: at for at, name in enumerate(self.names)}
        for value in values:
            if value not in place or (len(place) < self.count and self.names.count(value) > 1):
                raise InputError(
                    f"{argument} must name {self.items}, each by a name of its own; got {value!r}."
                )
        return np.array([place[value] for value in values])


def square_by_label(argument: str, matrix: TableLike, items: str) -> tuple[TableLike, Labels | None]:
    """Put a frame's columns in the order of its rows. Also returns its labels, if it has any."""
    if not is_frame(matrix) or matrix.shape[0] != matrix.shape[1]:
        return matrix, None
    rows, columns = matrix.index.tolist(), matrix.columns.tolist()
    place = {str(label): at for at, label in enumerate(columns)}  # a header that was read from a file is text
    if len(place) == len(rows) and place.keys() == set(map(str, rows)):
        ordered = matrix.iloc[:, [place[str(label)] for label in rows]]
        return ordered, Labels.of_data(items, None if only_counts(rows) else rows, rows)
    if only_counts(rows) or only_counts(columns):
        return matrix, Labels.of_data(items, columns if only_counts(rows) else rows)
    raise InputError(
        f"The rows and the columns of {argument} must have the same labels, each once; got "
        f"{abbreviated(rows, 3)} and {abbreviated(columns, 3)}. To go by position, pass an array."
    )
