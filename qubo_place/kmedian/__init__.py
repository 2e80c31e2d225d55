"""The k-median problem: its QUBO formulations, annealers, bound and baselines."""
