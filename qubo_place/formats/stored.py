"""The files that we write and later read again. Embeddings are read by the samplers, with the same check."""

from pathlib import Path
from typing import Any, NamedTuple

from penalties.encoding import multipliers as multipliers_module
from penalties.encoding.multipliers import Multipliers
from qubo_place.core.checks import check_version
from qubo_place.core.errors import InputError, as_input_errors
from qubo_place.core.files import PathLike
from qubo_place.formats.output import write_json
from qubo_place.formats.text import read_json


class StoredFormat(NamedTuple):
    kind: str
    version: int

    def check(self, data: object, source: object) -> None:
        check_version(data, self.version, source, self.kind)

    @as_input_errors()
    def read(self, path: PathLike) -> dict[str, Any]:
        data = read_json(Path(path), self.kind)
        self.check(data, path)
        return data


RESULT = StoredFormat("a result", 1)
COMPARISON = StoredFormat("a comparison", 1)
RUNS = StoredFormat("a file of runs", 1)
EXPORT_MAP = StoredFormat("the map of an export", 1)
MULTIPLIERS = StoredFormat("a file of multipliers", multipliers_module.FORMAT_VERSION)


def save_multipliers(multipliers: Multipliers, path: PathLike) -> None:
    """Write a result's ``multipliers`` as JSON. Loaded again, they rebuild exactly the same BQM."""
    write_json(path, multipliers.to_dict())


def load_multipliers(path: PathLike) -> Multipliers:
    """Read what `save_multipliers` wrote, for the ``multipliers`` of `solve`."""
    data = MULTIPLIERS.read(path)
    try:
        return Multipliers.from_dict(data)
    except ValueError as error:
        raise InputError(f"{path} does not hold multipliers that can be used: {error}") from None
