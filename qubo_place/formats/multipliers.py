"""Tuned multipliers as JSON."""

import os
from pathlib import Path

from penalties.multipliers import Multipliers
from qubo_place.errors import InputError
from qubo_place.formats.output import write_json
from qubo_place.formats.text import read_json


def save_multipliers(multipliers: Multipliers, path: str | os.PathLike[str]) -> None:
    """Write multipliers so that, loaded again, they rebuild exactly the same BQM."""
    write_json(path, multipliers.to_dict())


def load_multipliers(path: str | os.PathLike[str]) -> Multipliers:
    """Read what `save_multipliers` wrote."""
    data = read_json(Path(path))
    try:
        return Multipliers.from_dict(data)
    except ValueError as error:
        raise InputError(f"{path} does not hold multipliers that can be used: {error}") from None
