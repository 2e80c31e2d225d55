"""Fair comparisons of samplers, methods and multipliers."""
