"""The k-median problem, its QUBO formulations and its local search."""
