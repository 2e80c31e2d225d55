"""Temperatures, cooling, stopping rules, and the loop that follows them."""
