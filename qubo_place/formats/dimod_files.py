"""What dimod's ``to_file`` writes, for a BQM or a CQM."""

from pathlib import Path

from dimod.serialization.fileview import load

from qubo_place.errors import InputError
from qubo_place.general import as_problem
from qubo_place.problem import Problem


def read(path: Path, maximize: bool = False, integers: str = "binary") -> Problem:
    data = path.read_bytes()
    try:
        model = load(data)
    except Exception as error:  # dimod lets through whatever its zip, JSON and NumPy readers raise
        raise InputError(f"{path} is not a whole dimod file: {error}") from None
    return as_problem(model, maximize, integers)
