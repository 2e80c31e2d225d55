"""Every Python snippet and command of the docs, and every example, runs."""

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
COMMAND = re.compile(r"^qubo-place (.* examples/.*)$", re.MULTILINE)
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
def test_snippets_run_in_order(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(SNIPPET.findall(page.read_text("utf-8")))
    exec(compile(code, page.name, "exec"), {})
    printed = capsys.readouterr().out
    assert printed
    for promised in re.findall(r"print\(.*\)  # (.*)", code):
        assert promised in printed


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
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
