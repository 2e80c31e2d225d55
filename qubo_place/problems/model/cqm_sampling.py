"""Any object with ``sample_cqm`` as a method."""

import inspect
import math
from typing import Any

import numpy as np

from penalties.modelling.values import Values
from qubo_place.core.errors import InputError
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.problems.model.dimod_models import to_cqm
from qubo_place.problems.model.instance import ModelInstance
from samplers.support.clock import compiling
from samplers.support.protocols import keywords_of


def takes_cqms(sampler: object) -> bool:
    return hasattr(sampler, "sample_cqm") and not isinstance(sampler, type)


class CqmSampling(Method[ModelInstance]):
    """One call of a CQM sampler. Its samples are judged on the model, whatever it says of them."""

    name = "sample_cqm"
    leaves_time = False
    sampler: Any

    def run(self, problem: ModelInstance, run: Run[Values]) -> None:
        if not isinstance(problem, ModelInstance):
            raise InputError(f"A CQM sampler takes only models, and this is {problem.describe()}.")
        with compiling():  # its users would have the CQM ready
            cqm = to_cqm(problem.program)
        known = {*keywords_of(self.sampler), *inspect.signature(self.sampler.sample_cqm).parameters}
        # The whole limit, since Leap refuses one that is a hair below its least.
        seconds = round(run.budget.ends - run.budget.started, 6) if run.budget.ends < math.inf else None
        offered = {"time_limit": seconds, "seed": run.seed, "num_threads": run.num_threads}
        sampleset = self.sampler.sample_cqm(
            cqm, **{name: value for name, value in offered.items() if name in known and value is not None}
        )
        columns = list(map(sampleset.variables.index, range(problem.program.size)))
        for x in np.asarray(sampleset.record.sample[:, columns], np.float64):
            if not run.incumbent.is_as_good_as(problem.sign * problem.program.judge(x)[1]):
                run.offer(problem.solution(x))
