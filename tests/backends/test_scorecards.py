"""A scorecard's code reads as a card, and gives its raw score to the last bit."""

import math
import random
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.backends.test_ensembles import QUICK_TO_PLAN, as_rows
from tests.engines.runners import RUNNER_PARAMS
from tests.learn.test_scorecard import card, loans, prices
from tests.trees import COLUMNS, number_leaf, random_tree, tree_of
from treegen.backends.renaming import renamed
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft
from treegen.tree.ensemble import Cutoff
from treegen.tree.links import Link
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import Moments
from treegen.verify.probes import ensemble_probes

targets = pytest.mark.parametrize(
    "runner",
    [p for p in RUNNER_PARAMS if p.values[0].engine in (None, *QUICK_TO_PLAN)],
    indirect=True,
)
HOME = 'type: */ "日本"\n\\u'
LONG = "months since the applicant last missed a payment on any account " * 2


def card_of(trees, columns=COLUMNS):
    base = Scorecard((), columns, "y", (), (0.7,), (0.0,), labels=Moments(9, 0, 1))
    return base.with_trees((tree, 0) for tree in trees)


def table_for(runner):
    return {"select_from": "loans"} if runner.spec.engine else {}


def short_names(runner):
    """Some targets limit the length and the characters of a name."""
    limits = (
        runner.spec.dialect in ("mysql", "clickhouse") or runner.spec.target == "excel"
    )
    return {LONG.strip(): "months", HOME: "home"} if limits else {}


@cache
def credit():
    return card(credit_rows(), effort="fast")


def credit_rows():
    """Dates, times, booleans, blanks and rare values, under awkward names."""
    frame, rng = loans(0, 3000)[0], np.random.default_rng(1)
    is_bad = frame.y == "bad"
    hours = rng.integers(0, 12, len(frame)) + 8 * is_bad
    frame = frame.assign(
        y=is_bad,
        at=[f"{hour:02}:30" for hour in hours],
        paid=rng.random(len(frame)) < 0.3 + 0.4 * is_bad,
        opened=frame.opened.mask(rng.random(len(frame)) < 0.1 * is_bad),
        home=frame.home.mask(frame.index < 20, [f"rare {at}" for at in frame.index]),
    )
    names = {"income": "score", "years": LONG.strip(), "home": HOME}
    return frame.rename(columns=names)


@cache
def tangled():
    """About 200 tests, of every shape, where a third of the bins have no points."""
    columns = (*COLUMNS, Column("debt", Kind.NUMBER, markers=("", "-99", "2")))
    rng = random.Random(0)

    def with_points(_, leaf):
        points = rng.choice([0, 1, 1]) * rng.randint(-99, 99) / 100
        return replace(leaf, answer=number_leaf(points).answer)

    trees = []
    while not trees or card_of(trees, columns).n_leaves < 440:
        trees.append(random_tree(len(trees), columns, ()).with_leaves(with_points))
    return card_of(trees[:-1], columns)


def cut(threshold, low, high, missing):
    return Draft(column=0, threshold=threshold, children=[low, high], missing=missing)


def block(root):
    """The lines of Python for a card of one block."""
    code = treegen.generate(card_of([tree_of(root, classes=())]))
    found = re.search(r"# Points for x\.\n(.*?)\n\n", code, re.DOTALL)
    return [line[4:] for line in found[1].splitlines()]


@targets
def test_a_learned_card_of_two_classes(runner):
    model = renamed(credit(), str, short_names(runner))
    assert {column.kind for column in model.columns} == set(Kind)
    assert any(column.number_format.time for column in model.columns)
    runner.assert_agrees(model, proba=True, explain=True, **table_for(runner))


@targets
def test_a_card_in_points_that_abstains(runner):
    names = short_names(runner)
    model = replace(
        renamed(credit(), str, names),
        unseen="abstain",
        centre=487.1,
        slope=-0.03,
        start=(487.0,),
    )
    frame = credit_rows()[:20].assign(**{HOME: ["never seen", None] * 10})
    rows = as_rows(frame.rename(columns=names))
    assert pd.isna(model.predict(rows)).tolist() == [True, False] * 10
    runner.assert_agrees(model, rows, proba=True, explain=True, **table_for(runner))
    runner.assert_agrees(model, rows, probes=False)


@targets
def test_a_learned_card_of_factors(runner):
    frame = prices(0, 1000)[0]
    model = card(frame, link="log")
    assert model.link is Link.EXP
    runner.assert_agrees(model, as_rows(frame[:100]))


@targets
def test_blocks_of_every_shape(runner):
    if runner.spec.target == "excel":
        runner.assert_agrees(
            card_of(tangled().trees[:8], tangled().columns), explain=True
        )
    else:
        runner.assert_agrees(tangled(), explain=True, **table_for(runner))


@targets
def test_a_card_with_no_test(runner):
    model = card(pd.DataFrame({"x": [1, 1, 2, 2] * 9, "y": ["no", "yes"] * 18}))
    assert model.n_tests == 0
    runner.assert_agrees(model, [{"x": 1}], probes=False)


def test_bins_rise_in_one_chain_and_blanks_are_named_in_theirs():
    low = cut(1.0, number_leaf(-0.5, 10), number_leaf(0.0, 20), missing=1)
    high = cut(3.0, number_leaf(0.25, 30), number_leaf(2.0, 1200), missing=0)
    assert block(cut(2.0, low, high, missing=0)) == [
        "if x <= 1:",
        "    score -= 0.5  # 10 rows",
        "elif x <= 2 or isnan(x):",
        "    score += 0  # 20 rows",
        "elif x <= 3:",
        "    score += 0.25  # 30 rows",
        "else:",
        "    score += 2  # 1,200 rows",
    ]


def test_a_bin_of_blanks_comes_first():
    high = cut(math.inf, number_leaf(0.0), number_leaf(0.5, 7), missing=1)
    assert block(cut(2.0, number_leaf(-1.0, 5), high, missing=1)) == [
        "if isnan(x):",
        "    score += 0.5  # 7 rows",
        "elif x <= 2:",
        "    score -= 1  # 5 rows",
        "else:",
        "    score += 0  # 1 row",
    ]


def test_python_passes_its_usual_checks(tmp_path):
    code = treegen.generate(
        replace(credit(), unseen="abstain"), proba=True, explain=True
    )
    (tmp_path / "credit.py").write_text(code, encoding="utf-8")
    (tmp_path / "tangled.py").write_text(treegen.generate(tangled()))
    # Each bin has its own arm, even where two arms could be joined.
    ruff = ["ruff", "check", "--isolated", "--per-file-ignores=tangled.py:SIM1"]
    for check in (["black", "--check", "--diff"], ruff):
        command = [sys.executable, "-m", *check, "."]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert not done.returncode, done.stdout


def test_each_of_many_blocks_is_probed():
    stumps = [cut(at + 0.5, number_leaf(1.0), number_leaf(2.0), 0) for at in range(250)]
    (rows,) = ensemble_probes(card_of(tree_of(root, classes=()) for root in stumps))
    assert {root.threshold for root in stumps} <= set(rows.raw["x"])


@pytest.mark.parametrize(("cutoff", "label"), [(0.0, "no"), (-1e-17, "yes")])
def test_points_that_add_up_to_the_cutoff_tie_as_decimals_do(cutoff, label):
    for points in ((0.1, 0.2, -0.3), (-0.1, -0.2, 0.3)):
        stumps = [cut(1.0, number_leaf(x), number_leaf(0.0), 0) for x in points]
        model = card_of(tree_of(root, classes=()) for root in stumps)
        model = replace(
            model, start=(0.0,), classes=("no", "yes"), cutoff=Cutoff(0, cutoff)
        )
        assert model.predict({"x": [0, 2]}).tolist() == [label, label]
