"""Our dimod samplers."""
