import json
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.test_scorecard import card, loans, prices
from tests.support import DATA, run
from tests.trees import COLUMNS, DAY, leaf, mixed_leaf, random_tree, tree_of
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft
from treegen.tree.simplify import simplify

# Other values in another order, one of them missing and two spelled alike.
OTHERS = (
    Column(
        "Colour",
        Kind.CATEGORY,
        ("red", "pink", "blue"),
        markers=("", "?", "white"),
        spellings=(("green", "blue"),),
    ),
    *(COLUMNS[at] for at in (3, 2, 0)),
)
# A row for every case that the random trees can tell apart.
GRID = pd.DataFrame(
    product(
        [None, *(step / 2 for step in range(1, 9))],
        [None, "blue", "green", "red", "white", "pink", "new"],
        [None, False, True],
        [None, *(datetime(1970, 1, 1) + timedelta(days) for days in range(8))],
    ),
    columns=["x", "colour", "paid", "day"],
)


def answers(tree):
    return [None if pd.isna(answer) else answer for answer in tree.predict(GRID)]


@pytest.mark.parametrize("seed", range(60))
def test_the_cases_are_exactly_the_rows_that_change(seed):
    classes = [("no", "yes"), ("a", "b", "c"), ()][seed % 3]
    rules = ["fallback", "abstain"]
    old = random_tree(seed, COLUMNS, classes, rules[seed % 2])
    columns = OTHERS if seed % 5 < 3 else COLUMNS
    new = random_tree(seed + 100, columns, classes[::-1], rules[seed // 2 % 2])
    found = treegen.diff(old, new, GRID)
    expected, counted = {}, {}
    for pair in zip(answers(old), answers(new), strict=True):
        if pair[0] != pair[1]:
            expected[pair] = expected.get(pair, 0) + 1
    for case in found.cases:
        assert case.rows > 0, case.rule
        counted[case.old, case.new] = counted.get((case.old, case.new), 0) + case.rows
    assert counted == expected
    assert found.differs == bool(expected)


@pytest.mark.parametrize("seed", range(30))
def test_another_shape_is_no_difference(seed):
    tree = random_tree(seed, unseen=["fallback", "abstain"][seed % 2])
    assert not treegen.diff(tree, simplify(tree)).differs


def stump(threshold, left=(9.0, 1.0), columns=COLUMNS, column=0):
    leaves = [mixed_leaf(left, 0), leaf(1)]
    return tree_of(
        Draft(column=column, threshold=float(threshold), children=leaves), columns
    )


def test_the_command(tmp_path):
    trees = {"old": stump(2), "moved": stump(3), "recounted": stump(2, (8.0, 4.0))}
    old, moved, recounted = (tmp_path / f"{name}.json" for name in trees)
    for name, tree in trees.items():
        treegen.save(tree, tmp_path / f"{name}.json")
    result = run("diff", old, moved, "-", stdin="x\n1\n2.5\n3\n4\n")
    assert result.exit_code == 1
    assert "label changes for 2 of 4 rows (50.0%)" in result.stdout
    assert result.stdout.endswith("   2  yes  no   2 < x <= 3\n")
    assert run("diff", old, recounted).exit_code == 0
    result = run("diff", old, recounted, "--proba", "--json")
    (case,) = json.loads(result.stdout)["cases"]
    assert (result.exit_code, case["old_probabilities"]) == (1, {"no": 0.9, "yes": 0.1})
    assert run("diff", old, moved, "--decimal", ",").exit_code == 2
    assert "not a saved tree" in run("diff", old, DATA / "tennis.csv").stderr


def test_only_the_full_rule_names_blanks_that_training_lacked():
    (case,) = treegen.diff(stump(2), tree_of(leaf(1))).cases
    assert (case.rule, case.brief_rule) == ("(x <= 2 or missing)", "x <= 2")
    holed = stump(2, columns=[replace(COLUMNS[0], blank_share=0.1)])
    (case,) = treegen.diff(holed, tree_of(leaf(1))).cases
    assert case.brief_rule == case.rule


def test_no_date_lies_between_two_seconds():
    first, second = (stump(DAY + part, column=3) for part in (0, 0.5))
    assert not treegen.diff(first, second).differs


def test_a_boolean_equals_its_words():
    words = Column("paid", Kind.CATEGORY, ("No", "Yes"))
    first, second = (
        tree_of(Draft(column=0, groups=[(0,), (1,)], children=[leaf(0), leaf(1)]), [c])
        for c in (COLUMNS[2], words)
    )
    assert not treegen.diff(first, second).differs


def test_a_marker_of_one_tree_changes_answers():
    marked = stump(2, columns=[replace(COLUMNS[0], markers=("", "99"))])
    found = treegen.diff(stump(2), marked, pd.DataFrame({"x": [1, 5, 99, 99]}))
    assert found.changed_rows == 2
    assert "read 'x' in different ways" in repr(found)


def test_classes_and_numbers_do_not_compare():
    with pytest.raises(treegen.TreegenError, match="the other a number"):
        treegen.diff(stump(2), random_tree(0, classes=()))


def test_the_largest_effects_lead_and_slight_moves_are_only_counted():
    def steps(*risks):
        leaves = [mixed_leaf((100.0 - risk, float(risk)), risk > 50) for risk in risks]
        chain = leaves.pop()
        for cut, own in reversed(list(enumerate(leaves, 1))):
            chain = Draft(column=0, threshold=float(cut), children=[own, chain])
        return tree_of(chain)

    rows = pd.DataFrame({"x": [1] * 73 + [2] * 3 + [3] * 15 + [4] * 9})
    old, new = steps(5, 10, 20, 49), steps(6, 30, 25, 51)
    found = treegen.diff(old, new, rows, proba=True)
    assert [case.rows for case in found.cases] == [9, 15, 73, 3]
    assert (found.changed_rows, found.relabelled_rows) == (100, 9)
    assert found.mean_move == pytest.approx((73 + 3 * 20 + 15 * 5 + 9 * 2) / 10_000)
    text = repr(found)
    assert text.startswith("The label changes for 9 of 100 rows")
    assert "3 (3.0%) by 10 percentage points or more" in text
    assert "x <= 1\n" not in text
    assert "Not listed: 1 case with a move of less than 2 percentage points" in text
    assert not found.structure_changed


def test_it_says_how_the_structure_changed():
    found = treegen.diff(stump(2), stump(DAY, column=3))
    assert found.structure_changed
    assert "The first test is on 'day', and was on 'x'." in repr(found)
    assert treegen.diff(stump(2), stump(3)).structure_changed


@pytest.mark.parametrize("unseen", ["fallback", "abstain"])
@pytest.mark.parametrize("other", [{}, {"points": "600:50:20"}, None])
def test_a_card_is_compared_row_by_row(unseen, other):
    old, (rows, _) = card(loans(0, 900)[0], unseen=unseen), loans(2, 2000)
    frame = loans(1, 900)[0].replace({"home": {"other": "boat"}})
    new = treegen.train(frame) if other is None else card(frame, **other)
    rows.loc[:99, "home"] = "boat"
    found = treegen.diff(old, new, rows, proba=True)
    moves = np.abs(old.predict_proba(rows) - new.predict_proba(rows))[:, 0]
    assert found.relabelled_rows == np.sum(old.predict(rows) != new.predict(rows))
    assert found.mean_move == pytest.approx(np.nansum(moves) / len(rows))
    assert (found.differs, found.structure_changed) == (True, True)
    assert bool(found.cases) == (other == {})


def test_the_cases_of_two_cards_add_up_to_the_change_in_their_sums():
    old, new = (card(prices(seed, 600)[0], task="regression") for seed in (0, 1))
    rows, _ = prices(2, 500)
    found = treegen.diff(old, new, rows)
    total = sum(case.rows * (case.new - case.old) for case in found.cases)
    assert total == pytest.approx(np.sum(new.predict(rows) - old.predict(rows)))
    assert found.cases[0].rule == "(base)"
    assert not treegen.diff(old, old, rows).differs
