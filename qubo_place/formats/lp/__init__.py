"""LP files, as Gurobi, CPLEX, Pyomo, PuLP, Zimpl, HiGHS and dimod write them.

Every token is understood, or the error names its line.
"""

from pathlib import Path

from qubo_place.errors import InputError
from qubo_place.formats.lp.parser import parse
from qubo_place.general import as_problem
from qubo_place.listings import restate
from qubo_place.problem import Problem


def read(path: Path, maximize: bool = False, integers: str = "binary") -> Problem:
    """The file's own sense holds, unless ``maximize`` is given."""
    listing = parse(path)
    try:
        return as_problem(restate(listing, integers), maximize)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
