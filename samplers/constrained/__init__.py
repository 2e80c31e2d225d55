"""Annealing on constraint rows themselves, with no penalty model."""
