"""An installed copy runs the main job from another folder."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import DATA, ROOT, unavailable


def call(*command, **settings):
    return subprocess.run(command, check=True, capture_output=True, **settings).stdout


@pytest.fixture
def sources(tmp_path):
    copy = tmp_path / "sources"
    for folder in ("treegen", "templates"):
        shutil.copytree(
            ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(sources):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=sources)
    (built,) = sources.glob("dist/*-py3-none-any.whl")
    return built


def git_url(sources):
    if not shutil.which("git"):
        unavailable("git is not installed")
    git = [
        "git",
        "-C",
        sources,
        "-c",
        "user.name=test",
        "-c",
        "user.email=t@example.com",
    ]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *step)
    return f"git+{sources.as_uri()}"


def assert_compiles_mushrooms(program, folder, **settings):
    for target, extension in (("python", "py"), ("sql", "sql")):
        command = [program, "compile", DATA / "mushrooms.csv", "--target", target]
        expected = (ROOT / "generated" / f"mushrooms.{extension}").read_bytes()
        assert call(*command, cwd=folder, **settings) == expected


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_runs(tmp_path, sources, package):
    site = tmp_path / "site"
    quickly = ["--no-deps", "--no-build-isolation", "--no-compile", "--target", site]
    call(sys.executable, "-m", "pip", "install", *quickly, package(sources))
    shutil.rmtree(sources, ignore_errors=True)
    settings = {"env": os.environ | {"PYTHONPATH": str(site)}}
    find = "import treegen; print(treegen.__file__)"
    assert os.fsencode(site) in call(
        sys.executable, "-c", find, cwd=tmp_path, **settings
    )
    assert_compiles_mushrooms(site / "bin/treegen", tmp_path, **settings)


@pytest.mark.slow
def test_the_declared_dependencies_are_enough(tmp_path, sources):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    call(programs / "pip", "install", "--no-compile", wheel(sources))
    assert_compiles_mushrooms(programs / "treegen", tmp_path)
    (tmp_path / "t.csv").write_bytes("größe;y\n1,5;ja\n2,5;nö\n".encode("cp1252"))
    call(programs / "treegen", "show", "t.csv", "-o", "t.png", cwd=tmp_path)
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
