"""A package imports only from those above it, inside functions too."""

import ast

import pytest

from tests.support import ROOT

SOURCE = ROOT / "treegen"
# Packages on one line do not import each other.
LAYERS = [
    {"advice", "notebook"},
    {"errors"},
    {"extras", "files", "parallel", "wording"},
    {"columns", "dialects"},
    {"tree"},
    {"tables"},
    {"learn", "importers", "backends"},
    {"training"},
    {"views"},
    {"evaluation", "verify"},
    {"estimators"},
    {"cli"},
    {"__init__", "__main__"},
]
LEVEL = {package: at for at, layer in enumerate(LAYERS) for package in layer}
MODULES = sorted(path.relative_to(SOURCE) for path in SOURCE.rglob("*.py"))


def imports_of(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            if node.module == "treegen":
                yield from (f"treegen.{alias.name}" for alias in node.names)
            else:
                yield node.module


def upward_imports(path, source):
    own = path.split("/")[0].removesuffix(".py")
    level = LEVEL[own]
    return [
        name
        for name in imports_of(source)
        if name.startswith("treegen.")
        if (used := name.split(".")[1]) != own and LEVEL[used] >= level
    ]


def test_every_package_imports_only_from_those_above_it():
    found = {
        path.as_posix(): upward_imports(path.as_posix(), (SOURCE / path).read_text())
        for path in MODULES
    }
    assert len(found) > 50
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import treegen.backends.generate",
        "from treegen import cli",
        "def later():\n    from treegen.views.show import show",
    ],
)
def test_an_import_against_the_order_is_seen(source):
    assert upward_imports("learn/fitting.py", source)
