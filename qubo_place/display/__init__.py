"""Summaries, pictures and the report, from plain data."""
