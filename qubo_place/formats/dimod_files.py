"""What dimod's ``to_file`` writes, for a BQM or a CQM."""

from pathlib import Path

from dimod.serialization.fileview import load

from qubo_place.core.errors import InputError
from qubo_place.core.options import FormatOptions


def read(path: Path, _options: FormatOptions) -> object:
    data = path.read_bytes()
    try:
        return load(data)
    except Exception as error:  # dimod lets through whatever its zip, JSON and NumPy readers raise
        raise InputError(f"{path} is not a whole dimod file: {error}") from None
