import ast
import subprocess
import sys
from pathlib import Path

import pytest

import qubo_place as qp

ROOT = Path(__file__).parent.parent


def imported_packages(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


@pytest.mark.parametrize("package", ["samplers", "penalties"])
def test_lower_packages_import_none_of_the_others(package):
    assert set(imported_packages(package)) & {"samplers", "penalties", "qubo_place"} == {package}


def test_every_public_name_loads():
    assert all(getattr(qp, name).__doc__ for name in qp.__all__)


def test_help_loads_no_heavy_library():
    code = "import sys, qubo_place.cli as c; c.main(['solve', '--help']); assert 'numpy' not in sys.modules"
    assert (
        "--sampler"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )
