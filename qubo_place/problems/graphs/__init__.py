"""Max-cut, balanced partitioning and colouring. Each gives every node one of k labels, and counts edges."""

from qubo_place.core.options import ProblemOptions, option


class LabelOptions(ProblemOptions):
    k: int | None = option(None, "How many parts to make, or colours to use.", flag="-k")
