"""Gset files: ``nodes edges``, then ``i j weight`` for each undirected edge, from 1."""

from pathlib import Path

from qubo_place.formats.edge_lines import read_edges
from qubo_place.formats.text import Lines
from qubo_place.inputs import Network


def read(path: Path) -> Network:
    lines = Lines(path)
    return read_edges(lines, *lines.counts(2, "the numbers of nodes and edges"))
