import ast
import re
import shlex
import sys

import pytest

import treegen
from tests.support import DATA, ROOT, run
from treegen import TreegenError
from treegen.advice import Placeholder, naming_flags, option


@pytest.mark.parametrize(
    ("keyword", "value", "in_python", "typed"),
    [
        ("max_leaves", None, "`max_leaves=`", "--max-leaves"),
        ("max_leaves", 12, "`max_leaves=12`", "--max-leaves 12"),
        ("header", True, "`header=True`", "--header"),
        ("header", False, "`header=False`", "--no-header"),
        ("task", "regression", "`task='regression'`", "--task regression"),
        ("missing", -9999999.0, "`missing=-9999999.0`", "--missing -9999999"),
        ("ignore", ["a b", "c"], "`ignore=['a b', 'c']`", "--ignore 'a b' --ignore c"),
        ("recall", {"y": 0.8}, "`recall={'y': 0.8}`", "--recall y=0.8"),
        ("label", Placeholder("<NAME>"), "`label=<NAME>`", "--label <NAME>"),
        ("label", "a\x1b[2J", r"`label='a\x1b[2J'`", r"--label 'a\x1b[2J'"),
    ],
)
def test_an_option_is_written_for_the_interface_in_use(
    keyword, value, in_python, typed
):
    assert option(keyword, value) == in_python
    with naming_flags():
        assert option(keyword, value) == typed
    assert option(keyword, value) == in_python


@pytest.mark.parametrize("name", ["a b", "it's", "$HOME", "*", 'say "hi"', "--x", ""])
def test_a_posix_shell_reads_the_value_back(name):
    with naming_flags():
        assert shlex.split(option("ignore", name)) == ["--ignore", name]


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("age", "age"),
        ("a b", '"a b"'),
        ("it's", '"it\'s"'),
        ("a&b", '"a&b"'),
        (",", '","'),
        ('6" nails', '"6"" nails"'),
        ("in\\out\\", '"in\\out\\\\"'),
    ],
)
def test_windows_gets_double_quotes(monkeypatch, name, typed):
    monkeypatch.setattr(sys, "platform", "win32")
    with naming_flags():
        assert option("ignore", name) == f"--ignore {typed}"


def test_errors_and_notes_name_keywords_in_python_and_flags_in_the_command():
    path = DATA / "tennis.csv"
    assert "--header-row counts" in run("train", path, "--header-row", 0).stderr
    with pytest.raises(TreegenError, match=r"^`header_row=` counts"):
        treegen.train(path, header_row=0)
    assert "another with --label." in run("train", path).stderr
    notes = []
    treegen.train(path, on_note=notes.append)
    assert notes[0].endswith("another with `label=`.")


@pytest.mark.parametrize("package", ["columns", "tables"])
def test_no_message_has_a_flag_written_into_it(package):
    for path in (ROOT / "treegen" / package).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                assert not re.search(r"(?<!\S)--[a-z]", str(node.value)), path
