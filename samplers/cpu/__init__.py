"""The sweep on vector lanes and threads."""
