"""`export` and `decode`: a QUBO out to any solver, and that solver's samples back."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import dimod
import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.modelling.model import INTEGER_ENCODINGS
from qubo_place.commands.result import Result
from qubo_place.commands.solve import solve
from qubo_place.commands.tune import Tuning, tune
from qubo_place.core.errors import InputError
from qubo_place.core.files import PathLike, check_output, write_whole
from qubo_place.core.problem import Problem, digest_of
from qubo_place.formats.bqm_output import WRITERS
from qubo_place.formats.output import write_json
from qubo_place.formats.samples import as_rows
from qubo_place.formats.stored import EXPORT_MAP, MULTIPLIERS
from qubo_place.problems.model.posing import Found, Solvable, as_problem
from qubo_place.problems.model.problem import ModelProblem


def map_path(path: PathLike) -> Path:
    """Return where the map of an exported file lies."""
    return Path(path) if str(path).lower().endswith(".json") else Path(f"{path}.map.json")


def export(source: Any, path: PathLike, *, ising: bool = False, **options: Any) -> dict[str, Any]:
    """Write a tuned BQM over the variables 0, 1, 2 and so on, and beside it ``PATH.map.json``.

    ``source`` is a `Result` or a tuning, or a problem, which is first tuned with ``options``, and for
    single flips. Bits that the search left out are not written. The
    suffix picks the format: ``.bqm``, ``.qubo``, ``.coo`` or ``.npy``. ``ising`` writes spins, where +1 is
    a set bit. Returns what the map holds: each variable's meaning, the offset and the multipliers.
    """
    path = Path(path)
    check_output(path, list(WRITERS))
    check_output(map_path(path), [".json"])
    if ising and path.suffix.lower() == ".qubo":
        raise InputError("A .qubo file cannot hold spins. For an Ising model, write .bqm, .coo or .npy.")
    if isinstance(source, Result | Tuning) and options:
        raise InputError(f"This is tuned already, so {next(iter(options))} does not apply.")
    options.setdefault("portable", True)
    source = source if isinstance(source, Result | Tuning) else tune(source, **options)
    result = source.result if isinstance(source, Tuning) else source
    if result.multipliers is None or result.model is None:
        raise InputError(f"The method {result.method!r} sampled no QUBO, so there is none to export.")
    bqm = result.model.to_bqm(result.multipliers, reduced=True)
    bqm.change_vartype(dimod.SPIN if ising else dimod.BINARY)
    labels = list(bqm.variables)
    bqm.relabel_variables_as_integers()
    about = {
        "format_version": EXPORT_MAP.version,
        "description": result.problem.describe(),
        "problem_digest": digest_of(result.problem),
        "method": result.method,
        "vartype": bqm.vartype.name,
        "offset": float(bqm.offset),
        "variables": list(map(dimod.variables.serialize_variable, labels)),
        "names": result.model.bit_names(labels),
        "multipliers": result.multipliers.to_dict(),
    }
    write_whole(path, WRITERS[path.suffix.lower()](bqm))
    write_json(map_path(path), about)
    return about


class OutsideSolver(dimod.Sampler):
    """Hands over samples that were drawn elsewhere."""

    parameters = properties = None

    def __init__(self, rows: np.ndarray, labels: list[Hashable]) -> None:
        self.rows, self.labels = rows, labels

    def sample(self, bqm: dimod.BinaryQuadraticModel) -> dimod.SampleSet:
        if set(self.labels) != set(bqm.variables) or len(self.labels) != bqm.num_variables:
            raise InputError("The map's variables are not those of the model. Export it again.")
        return dimod.SampleSet.from_samples_bqm((self.rows, self.labels), bqm)


def _readings(source: object) -> Iterator[Problem]:
    """Yield the problem as it is, and then as each of the options that `export` takes would make it."""
    for integers in (
        (None, *INTEGER_ENCODINGS) if isinstance(source, dimod.ConstrainedQuadraticModel) else (None,)
    ):
        problem = as_problem(source, integers=integers)
        yield problem
        if isinstance(problem, ModelProblem):
            yield as_problem(problem, maximize=True)


def decode(
    problem: Solvable[Found], samples: object, exported: PathLike, *, polish: bool = True
) -> Result[Found]:
    """Keep the feasible ones of another solver's samples, and decode the best.

    ``samples`` are bits or spins: a sample set, rows in the exported order, dictionaries by variable,
    or a ``.npy``, ``.json`` or text file of those. ``exported`` is the path that `export` wrote, or its map.
    ``problem`` must be the one that was exported. ``polish`` is as for `solve`.
    """
    path = map_path(exported)
    about = EXPORT_MAP.read(path)
    MULTIPLIERS.check(about.get("multipliers"), path)
    try:
        multipliers, method = Multipliers.from_dict(about["multipliers"]), about["method"]
        labels = list(map(dimod.variables.deserialize_variable, about["variables"]))
        digest, description = about["problem_digest"], about["description"]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not the map of an export: {error!r}.") from None
    posed = next((own for own in _readings(problem) if digest_of(own) == digest), None)
    if posed is None:
        raise InputError(
            f"{path} was exported from another problem: {description}. Give the same file and options."
        )
    sampler = OutsideSolver(as_rows(samples, len(labels)), labels)
    return solve(
        posed, method, sampler, multipliers=multipliers, search=False, rounds=1, polish=polish, seed=0
    )
