"""The hardware and the versions that figures were measured with."""

import os
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Any

_PACKAGES = ("qubo-place", "numpy", "scipy", "numba", "dimod", "dwave-samplers")
_OPTIONAL_PACKAGES = {"openjij": "openjij", "dwave.system": "dwave-system"}


@cache
def _processor() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def machine() -> dict[str, Any]:
    """Describe the hardware and the versions. Nothing here names the host or the user."""
    versions = {"python": platform.python_version()}
    for name in (*_PACKAGES, *(name for module, name in _OPTIONAL_PACKAGES.items() if module in sys.modules)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {
        "system": platform.system(),
        "processor": _processor(),
        "cores": os.cpu_count(),
        "versions": versions,
    }


def machine_line(described: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in described["versions"].items())
    return f"{described['system']}, {described['processor']}, {described['cores']} cores; {versions}"
