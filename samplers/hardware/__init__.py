"""Annealing hardware: chips, embeddings, a classical rehearsal, and the real machine."""
