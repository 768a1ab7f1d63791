"""Every target gives an ensemble's raw scores to the last bit, in each form of code."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.tree import DecisionTreeRegressor

from tests.engines.runners import RUNNER_PARAMS
from tests.importers.libraries import example, hard_rows, lightgbm_model, table
from treegen import TreegenError, generate, import_model
from treegen.backends import program
from treegen.backends.lowering import tables
from treegen.backends.python import ensemble as python
from treegen.tree import masks, walks
from treegen.tree.calibration import Curve, Sigmoid
from treegen.tree.links import Link
from treegen.verify.rows import Rows

MODELS = ["binary", "multiclass", "poisson", "xgboost", "forest", "catboost"]
FORMS = ["branches", "masks", "blocks", "walk"]
# Excel and C with enums take only single trees.
_TAKERS = [p for p in RUNNER_PARAMS if p.id not in ("excel", "c-enums")]
QUICK_TO_PLAN = ("sqlite", "duckdb", "postgres", "mariadb", "mysql", "clickhouse")
languages = pytest.mark.parametrize(
    "runner", [p for p in _TAKERS if not p.values[0].engine], indirect=True
)
engines = pytest.mark.parametrize(
    "runner", [p for p in RUNNER_PARAMS if p.values[0].engine], indirect=True
)


@cache
def imported(name):
    model, frame = example(name)
    ensemble = import_model(model)
    if len(ensemble.classes) > 2:
        ensemble = replace(ensemble, positive=1)
    return ensemble, as_rows(hard_rows(ensemble, frame[:50]))


def as_rows(frame):
    texts = {name: frame[name].map(str) for name in frame.select_dtypes("category")}
    cells = frame.assign(**texts).astype(object)
    return cells.where(frame.notna(), None).to_dict("records")


@pytest.fixture(params=FORMS)
def form(request, monkeypatch):
    """Gives small models the forms of large ones."""
    if request.param != "branches":
        monkeypatch.setattr(program, "_READABLE_LEAVES", 0)
        monkeypatch.setattr(python, "_MOST_LEAVES_AS_TESTS", 0)
    if request.param == "blocks":
        monkeypatch.setattr(tables, "_CACHED_WORDS", 0)
        monkeypatch.setattr(tables, "_NARROWEST_BLOCK", 2)
    if request.param == "walk":
        monkeypatch.setattr(masks, "_MOST_WORDS", 0)
    return request.param


@languages
@pytest.mark.parametrize(
    ("name", "form"),
    [
        pytest.param(name, form, marks=[pytest.mark.slow] * (name != "xgboost"))
        for name in MODELS
        # The others have a layout of these three, and differ in their link or sum.
        for form in (
            FORMS if name in ("xgboost", "multiclass", "forest") else FORMS[:2]
        )
    ],
    indirect=["form"],
)
def test_each_form_in_each_language(runner, name, form):
    ensemble, rows = imported(name)
    code = generate(ensemble, runner.spec.target).upper()
    assert ("MASKS" in code) == (form in ("masks", "blocks"))
    assert ("ROUTES" in code) == (form == "walk")
    assert ("EACH BLOCK" in code) == (
        form == "blocks" and runner.spec.target != "python"
    )
    options = {"proba": bool(ensemble.classes), "explain": form != "branches"}
    runner.assert_agrees(ensemble, rows, **options)


@engines
def test_each_engine(runner):
    is_quick = runner.spec.engine in ("sqlite", "duckdb", "postgres", "mariadb")
    for name in MODELS if is_quick else ["xgboost", "catboost"]:
        ensemble, rows = imported(name)
        options = {"proba": bool(ensemble.classes), "select_from": "scored"}
        runner.assert_agrees(ensemble, rows[::7], probes=is_quick, **options)
    if is_quick:
        runner.assert_agrees(*imported("binary"), probes=False)
        for name in ("xgboost", "forest"):
            ensemble, rows = imported(name)
            runner.assert_agrees(
                ensemble, rows[::7], False, select_from="t", explain=True
            )


@pytest.mark.parametrize(
    "runner",
    [
        p
        for p in RUNNER_PARAMS
        if p.values[0].engine in ("sqlite", "duckdb", "postgres")
    ],
    indirect=True,
)
def test_deep_trees_on_categories_that_are_trimmed_once(runner):
    frame, target = table(2000)
    ensemble = import_model(lightgbm_model(frame, target, 3, num_leaves=200))
    assert ensemble.n_leaves > 500
    runner.assert_agrees(ensemble, as_rows(frame[:100]), select_from="scored")
    runner.assert_agrees(ensemble, as_rows(frame[:100]), probes=False)


@pytest.mark.parametrize(
    "runner",
    [p for p in RUNNER_PARAMS if p.id in ("python", "c", "sql-postgres-postgres")],
    indirect=True,
)
def test_links_that_are_rare_or_could_overflow(runner):
    options = {"select_from": "scored"} if runner.spec.engine else {}
    numbers, rows = imported("poisson")
    for link in (Link.SQUARE, Link.SOFTPLUS):
        runner.assert_agrees(replace(numbers, link=link), rows, False, **options)
    for name in ("binary", "multiclass"):
        steep = replace(imported(name)[0], slope=1e4)
        runner.assert_agrees(steep, imported(name)[1], False, proba=True, **options)


@pytest.mark.parametrize(
    "runner",
    [
        p
        for p in _TAKERS
        if p.values[0].engine in (None, "sqlite", "duckdb", "postgres")
    ],
    indirect=True,
)
@pytest.mark.parametrize(
    "calibration",
    [Sigmoid(-4.5, 2.0), Curve((0.38, 0.42, 0.45, 0.6), (0.1, 0.25, 0.25, 1.0))],
    ids=["sigmoid", "curve"],
)
def test_a_calibration(runner, calibration):
    ensemble, rows = imported("binary")
    calibrated = replace(ensemble, calibration=calibration)
    own = ensemble.predict_proba(rows)[:, 1]
    assert own.min() < 0.38 and own.max() > 0.6
    options = {"select_from": "scored"} if runner.spec.engine else {}
    runner.assert_agrees(calibrated, rows, False, proba=True, **options)


@pytest.mark.parametrize(
    "runner",
    [p for p in _TAKERS if p.values[0].engine in (None, "duckdb", "postgres")],
    indirect=True,
)
@pytest.mark.slow
def test_an_isolation_forest_whose_score_falls(runner):
    frame = table()[0].select_dtypes(float)
    forest = import_model(IsolationForest(n_estimators=9, random_state=0).fit(frame))
    options = {"select_from": "scored"} if runner.spec.engine else {}
    rows = as_rows(frame[:100])
    runner.assert_agrees(forest, rows, False, proba=True, explain=True, **options)


@pytest.mark.parametrize("name", MODELS)
def test_predict_gives_the_same_bits_by_a_walk(name, monkeypatch):
    ensemble, rows = imported(name)
    monkeypatch.setattr(masks, "_MOST_WORDS", 0)
    monkeypatch.setattr(walks, "_PAIRS_AT_ONCE", 200)
    columns = ensemble.read(rows)
    assert (replace(ensemble).scores(*columns) == ensemble.interpret(*columns)).all()


@pytest.mark.parametrize("leaves", [100, 250])
@pytest.mark.parametrize("runner", RUNNER_PARAMS[:1], indirect=True)
def test_python_has_masks_for_trees_of_many_leaves(runner, leaves):
    frame, target = table(3000)
    model = lightgbm_model(frame, target, 9, num_leaves=leaves, min_child_samples=2)
    ensemble = import_model(model)
    assert "_MASKS" in generate(ensemble)
    runner.assert_agrees(ensemble, as_rows(frame), False, explain=True)


@pytest.mark.parametrize(
    "runner",
    [p for p in _TAKERS if p.values[0].engine in (None, "sqlite")],
    indirect=True,
)
@pytest.mark.slow
def test_booleans_and_awkward_text(runner, form):
    words = ['say "hi"', "a\\b", "日本", "x:1", "*/", "a\nb", "😀"]
    frame = pd.DataFrame(
        {
            "score": pd.Categorical(words * 20),
            "math": pd.Categorical([True, False] * 70),
        }
    )
    model = lightgbm_model(frame, [at % 7 + at % 2 for at in range(140)], 3)
    options = {"select_from": "scored"} if runner.spec.engine else {}
    runner.assert_agrees(import_model(model), **options)


@cache
def large():
    frame, target = table(3000)
    model = lightgbm_model(frame, target, 2000, num_leaves=63, learning_rate=0.01)
    ensemble = import_model(model)
    assert ensemble.n_leaves == 2000 * 63
    return ensemble, as_rows(frame[:200])


@languages
@pytest.mark.slow
@pytest.mark.xdist_group("large ensemble")
def test_two_thousand_trees_of_63_leaves(runner):
    runner.assert_agrees(*large(), probes=False)


def test_python_passes_its_usual_checks(form, tmp_path):
    for name in ("binary", "multiclass", "xgboost", "forest"):
        ensemble, _ = imported(name)
        code = generate(
            ensemble, proba=bool(ensemble.classes), explain=form != "branches"
        )
        (tmp_path / f"{name}_model.py").write_text(code)
    for check in (["black", "--check", "--diff"], ["ruff", "check", "--isolated"]):
        command = [sys.executable, "-m", *check, "."]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert not done.returncode, done.stdout


@pytest.mark.parametrize(
    "runner",
    [
        pytest.param(
            *p.values, id=p.id, marks=[*p.marks, *[pytest.mark.slow] * is_slow]
        )
        for p in RUNNER_PARAMS
        if p.values[0].engine in QUICK_TO_PLAN and p.values[0].target == "sql"
        for is_slow in [p.values[0].dialect not in ("sqlite", "postgres")]
    ],
    indirect=True,
)
def test_a_long_sum_is_added_in_stages(runner):
    frame, target = table()
    few = import_model(lightgbm_model(frame[["age", "city"]], target, 10, num_leaves=2))
    count = 600 if runner.spec.engine == "clickhouse" else 3100
    many = replace(few, members=(few.members * 400)[:count])
    rows = as_rows(frame[:20])
    runner.assert_agrees(many, rows, False, select_from="scored")
    if runner.spec.dialect in ("sqlite", "postgres"):
        runner.assert_agrees(many, rows, False)
    else:
        with pytest.raises(TreegenError, match=r"more than \d+ trees.*--select-from"):
            generate(many, "sql", dialect=runner.spec.dialect)


def test_a_small_ensemble_reads_as_a_sum_of_labelled_cases():
    frame, target = table()
    few = import_model(lightgbm_model(frame[["age", "city"]], target, 3, num_leaves=2))
    sql = generate(few, "sql", dialect="duckdb", select_from="people")
    assert len(re.findall(r"^ +\+ CASE  -- (age|city)$", sql, re.MULTILINE)) == 3
    assert sql.count("TRIM(") <= 1


def test_a_cell_that_sqlite_would_misread_gets_no_label():
    ensemble, rows = imported("binary")
    frame = pd.DataFrame(rows[:2]).assign(age=["30", "thirty"], score=99)
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database)
        expected = ensemble.predict(frame[:1]).tolist()
        for dialect in ("portable", "sqlite"):
            case = generate(ensemble, "sql", dialect=dialect)
            query = generate(ensemble, "sql", dialect=dialect, select_from="t")
            for sql in (f"SELECT {case} FROM t", query):
                assert [row[-1] for row in database.execute(sql)] == [*expected, None]


def test_what_suits_only_a_tree_or_a_select_is_refused():
    ensemble, _ = imported("multiclass")
    for options, words in (
        ({"target": "excel"}, "single tree"),
        ({"target": "sql"}, "more than once"),
        ({"threshold": {1: 0.3}}, "binary classifier"),
        ({"recall": {1: 0.3}}, "training rows"),
    ):
        with pytest.raises(TreegenError, match=words):
            generate(ensemble, **options)


@pytest.mark.parametrize(
    "runner",
    [p for p in RUNNER_PARAMS if p.id not in ("sql-portable-postgres", "c-enums")],
    indirect=True,
)
def test_a_column_that_held_booleans_takes_them_and_numbers(runner, monkeypatch):
    frame, target = pd.DataFrame({"member": [False, True] * 20}), [1, 5] * 20
    if runner.spec.target == "excel":
        model = DecisionTreeRegressor().fit(frame, target)
    else:
        model = lightgbm_model(frame, target, 2)
    imported = import_model(model)
    runner.assert_agrees(imported, [{"member": n} for n in (0.0, 1.0, 2.0, None)])
    if runner.spec.target in ("javascript", "typescript", "java", "excel"):
        monkeypatch.setattr(Rows, "typed", lambda rows, column: rows.raw[column.name])
    found = runner.answers(imported, frame[:2].to_dict("records"))
    assert [reply.label for reply in found] == model.predict(frame[:2]).tolist()
    assert (imported.predict(frame.astype(str)) == model.predict(frame)).all()
