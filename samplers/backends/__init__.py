"""Samplers by name, ours and other projects'."""
