"""A model as flat arrays, and the exact reductions that every method starts with."""
