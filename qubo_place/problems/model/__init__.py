"""Any constrained binary or integer model."""

from qubo_place.core.options import ProblemOptions, option


class ModelOptions(ProblemOptions):
    maximize: bool = option(False, "Maximise a model's objective.")
    integers: str = option(
        "binary", "How a model's integers are spelt in bits.", choices=("binary", "one-hot", "domain-wall")
    )
