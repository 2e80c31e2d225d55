"""A model as the user states it."""
