"""Penalties: constraints in, weighted terms out. Knows no problem, and is handed any dimod sampler."""
