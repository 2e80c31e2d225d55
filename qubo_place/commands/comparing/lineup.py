"""The entries of a comparison: each method, and for a QUBO method each sampler and start."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from penalties.encoding.penalty_model import Weights
from qubo_place.commands.comparing.entries import Entry
from qubo_place.commands.tune import tune
from qubo_place.core.checks import one_of
from qubo_place.core.errors import WrongArgument
from qubo_place.core.method import Method
from qubo_place.core.problem import Problem
from qubo_place.core.registry import methods_of
from qubo_place.methods.stages import build_method, method_names
from qubo_place.problems.model.cqm_sampling import CqmSampling
from samplers.backends.registry import Backend, embeds
from samplers.support.protocols import Embeds, is_paid, keywords_of


@dataclass(frozen=True, kw_only=True)
class Lineup:
    """Methods, samplers and their back ends are by label. ``options`` go to the methods that declare them."""

    methods: Mapping[str, str | Method]
    samplers: Mapping[str, object]
    backends: Mapping[str, Backend]
    multipliers: Sequence[Weights]
    options: Mapping[str, Any]
    fixed_bqm: bool

    def check(self, problems: Sequence[Problem], options: Iterable[str]) -> None:
        """Refuse a method that no problem has, and one of these options that no method takes."""
        names = [method for method in self.methods.values() if not isinstance(method, Method)]
        for name in names:
            one_of(
                "methods",
                name,
                dict.fromkeys(known for problem in problems for known in method_names(problem)),
            )
        kinds = [methods_of(problem).get(name) for problem in problems for name in names]
        options = set(options) - (
            {"exchanges", "portable", "max_bits", "continuous_step"} if None in kinds else set()
        )
        if unknown := set(options) - {option for kind in kinds if kind for option in kind.declared()}:
            raise WrongArgument(f"Neither compare nor any of these methods takes {min(unknown)!r}.")

    def entries(self, problem: Problem) -> Iterator[Entry]:
        for_hardware = any(map(embeds, self.samplers.values()))
        auto = problem.best_formulation(for_hardware) if problem.formulations else problem.auto_methods()[0]
        chosen: dict[str, str | Method] = {}
        for label, method in self.methods.items():
            chosen[label if isinstance(method, Method) else auto if method == "auto" else method] = method
        for name, method in chosen.items():
            if isinstance(method, Method):
                yield Entry(name, method, paid=isinstance(method, CqmSampling) and is_paid(method.sampler))
            elif name in problem.formulations:
                yield from self._qubo_entries(problem, name, [name] if len(chosen) > 1 else [])
            elif name in methods_of(problem):
                yield Entry(name, build_method(problem, name, self.options))

    def _qubo_entries(self, problem: Problem, formulation: str, prefix: list[str]) -> Iterator[Entry]:
        for number, given in enumerate(self.multipliers):
            start, suffix = given, [_label(given, number)] if len(self.multipliers) > 1 else []
            if self.fixed_bqm and given is None:
                start = tune(
                    problem, formulation, seed=0, inequalities=self.options["inequalities"], portable=True
                ).multipliers
            for label, backend in self.backends.items():
                untaken = {"num_reads", "num_sweeps"} - set(keywords_of(backend.sampler))
                options = {name: value for name, value in self.options.items() if name not in untaken}
                options |= {"sampler": self.samplers[label], "multipliers": start}
                options |= {"exchanges": False} if self.fixed_bqm else {}
                if paid := is_paid(backend.sampler):  # one object serves all runs, and counts their calls
                    options |= {"sampler": backend.sampler, "sampler_options": backend.options}
                method, foreign = (
                    build_method(problem, formulation, options),
                    not isinstance(backend.sampler, Embeds),
                )
                yield Entry(
                    ", ".join([*prefix, label, *suffix]),
                    method,
                    paid,
                    embeds=foreign and embeds(backend.sampler),
                )


def _label(multipliers: Weights, number: int) -> str:
    if isinstance(multipliers, dict):
        return " ".join(f"{family}={weight}" for family, weight in multipliers.items())
    if isinstance(multipliers, Mapping):
        return f"saved {number + 1}"
    return "tuned" if multipliers is None else str(multipliers)
