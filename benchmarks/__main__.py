"""Print the tables of docs/benchmarks.md."""

import os
import platform
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import click
from llvmlite.binding import get_host_cpu_name

ON_ANY_MACHINE = (
    "sampler",
    "kmedian",
    "cqm",
    "cqm_sizes",
    "qubo",
    "qubo_cases",
    "penalties",
    "placing",
    "classics",
    "hardware",
    "comparing",
    "entrances",
    "tiny_models",
    "deadlines",
)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice([*ON_ANY_MACHINE, "gpu"]))
def main(data, parts):
    """Run the benchmarks on the public instances in the folder DATA; by default all but gpu."""
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "dimod"))
    print(f"{os.cpu_count()} cores ({get_host_cpu_name()}), Python {platform.python_version()}, {versions}")
    for part in parts or ON_ANY_MACHINE:
        import_module(f"benchmarks.{part}").run(data)


main()
