"""Every Python snippet of the docs, and every example, runs."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SNIPPET = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if SNIPPET.search(page.read_text("utf-8"))
]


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


@pytest.mark.parametrize(("name", "cost"), [("knapsack.py", 230), ("streets.py", 40)])
def test_examples_print_the_optimum(name, cost, capsys):
    runpy.run_path(str(ROOT / "examples" / name))
    assert set(re.findall(r"^Cost +(\S+)", capsys.readouterr().out, re.MULTILINE)) == {str(cost)}
