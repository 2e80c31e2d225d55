"""Distances from matrices, coordinates and graphs."""
