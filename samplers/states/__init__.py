"""Annealing over states other than bits, such as a user's own."""
