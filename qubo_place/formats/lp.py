"""LP files, through dimod's reader."""

import re
from pathlib import Path

import dimod

from qubo_place.dimod_models import from_cqm
from qubo_place.errors import InputError
from qubo_place.formats.text import read_text
from qubo_place.general import as_problem
from qubo_place.problem import Problem


def read(path: Path, maximize: bool = False, integers: str = "binary") -> Problem:
    """The file's own sense holds, unless ``maximize`` is given."""
    text = "\n".join(line.partition("\\")[0] for line in read_text(path).splitlines())
    words = text.lower().split()
    # dimod reads a file with neither as an empty or a shorter model.
    sense = re.fullmatch(r"(min|max)(imize|imum)?", words[0]) if words else None
    if sense is None or words[-1] != "end":
        raise InputError(
            f"{path} is not a whole LP file: it must begin with Minimize or Maximize, and finish with End."
        )
    try:
        model = from_cqm(dimod.lp.loads(text + "\n"), integers)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{path}: {error}") from None
    if sense[1] == "max":  # dimod has negated the objective
        model.maximize(-model.objective)
    return as_problem(model, maximize)
