import csv
import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from qubo_place.cli import main
from tests.paths import ROOT

POINTS = str(ROOT / "examples" / "points.csv")
SOLVE = ["solve", POINTS, "-k", "4", "--seed", "0", "--rounds", "12"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_json_is_one_object_and_agrees_with_the_files(capsys):
    assert main([*SOLVE, "--json", "--out", "out.csv", "--plot", "map.png"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert printed.err == ""
    assert {
        "format_version",
        "cost",
        "sampled_cost",
        "lower_bound",
        "method",
        "seed",
        "solution",
    } <= result.keys()
    assert result["solution"]["medians"] == [0, 3, 16, 29]
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [int(row["site"]) for row in rows] == result["solution"]["assignment"]
    assert sum(float(row["distance"]) for row in rows) == pytest.approx(result["cost"]) == 5.366153
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_a_p_median_file_is_solved_summarised_and_drawn(capsys):
    Path("graph.txt").write_text("5 4 1\n1 2 3\n2 3 1\n3 4 2\n4 5 7\n")
    assert main(["solve", "graph.txt", "--sampler", "neal", "--rounds", "8", "--plot", "graph.svg"]) == 0
    assert {"Cost 16 (as sampled)", "Medians 3"} <= {
        " ".join(line.split()) for line in capsys.readouterr().out.splitlines()
    }
    assert "<svg" in Path("graph.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "absent.csv"], "does not exist"),
        (["solve", POINTS], "-k"),
        (["solve", POINTS, "-k", "31"], "between 1 and"),
        (["solve", POINTS, "-k", "four"], "not a valid integer"),
        ([*SOLVE, "--num-read", "3"], "--num-reads"),
        ([*SOLVE, "--weight", "mass"], "no column 'mass'"),
        ([*SOLVE, "--maximize"], "does not apply"),
        ([*SOLVE, "--metric", "crow"], "crow"),
        ([*SOLVE, "--multipliers", "onehot=big"], "--multipliers takes"),
        ([*SOLVE, "--multipliers", "one=1"], "'onehot'"),
        ([*SOLVE, "--time-limit", "nan"], "time_limit"),
        ([*SOLVE, "--sampler", "neal", "--device", "cuda"], "no option 'device'"),
        ([*SOLVE, "--out", POINTS], "also reads"),
        ([*SOLVE, "--out", "absent/out.csv"], "does not exist"),
        ([*SOLVE, "--plot", "map.doc"], ".png"),
        (["tune", POINTS, "-k", "4", "--grid", "onehot=1:2"], "--grid takes"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(capsys, arguments, message):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    [line] = printed.err.splitlines()
    assert message in line
    assert printed.out == ""


def test_nothing_feasible_gives_status_1_and_no_file(capsys):
    assert main([*SOLVE, "--search", "off", "--multipliers", "0.001", "--no-polish", "--out", "out.csv"]) == 1
    assert "onehot failed in 100% of reads" in capsys.readouterr().out
    assert not Path("out.csv").exists()


def test_a_full_disk_keeps_the_old_file_and_the_answer(capsys, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    assert main([*SOLVE, "--out", "out.csv"]) == 2
    printed = capsys.readouterr()
    assert "5.366153" in printed.out
    assert "out.csv: No space left" in printed.err
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


def test_ctrl_c_prints_the_best_so_far(capsys, monkeypatch):
    def interrupt(self, surplus, relative_weight):
        raise KeyboardInterrupt

    monkeypatch.setattr("qubo_place.problems.location.counting.CountSteering.update", interrupt)
    assert main([*SOLVE, "--json"]) == 130
    result = json.loads(capsys.readouterr().out)
    assert result["interrupted"]
    assert len(result["solution"]["medians"]) == 4


def test_names_stay_text_in_spreadsheets_and_terminals(capsys):
    Path("in.csv").write_text("name,x,y\n=1+1\x1b[2J,0,0\n")
    assert main(["solve", "in.csv", "-k", "1", "--rounds", "1", "--out", "out.csv"]) == 0
    assert Path("out.csv").read_text().splitlines()[1].startswith("'=1+1")
    assert "\x1b" not in capsys.readouterr().out


def test_tuned_multipliers_are_saved_and_reused(capsys):
    assert (
        main(["tune", *SOLVE[1:], "--save", "tuned.json", "--out", "rounds.csv", "--plot", "search.png"]) == 0
    )
    assert capsys.readouterr().out.splitlines()[-1].startswith("Diagnosis")
    assert len(Path("rounds.csv").read_text().splitlines()) == 13
    assert main([*SOLVE, "--multipliers", "tuned.json", "--search", "off", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["weights"] == json.loads(Path("tuned.json").read_text())["weights"]
    assert result["sampled_cost"] < 1.02 * 5.366153


def test_a_grid_over_one_family_is_tabled_and_plotted(capsys):
    assert (
        main(["tune", POINTS, "-k", "4", "--grid", "k_count=0.001:100:3", "--json", "--plot", "grid.pdf"])
        == 0
    )
    failed = [entry["failed"]["k_count"] for entry in json.loads(capsys.readouterr().out)["history"]]
    assert (len(failed), failed[0], failed[-1]) == (3, 1, 0)
    assert Path("grid.pdf").read_bytes().startswith(b"%PDF")


def test_repeated_outputs_are_all_written_and_one_that_fails_loses_no_other(monkeypatch, capsys):
    def full(descriptor):
        monkeypatch.undo()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    folder = Path.cwd()
    Path("first.csv").write_text("kept")
    monkeypatch.setattr(os, "fsync", full)
    outputs = [f"--out={folder / name}" for name in ("first.csv", "second.tsv", "third.json")]
    assert main([*SOLVE, *outputs]) == 2
    printed = capsys.readouterr()
    assert ("5.366153" in printed.out, "first.csv: No space" in printed.err) == (True, True)
    assert sorted(path.name for path in folder.iterdir()) == ["first.csv", "second.tsv", "third.json"]
    assert (folder / "first.csv").read_text() == "kept"


def test_a_closed_pipe_loses_no_file():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "qubo_place", *SOLVE, "--out", "out.csv"]
    done = subprocess.run(
        command,
        stdout=writing,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": str(Path(POINTS).parents[1])},
    )
    os.close(writing)
    assert (done.returncode, b"Pipe" in done.stderr, len(Path("out.csv").read_text().splitlines())) == (
        141,
        False,
        31,
    )
