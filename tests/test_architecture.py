import re

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    ("package", "may_use"),
    [("tree", set()), ("learn", {"tree", "tables"}), ("backends", {"tree"})],
)
def test_learners_and_backends_meet_only_in_the_tree(package, may_use):
    source = ROOT / "treegen"
    # A tree draws itself in a notebook, so it reaches for the report when asked.
    others = {path.parent.name for path in source.glob("*/__init__.py")}
    others -= {package, *may_use, *(["report"] if package == "tree" else [])}
    text = "".join(path.read_text() for path in (source / package).rglob("*.py"))
    used = set(re.findall(r"from treegen\.(\w+)", text))
    assert "errors" in used
    assert not used & others
