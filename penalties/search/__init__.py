"""The search for multipliers."""
