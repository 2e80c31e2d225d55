"""Quadratic assignment: a QUBO, and swap annealing."""
