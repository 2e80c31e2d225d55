"""One folder for each problem. Its ``__init__`` declares the options, and imports nothing heavy."""

from qubo_place.core.registry import register_lazily

register_lazily("kmedian", "qubo_place.problems.location.kmedian:KMedian")
register_lazily("tsp", "qubo_place.problems.tsp.problem:TSP")
register_lazily("qap", "qubo_place.problems.qap.problem:QAP")
register_lazily("maxcut", "qubo_place.problems.graphs.maxcut:MaxCut")
register_lazily("partition", "qubo_place.problems.graphs.partition:Partition")
register_lazily("coloring", "qubo_place.problems.graphs.coloring:Coloring")
register_lazily("model", "qubo_place.problems.model.problem:ModelProblem")
