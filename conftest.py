"""Settings for the whole test run, doctests included."""

import os
import re
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent / ".numba_cache")
os.environ["MPLBACKEND"] = "Agg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("long", deadline=None, database=None, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

# minorminer and OpenJij publish no wheels for Python 3.15.
if sys.version_info >= (3, 15):
    collect_ignore_glob = ["*hardware*"]

    def pytest_collection_modifyitems(items):
        for item in items:
            if re.search("hardware|embedded|openjij|missing_extra", item.nodeid):
                item.add_marker(pytest.mark.skip("needs an extra that this Python lacks"))
