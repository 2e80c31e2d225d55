import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qubo_place.cli import main
from tests.paths import ROOT

POINTS = str(ROOT / "examples" / "points.csv")
SOLVE = ["solve", POINTS, "-k", "4", "--seed", "0"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | variables
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


def test_ctrl_c_before_any_solution_keeps_an_earlier_result():
    Path("result.json").write_text("earlier")
    sampler = f"tests.fakes:Signaller(ending={signal.SIGINT}, at=1)"
    assert main([*SOLVE, "--sampler", sampler, "--out", "result.json"]) == 130
    assert Path("result.json").read_text() == "earlier"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_queues_signal_writes_the_best_so_far(ending):
    sampler = f"tests.fakes:Signaller(ending={ending}, at=3)"
    assert python("-m", "qubo_place", *SOLVE, "--sampler", sampler, "--out", "result.json").returncode == 130
    result = json.loads(Path("result.json").read_text())
    assert (result["interrupted"], len(result["history"]), result["cost"] > 5.36) == (True, 2, True)


def test_a_fraction_for_a_count_is_one_line(capsys):
    assert main([*SOLVE, "--option", "num_sweeps=1e3"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "num_sweeps" in line


@pytest.mark.parametrize("name", ["samplers.py", "penalties.py"])
def test_a_file_that_hides_our_package_is_named(name):
    Path(name).write_text("")
    ended = python("-m", "qubo_place", *SOLVE)
    assert (ended.returncode, len(ended.stderr.splitlines()), name in ended.stderr) == (2, 1, True)


def points(count):
    return np.random.default_rng(0).random((count, 2))
