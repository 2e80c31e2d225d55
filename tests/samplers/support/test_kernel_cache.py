import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paths import ROOT


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | variables
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


class TestTheKernelCache:
    @pytest.fixture(autouse=True)
    def kernel_with_a_helper(self, in_scratch_folder):
        self.write_helper(1)
        Path("outer.py").write_text(
            "from helper import step\nfrom samplers.support.compiler import kernel\n"
            "@kernel\ndef run():\n    return step()\nprint(run(), len(run.stats.cache_hits))\n"
        )
        assert self.run() == "1 0"

    def write_helper(self, value):
        Path("helper.py").write_text(
            f"from samplers.support.compiler import inline\n@inline\ndef step():\n    return {value}\n"
        )

    def run(self):
        return python("-c", "import outer", NUMBA_CACHE_DIR="cache").stdout.strip()

    def test_is_used_until_an_inlined_helper_changes(self):
        assert self.run() == "1 1"
        self.write_helper(2)
        assert self.run() == "2 0"

    @pytest.mark.parametrize(("suffix", "length"), [("nbi", 0), ("nbc", 40)])
    def test_is_made_again_when_it_is_cut_short(self, suffix, length):
        (file,) = Path("cache").rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:length])
        assert [self.run(), self.run()] == ["1 0", "1 1"]

    def test_is_done_without_when_it_cannot_be_written(self):
        (file,) = Path("cache").rglob("*.nbi")
        file.unlink()
        file.mkdir()
        assert self.run() == "1 0"
