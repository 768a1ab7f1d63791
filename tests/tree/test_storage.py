import json
import random

import pytest

import treegen
from tests.support import ROOT
from tests.trees import leaf, random_rows, random_tree, tree_of
from treegen.columns.cells import read_cell
from treegen.tree.draft import Draft
from treegen.tree.storage import dumps, is_saved_tree, loads


def test_a_tree_comes_back_whole(tmp_path):
    for seed in range(50):
        classes = [("a", "b"), (False, True), (1, 2, 3), (), ()][seed % 5]
        tree = random_tree(
            seed, classes=classes, unseen=["fallback", "abstain"][seed % 2]
        )
        treegen.save(tree, tmp_path / "tree.json")
        loaded = treegen.load(tmp_path / "tree.json")
        assert loaded == tree
        assert list(map(type, loaded.classes)) == list(map(type, classes))


def test_depth_is_no_obstacle():
    root = leaf(0)
    for step in range(5000):
        root = Draft(column=0, threshold=-step, children=[root, leaf(step % 2)])
    assert loads(dumps(tree_of(root))).depth == 5000


def test_a_file_of_format_1_still_opens_and_answers_alike():
    tree = treegen.load(ROOT / "tests/tree/format_1.json")
    row = {"price": "1.234,5 €", "town": " OSLO", "paid": "true", "day": "02.03.2024"}
    changes = [{}, {"price": "-999"}, {"paid": False}, {"town": "Lima"}]
    changes += [{"town": "Rome"}, {"town": "Rome", "day": "01.03.2024"}]
    answers = tree.predict([row | change for change in changes])
    assert list(answers) == ["yes", "no", "no", None, "yes", "no"]
    assert loads(dumps(tree)) == tree


def test_files_of_format_2_still_open_and_answer_alike():
    classes, numbers, boosted = (
        treegen.load(ROOT / f"tests/tree/format_2_{name}.json")
        for name in ("classes", "numbers", "ensemble")
    )
    rows = [
        {"rate": "15%", "age": 30, "town": "Oslo"},
        {"rate": "65%", "age": 60, "town": "Oslo"},
        {"rate": "", "age": 60, "town": "Rome"},
    ]
    assert list(classes.predict(rows)) == ["c00", "c01", "c02"]
    assert classes.predict_proba(rows)[:, :4].tolist() == [
        [1, 0, 0, 0],
        [0, 1, 0, 0],
        [0, 0, 0.815, 0.005],
    ]
    assert list(numbers.predict(rows)) == [100, 250, 400]
    # As LightGBM gave them.
    scores = [2.928041601045759, -2.78737225172834, 2.9280416010457593]
    assert boosted.predict_raw(rows).tolist() == scores
    assert list(boosted.predict(rows)) == ["stays", "leaves", "stays"]
    for model in (classes, numbers, boosted):
        assert loads(dumps(model)) == model


def test_files_of_format_3_still_open_and_answer_alike():
    tree, card, calibrated = (
        treegen.load(ROOT / f"tests/tree/format_3_{name}.json")
        for name in ("tree", "scorecard", "calibrated")
    )
    rows = {
        "total_day_minutes": [100, 300, 100],
        "number_customer_service_calls": [1, 1, 5],
        "voice_mail_plan": ["yes", "no", "no"],
        "international_plan": ["no", "no", "maybe"],
    }
    assert list(tree.predict(rows)) == ["no", "no", "yes"]
    assert list(card.predict(rows)) == ["no", "yes", None]
    assert card.predict_raw(rows)[:2].tolist() == [592, 483]
    # As scikit-learn gave them.
    shares = [0.08207207411111503, 0.736, 0.49770642201834864]
    assert calibrated.predict_proba(rows)[:, 1] == pytest.approx(shares, abs=1e-12)
    for model in (tree, card, calibrated):
        assert loads(dumps(model)) == model


def test_the_options_of_format_2_become_fields_and_give_the_same_header():
    typed = [
        "--algorithm compact",
        "--weight 'net weight'",
        "--ignore id",
        "--ignore 'a=b'",
        "--max-leaves 8",
        "--class-weight c00=2.5",
        "--monotone 'age in years=up'",
        "--no-prune",
    ]
    document = json.loads((ROOT / "tests/tree/format_2_classes.json").read_bytes())
    document["origin"]["options"] = typed
    tree = loads(json.dumps(document))
    assert tree.origin.options == {
        "algorithm": "compact",
        "weight": "net weight",
        "ignore": ["id", "a=b"],
        "max_leaves": 8,
        "class_weight": {"c00": 2.5},
        "monotone": {"age in years": "up"},
        "prune": False,
    }
    assert " ".join(typed).replace("'a=b'", "a=b") in " ".join(
        treegen.generate(tree).split()
    )
    assert loads(dumps(tree)) == tree


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "newer treegen"),
        (lambda text: text.replace("treegen-tree", "other"), "not a saved tree"),
        (
            lambda text: text.replace('"nodes"', '"knots"'),
            "missing required field `nodes`",
        ),
        (
            lambda text: text.replace('"children": [1,', '"children": [0,'),
            "out of place",
        ),
        (lambda text: "[" * 100_000, "nests too deep"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(edit, message):
    with pytest.raises(treegen.TreegenError, match=message):
        loads(edit(dumps(random_tree(2))))


def test_any_damage_is_refused_or_leaves_a_tree_that_runs():
    rng = random.Random(0)
    junk = [None, -1, 99, 0.5, 1e999, True, "x", "\ud800", [], [[]], {}, 10**400]
    refused = 0
    for seed in range(1500):
        holder = document = json.loads(
            dumps(random_tree(seed % 40, classes=("a", "b")[: seed % 3]))
        )
        while True:
            key = rng.choice(
                list(holder) if isinstance(holder, dict) else range(len(holder))
            )
            if not (
                isinstance(holder[key], dict | list)
                and holder[key]
                and rng.random() < 0.8
            ):
                break
            holder = holder[key]
        holder[key] = rng.choice(junk)
        try:
            tree = loads(json.dumps(document))
            assert len(tree.predict(random_rows(0, 5))) == 5
            compile(treegen.generate(tree), "tree.py", "exec")
        except treegen.TreegenError:
            refused += 1
    assert refused > 1000


def test_a_percent_sign_in_format_1_still_counts_for_nothing():
    document = json.loads((ROOT / "tests/tree/format_1.json").read_text("utf-8"))
    document["columns"][0]["number_format"]["replacements"] = [["%", ""]]
    column = loads(json.dumps(document)).columns[0]
    assert read_cell(column, "41%") == read_cell(column, 41) == 41


def test_a_date_format_that_cannot_be_used_is_damage():
    text = (ROOT / "tests/tree/format_1.json").read_text("utf-8")
    with pytest.raises(treegen.TreegenError, match="damaged"):
        loads(text.replace("%d.%m.%Y", "%Y%Y"))


@pytest.mark.parametrize(
    ("text", "is_tree"),
    [
        (dumps(random_tree(0)), True),
        (dumps(random_tree(0)).replace("treegen-tree", "other"), True),
        ('[{"a": 1, "nodes": []}]', False),
        ('{"a": 1, "nodes": []}\n{"a": 2, "nodes": []}\n', False),
    ],
    ids=["tree", "damaged", "array", "lines"],
)
def test_a_json_file_may_be_a_table(tmp_path, text, is_tree):
    (tmp_path / "a.json").write_text(text)
    assert is_saved_tree(tmp_path / "a.json") == is_tree
