"""The commands in the README and the docs run, and the docs cover the options."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.support import DATA, ROOT, run
from treegen.cli.main import COMMANDS, main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(p, id=p.name, marks=[pytest.mark.slow] * (p != PAGES[0]))
        for p in PAGES
    ],
)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(DATA, tmp_path / "data")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    commands = [["sh", "-ec", block] for block in blocks(page, "sh")]
    # A page's Python runs as one program, where its last block stands.
    before = page.read_text().rpartition("```python")[0].count("```sh\n")
    commands.insert(before, [sys.executable, "-c", "\n".join(blocks(page, "python"))])
    for command in commands:
        result = subprocess.run(command, capture_output=True, **settings)
        assert result.returncode == 0, f"{command[-1]}\n{result.stderr}"


@every_page
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\w`?\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text()
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles
            ]


def test_the_readme_shows_the_code_that_is_printed():
    tree, card = blocks(ROOT / "README.md", "py")
    assert tree in (ROOT / "generated/mushrooms.py").read_text()
    options = ("--algorithm", "scorecard", "--points", "600:50:20", "--max-tests", 4)
    assert card in run("compile", DATA / "churn.csv", *options).stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_documented(name):
    manual = "".join(page.read_text() for page in PAGES)
    assert f"treegen {name}" in manual
    for option in main.get_command(click.Context(main), name).params:
        if isinstance(option, click.Option):
            assert any(
                spelling in manual for spelling in option.opts + option.secondary_opts
            ), option.opts
