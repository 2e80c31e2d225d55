"""Any constrained binary or integer model."""

from qubo_place.core.options import MethodOptions, ProblemOptions, option
from qubo_place.methods import AnnealOptions


class ModelOptions(ProblemOptions):
    maximize: bool = option(False, "Maximise a model's objective.")
    integers: str | None = option(
        None,
        "How a model's integers are spelt in bits.",
        choices=("binary", "steps", "one-hot", "domain-wall"),
    )


class RowSearchOptions(AnnealOptions):
    """``num_sweeps``, ``cooling`` and the rules in ``stop`` apply to each anneal."""

    stop: object = ()
    workers: object = None
    num_solutions: int = option(1, "Look for this many distinct solutions of a model, near the best.")


class PresolveOptions(MethodOptions):
    presolve: bool = True
