"""What TypeScript, C#, Go and Rust promise besides the right answers."""

import shutil
import subprocess
from dataclasses import replace

import pytest

import treegen
from tests.backends.test_ensembles import imported
from tests.engines.runners import RUNNER_PARAMS
from tests.support import run, unavailable
from tests.trees import leaf, random_tree, tree_of
from treegen.columns.schema import Column, Kind, NumberFormat
from treegen.tree.draft import Draft
from treegen.tree.links import Link

STUMP = tree_of(Draft(column=0, threshold=3.14, children=[leaf(0), leaf(1)]))


@pytest.fixture
def call(tmp_path):
    def in_folder(files, tool, *arguments):
        if shutil.which(tool) is None:
            unavailable(f"{tool} is not on the PATH")
        for name, code in files.items():
            (tmp_path / name).write_bytes(code.encode())
        done = subprocess.run([tool, *arguments], cwd=tmp_path, capture_output=True)
        return (done.stdout + done.stderr).decode()

    return in_folder


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("go", {"package": "a.b"}),
        ("go", {"package": "func"}),
        ("java", {"package": "com..shop"}),
        ("csharp", {"package": "Shop.class"}),
        ("csharp", {"name": "Row"}),
        ("rust", {"name": "match"}),
        ("typescript", {"name": "Label"}),
    ],
)
def test_a_name_that_cannot_work_is_refused(target, options):
    with pytest.raises(treegen.TreegenError, match=f"Set --{next(iter(options))}"):
        treegen.generate(STUMP, target, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "package", "line"),
    [
        ("Model.java", "com.shop", "package com.shop;"),
        ("Model.cs", "Shop.Math", "namespace Shop.Math;"),
        ("model.go", "churn", "package churn"),
    ],
)
def test_a_file_in_a_package_is_verified(tmp_path, file, package, line):
    saved, code = tmp_path / "tree.json", tmp_path / file
    treegen.save(STUMP, saved)
    run("compile", saved, "--package", package, "-o", code)
    assert line in code.read_text().splitlines()
    result = run("verify", saved, "--code", code)
    if "Running this code needs" in result.stderr:
        unavailable(result.stderr)
    assert result.exit_code == 0, result.output
    code.write_text(code.read_text().replace("3.14", "3.15"))
    assert run("verify", saved, "--code", code).exit_code == 1


@pytest.mark.parametrize(
    "runner",
    [p for p in RUNNER_PARAMS if p.id in ("csharp", "go", "rust")],
    indirect=True,
)
def test_links_and_scales_that_are_rare(runner):
    numbers, rows = imported("poisson")
    for link in (Link.SQUARE, Link.SOFTPLUS):
        changed = replace(numbers, link=link, scale=0.3, offset=(-30.0,))
        runner.assert_agrees(changed, rows, False)
    classes, rows = imported("multiclass")
    runner.assert_agrees(replace(classes, slope=2.5), rows, False, proba=True)


@pytest.mark.slow
def test_typescript_knows_the_labels_and_the_columns(call):
    use = 'import { predict } from "./model";\n'
    files = {
        "model.ts": treegen.generate(STUMP, "typescript", proba=True),
        "right.ts": use + 'const label: "no" | "yes" = predict({ x: null });',
        "label.ts": use + 'predict({ x: 1 }) === "maybe";',
        "column.ts": use + 'predict({ x: "1" });',
    }
    said = call(files, "tsc", "--strict", "--noEmit", *files)
    assert {line.split("(")[0] for line in said.splitlines()} == {
        "column.ts",
        "label.ts",
    }


@pytest.mark.slow
def test_go_models_share_a_package(call):
    files = {
        f"{name}.go": treegen.generate(model, "go", name=name, proba=True)
        for name, model in {
            "churn": random_tree(1),
            "fraud": random_tree(2),
            "loans": imported("binary")[0],
        }.items()
    }
    assert call(files, "go", "vet", *files) == ""


@pytest.mark.slow
def test_a_number_that_go_is_not_given_is_missing(call):
    root = Draft(column=0, threshold=3.14, children=[leaf(0), leaf(1)], missing=1)
    main = "func main() { print(Predict(Row{}), Predict(Row{X: Value(0.0)})) }"
    files = {
        "model.go": treegen.generate(tree_of(root), "go", package="main"),
        "main.go": f"package main\n{main}",
    }
    assert call(files, "go", "run", *files) == "yesno"


@pytest.mark.slow
def test_java_has_a_typed_row(call):
    root = Draft(column=0, threshold=3.14, children=[leaf(0), leaf(1)], missing=1)
    column = Column("unit price", Kind.NUMBER, markers=("", "-99"))
    rows = ["", *(f".setUnitPrice({x})" for x in (0, "null", -99, 3.5))]
    calls = " + ".join(f"Model.predict(new Model.Row(){row})" for row in rows)
    main = f"public static void main(String[] a) {{ System.out.print({calls}); }}"
    files = {
        "Model.java": treegen.generate(tree_of(root, [column]), "java"),
        "Main.java": f"class Main {{ {main} }}",
    }
    assert call(files, "javac", *files) == ""
    assert call({}, "java", "Main") == "yes" + "no" + "yes" * 3


@pytest.mark.slow
def test_rust_needs_no_standard_library(call):
    numbers = replace(imported("poisson")[0], link=Link.IDENTITY)
    files = {
        "lib.rs": "#![no_std]\npub mod tree;\npub mod labels;\npub mod numbers;",
        "tree.rs": treegen.generate(random_tree(1), "rust", proba=True, explain=True),
        "labels.rs": treegen.generate(imported("binary")[0], "rust"),
        "numbers.rs": treegen.generate(numbers, "rust"),
    }
    assert call(files, "rustc", "--edition=2021", "--crate-type=lib", "lib.rs") == ""


@pytest.mark.parametrize(
    "runner", [p for p in RUNNER_PARAMS if p.id == "csharp"], indirect=True
)
def test_a_comment_on_a_time_of_day_is_in_its_usual_place(runner):
    column = Column("at", Kind.NUMBER, number_format=NumberFormat(time=True))
    tree = tree_of(
        Draft(column=0, threshold=28799.0, children=[leaf(0), leaf(1)]), [column]
    )
    runner.assert_agrees(tree)
    assert "{ //" not in treegen.generate(tree, runner.spec.target)
