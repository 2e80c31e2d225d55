"""Polish: the problem's own local search, from what a method found."""

from collections.abc import Iterator

from qubo_place.core.incumbent import Incumbent
from qubo_place.core.method import Method
from qubo_place.core.problem import Problem
from qubo_place.core.run import Run
from samplers.support.clock import clock

_LATEST_READS = 8
_SECONDS_AFTER_INTERRUPT = 0.1


class Polish(Method[Problem]):
    def run(self, problem: Problem, run: Run) -> None:
        deadline = clock() + _SECONDS_AFTER_INTERRUPT if run.budget.interrupted else run.deadline
        with run.timing("polishing"):
            for start in () if run.incumbent.proven else _starts(run.incumbent):
                run.offer(problem.improve(start, deadline))
                if clock() >= deadline or run.incumbent.proven or run.budget.interrupted:
                    break


def _starts(incumbent: Incumbent) -> Iterator[object]:
    """Yield the solution, or a search's best feasible samples and some of its last reads."""
    if incumbent.sampled is None:
        yield from [] if incumbent.solution is None else [incumbent.solution]
        return
    model, findings = incumbent.sampled.model, incumbent.sampled.findings
    yield from (model.solution(bits) for _, bits in findings.feasible)
    latest = () if findings.latest is None else findings.latest[:_LATEST_READS]
    yield from (start for start in map(model.repair, latest) if start is not None)
