"""read, solve, tune, compare, embed, export and decode, with the results that they return."""
