"""import-linter holds the layers. These are the rules that it cannot state."""

import inspect
import subprocess
import sys

import pytest

import qubo_place as qp
from tests.paths import ROOT


def test_only_the_entrances_lie_loose():
    assert {path.name for path in (ROOT / "qubo_place").glob("*.py")} == {
        "__init__.py",
        "__main__.py",
        "_api.py",
    }


@pytest.mark.parametrize("name", qp.__all__)
def test_help_on_a_public_name_needs_no_other_page(name):
    text = getattr(qp, name).__doc__
    assert not text.startswith(f"{name}(")  # as a dataclass without a docstring has
    assert "docs/" not in text
    members = inspect.getmembers(getattr(qp, name), inspect.isfunction)
    assert not [own for own, member in members if "docs/" in (member.__doc__ or "")]


def test_help_loads_no_heavy_library():
    code = "import sys, qubo_place.cli as c; c.main(['solve', '--help']); assert 'numpy' not in sys.modules"
    assert (
        "--sampler"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )
