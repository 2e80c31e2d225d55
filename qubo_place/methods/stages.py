"""From a method's name and keywords to the stages that `solve` runs. ``auto`` may have several."""

import math
from collections.abc import Mapping
from dataclasses import replace

from qubo_place.core.checks import one_of
from qubo_place.core.errors import InputError, WrongArgument
from qubo_place.core.method import Method
from qubo_place.core.problem import Problem
from qubo_place.core.registry import methods_of
from qubo_place.core.run import Run
from qubo_place.methods import QuboOptions
from qubo_place.methods.polish import Polish
from qubo_place.methods.qubo import QuboSearch
from samplers.backends.registry import embeds

# Shares of the time that is left.
_BEFORE_POLISH = 0.95  # for a method that only polish and the bound follow
_POLISH = 0.5


class Stages(Method[Problem]):
    """Runs the first method, polish and the bound, and then the other methods until the run is satisfied."""

    methods: Mapping[str, Method]
    polish: bool = True

    def least_seconds(self, problem: Problem) -> float:
        return next(iter(self.methods.values())).least_seconds(problem)

    def run(self, problem: Problem, run: Run) -> None:
        (name, first), *others = self.methods.items()
        budget, incumbent = run.budget, run.incumbent
        share = problem.first_share if others else _BEFORE_POLISH if first.leaves_time else 1
        start = None if run.start is None else problem.read_start(run.start)
        try:
            first.run(problem, replace(run, stage=name, budget=budget.share(share, uses_all_time=not others)))
        except KeyboardInterrupt:
            budget.interrupt()
        incumbent.raw_solution = incumbent.solution
        if start is not None:  # only now, so that it gets no credit as the method's own
            replace(run, stage="start").offer(start)
            if self.polish and math.isfinite(start.cost):
                replace(run, stage="polish").offer(problem.improve(start, budget.share(_POLISH).deadline))
        if self.polish and first.polished:
            Polish().run(problem, replace(run, stage="polish", budget=budget.share(_POLISH)))
        if not budget.interrupted and not incumbent.bound_is_final:
            run.prove(last=True)
        for name, method in others:
            if not budget.interrupted and (not run.satisfied or getattr(method, "num_solutions", 1) != 1):
                method.run(problem, replace(run, stage=name))


def method_names(problem: Problem) -> list[str]:
    return ["auto", *problem.formulations, *methods_of(problem)]


def method_class(problem: Problem, name: str) -> type[Method]:
    return QuboSearch if name in problem.formulations else methods_of(problem)[name]


def build_method(problem: Problem, name: str, options: Mapping[str, object]) -> Method:
    """Return the method of this name, with those of the options that it declares."""
    method = method_class(problem, name).take(options)
    return replace(method, formulation=name) if isinstance(method, QuboSearch) else method


def choose_stages(
    problem: Problem, method: str | Method, options: Mapping[str, object], polish: bool
) -> Stages:
    """Give each option to the stages that declare it, and refuse one that none does."""
    if isinstance(method, Method):
        if options:
            raise WrongArgument(
                f"A method object holds its own options, so {next(iter(options))!r} does not apply."
            )
        return Stages(
            methods={method.formulation if isinstance(method, QuboSearch) else method.name: method},
            polish=polish,
        )
    one_of("method", method, method_names(problem))
    names = _auto(problem, options, polish) if method == "auto" else [method]
    taken = dict.fromkeys(option for name in names for option in method_class(problem, name).declared())
    unknown = next((option for option in options if option not in taken), None)
    if unknown in QuboOptions.declared():
        raise InputError(
            f"The method {names[0]!r} samples no QUBO, so {unknown} does not apply. The QUBO methods are: "
            f"{', '.join(problem.formulations) or 'none'}."
        )
    if unknown is not None:
        raise WrongArgument(
            f"Neither solve nor the method {names[0]!r} takes {unknown!r}. The method's options are: "
            f"{', '.join(taken) or 'none'}."
        )
    return Stages(methods={name: build_method(problem, name, options) for name in names}, polish=polish)


def _auto(problem: Problem, options: Mapping[str, object], polish: bool) -> list[str]:
    """Return the problem's choice, unless the call asks for what only a QUBO gives."""
    names = problem.auto_methods()
    own = {
        option
        for name in names
        if name not in problem.formulations
        for option in method_class(problem, name).declared()
    }
    if (options.keys() & set(QuboOptions.declared())) - own or (not polish and problem.formulations):
        return [problem.best_formulation(for_hardware=embeds(options.get("sampler")))]
    return names
