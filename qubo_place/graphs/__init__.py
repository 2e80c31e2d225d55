"""Max-cut, balanced partitioning and colouring."""
