"""Every Python snippet and command of the docs, and every example, runs."""

import inspect
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import qubo_place as qp
from qubo_place.cli import main

ROOT = Path(__file__).parent.parent
SNIPPET = re.compile(r"```python\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r"^qubo-place (.*\bexamples/.*)$", re.MULTILINE)
ALL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in ALL_PAGES if SNIPPET.search(page.read_text("utf-8"))]
COST = r"^Cost +(\S+)"
PRINTED = {
    "knapsack": (COST, {"230"}),
    "streets": (COST, {"40"}),
    "wards": (COST, {"2340"}),
    "graphs": (COST, {"12", "5", "0"}),
    "electrifying": (r"^\w+ +(.*)", {"35.627464 km of cable from B5, F8, G4"}),
    "landscape": (r"^(?:4[89]|50) of 50 (tracks)", {"tracks"}),
    "tour": (r"^Method +(\w+)", {"ring", "anneal"}),
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run_in_order_and_each_line_prints_what_it_promises(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    code, printed = "\n".join(SNIPPET.findall(page.read_text("utf-8"))), {}

    def note(*values):
        printed[inspect.currentframe().f_back.f_lineno] = " ".join(map(str, values))

    exec(compile(code, page.name, "exec"), {"print": note})
    assert printed
    for number, line in enumerate(code.splitlines(), 1):
        if promise := re.search(r"print\(.*\)  # (.*)", line):
            assert printed[number] == promise[1]


@pytest.mark.parametrize(
    "example", [ROOT / "examples" / f"{name}.py" for name in PRINTED], ids=lambda path: path.name
)
def test_examples_print_what_they_should(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example))
    pattern, expected = PRINTED[example.stem]
    assert set(re.findall(pattern, capsys.readouterr().out, re.MULTILINE)) == expected


@pytest.mark.parametrize(
    "page",
    [page for page in ALL_PAGES if COMMAND.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_commands_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for command in COMMAND.findall(page.read_text("utf-8")):
        # These need a cluster, a paid machine or a GPU. Tests of their own stand in for them.
        if not re.search("--scheduler|dwave|cuda", command):
            assert main(shlex.split(command, comments=True)) == 0, command


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in qp.__all__ if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (file or page.name)).read_text("utf-8"), re.MULTILINE
        )
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ]


def test_the_manual_shows_the_example_that_the_conformance_suite_runs():
    code = (ROOT / "examples" / "spacing.py").read_text("utf-8").partition("\n\n")[2]
    assert code in (ROOT / "docs" / "extending.md").read_text("utf-8")
    assert {path.stem for path in ROOT.glob("examples/*.py")} == {*PRINTED, "spacing"}
