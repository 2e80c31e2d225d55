"""The travelling salesman: a QUBO, an annealer, and the elastic ring."""
