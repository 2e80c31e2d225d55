"""`solve` behind the interface of Leap's hybrid CQM sampler."""

import uuid
from types import SimpleNamespace
from typing import Any, Self

import dimod
import numpy as np

from qubo_place.commands.solve import solve
from qubo_place.core.checks import between
from qubo_place.core.errors import WrongArgument
from qubo_place.problems.model.posing import dimod_seconds

_USUAL_SECONDS = 5.0
# A sample set has so many rows, or fewer if they would hold more values and verdicts than this.
_USUAL_ROWS, _MOST_CELLS = 50, 1e6
# dimod takes about so long to judge a row of the model, and to take a value.
_SECONDS_A_ROW, _SECONDS_A_VALUE = 3e-5, 3e-7


class CQMSampler:
    """Solves a dimod CQM on this machine. A drop-in for Leap's ``LeapHybridCQMSampler``.

    Its settings for a connection, such as ``token``, are accepted and not used.

    Examples
    --------
    >>> x, y = dimod.Binaries("xy")
    >>> cqm = dimod.CQM()
    >>> cqm.set_objective(-2 * x - y)
    >>> label = cqm.add_constraint(x + y <= 1)
    >>> sampleset = CQMSampler().sample_cqm(cqm, time_limit=5)
    >>> float(sampleset.filter(lambda row: row.is_feasible).first.energy)
    -2.0
    """

    def __init__(self, **_connection: object) -> None:
        keywords = ("time_limit", "label", "seed", "num_solutions", "start", "num_threads", "workers")
        self.parameters: dict[str, list[str]] = {name: [] for name in keywords}
        self.properties = {"supported_problem_types": ["cqm"], "minimum_time_limit_s": _USUAL_SECONDS}
        self.solver = SimpleNamespace(name="qubo-place", id="qubo-place", properties=self.properties)

    def min_time_limit(self, cqm: dimod.ConstrainedQuadraticModel) -> float:
        """Return seconds that do the model justice, 5 at least. `sample_cqm` takes shorter limits too."""
        return max(
            _USUAL_SECONDS, 4 * (dimod_seconds(_checked(cqm)) + _SECONDS_A_ROW * len(cqm.constraint_labels))
        )

    def sample_cqm(
        self,
        cqm: dimod.ConstrainedQuadraticModel,
        time_limit: float | None = None,
        *,
        label: str | None = None,
        num_solutions: int | None = None,
        start: Any = None,
        **options: Any,
    ) -> dimod.SampleSet:
        """Return distinct feasible solutions, best first, or else the least violating one.

        Parameters
        ----------
        time_limit
            Seconds, compilation aside. Without one, the work is fixed and a ``seed`` repeats the result.
        label
            Returned as ``info["problem_label"]``.
        num_solutions
            The most rows to return: 50 by default, and fewer for a large model.
        start
            An earlier sample set, a row of one, or values by variable.
        options
            ``seed``, ``num_threads`` and ``workers``, as for `solve`.

        Returns
        -------
        dimod.SampleSet
            As ``SampleSet.from_samples_cqm`` makes it. ``info`` also has ``run_time`` in microseconds,
            and the result's ``seed``, ``found_by``, ``lower_bound`` and ``infeasible``.
        """
        labels, rows = list(_checked(cqm).variables), len(cqm.constraint_labels)
        if num_solutions is None:
            num_solutions = int(min(_USUAL_ROWS, 1 + _MOST_CELLS / (len(labels) + rows + 1)))
        if time_limit is not None:
            judging = _SECONDS_A_ROW * rows + _SECONDS_A_VALUE * num_solutions * (len(labels) + rows)
            time_limit = max(between("time_limit", time_limit) - judging, time_limit / 2)
        if isinstance(start, dimod.SampleSet):
            feasible = start.filter(lambda row: getattr(row, "is_feasible", True))
            start = (feasible if len(feasible) else start).first
        options["start"] = getattr(start, "sample", start) if isinstance(start, tuple) else start
        result = solve(cqm, "hybrid", time_limit=time_limit, num_solutions=num_solutions, **options)
        found = result.solutions[:num_solutions] or [own for own in [result.closest] if own is not None]
        values = np.array([list(map(own.by_name.__getitem__, labels)) for own in found], np.float64)
        sampleset = dimod.SampleSet.from_samples_cqm((values.reshape(len(found), len(labels)), labels), cqm)
        microseconds = round(1e6 * result.timings["total"])
        sampleset.info.update(
            {name: getattr(result, name) for name in ("seed", "found_by", "lower_bound", "infeasible")},
            run_time=microseconds,
            charge_time=0,
            qpu_access_time=0,
            problem_id=str(uuid.uuid4()),
            **({} if label is None else {"problem_label": label}),
        )
        return sampleset

    def close(self) -> None:
        """Do nothing, since nothing is held open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def _checked(cqm: object) -> Any:
    if not isinstance(cqm, dimod.ConstrainedQuadraticModel):
        raise WrongArgument(f"Expected a dimod ConstrainedQuadraticModel, got {type(cqm).__name__}.")
    return cqm
