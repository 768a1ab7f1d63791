import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.test_monotone import GRADES, graded
from tests.learn.test_scorecard import card, loans, prices
from tests.support import DATA, run
from tests.trees import COLUMNS, random_tree
from treegen.tree.rules import leaf_rules
from treegen.tree.storage import dumps, loads

ALGORITHMS = ["compact", "scorecard"]


def rules_of(model):
    return sorted(map(leaf_rules, model.trees))


def riskier(seed, n_rows):
    """The loans of a worse year, in which renting has become safe."""
    frame, risks = loans(seed, n_rows)
    odds = risks / (1 - risks) * np.where(frame.home == "rent", 0.5, 3)
    risks = odds / (1 + odds)
    is_bad = np.random.default_rng(seed + 50).random(n_rows) < risks
    return frame.assign(y=np.where(is_bad, "bad", "good")), risks


@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "scorecard"}, {"algorithm": "scorecard", "points": "600:50:20"}],
)
def test_the_tests_stay_and_the_answers_follow_the_new_rows(options):
    old = treegen.train(loans(0, 3000)[0], positive="bad", **options)
    (frame, _), (later, risks) = riskier(1, 6000), riskier(2, 6000)
    new = treegen.refit(old, frame)
    assert rules_of(new) == rules_of(old)
    assert loads(dumps(new)) == new
    before, after = (
        np.mean((m.predict_proba(later)[:, 0] - risks) ** 2) for m in (old, new)
    )
    assert after < 0.5 * before
    n_bad = np.sum(frame.y == "bad")
    assert new.predict_proba(frame)[:, 0].sum() == pytest.approx(n_bad, rel=0.005)
    assert (new.origin.rows, new.training.weights[0]) == (6000, n_bad)
    for tree in new.trees:
        counts = np.bincount(tree.apply(frame), minlength=len(tree.nodes))
        assert all(
            tree.nodes[at].stats.rows == counts[at]
            for at in np.flatnonzero(tree.node_is_leaf)
        )
    if "points" in options:
        assert (new.predict_raw(later) % 1 == 0).all()
        assert (new.centre, new.slope, new.cutoff) == (
            old.centre,
            old.slope,
            old.cutoff,
        )


@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "scorecard"}, {"algorithm": "scorecard", "link": "log"}],
)
def test_numbers_follow_a_rise_in_prices(options):
    old = treegen.train(prices(0, 2000)[0], task="regression", **options)
    frame, _ = prices(1, 4000)
    new = treegen.refit(old, frame.assign(y=frame.y * 1.5))
    assert rules_of(new) == rules_of(old)
    assert new.predict(frame).sum() == pytest.approx(1.5 * frame.y.sum(), rel=0.005)
    assert np.median(new.predict(frame) / old.predict(frame)) == pytest.approx(
        1.5, abs=0.03
    )
    assert all(len(repr(x)) < 9 for x in new.trees[0].node_predictions.tolist())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("as_class", [False, True])
def test_an_empty_leaf_keeps_its_answer_and_a_thin_one_leans_on_it(algorithm, as_class):
    def rows(seed, sizes):
        random, plan = np.random.default_rng(seed), np.repeat([*"abcd"], sizes)
        mean = pd.Series(plan).map({"a": 0.1, "b": 0.35, "c": 0.6, "d": 0.9})
        noise = random.random(len(plan))
        y = noise < mean if as_class else mean + noise - 0.5
        return pd.DataFrame({"plan": plan, "y": y})

    def answers(model):
        each = {"plan": [*"abcd"]}
        return model.predict_proba(each)[:, 1] if as_class else model.predict(each)

    old, notes = treegen.train(rows(0, 2000), algorithm=algorithm), []
    frame = rows(1, [2000, 2000, 1, 0])
    frame.loc[4000, "y"] = False if as_class else 0.1
    new = treegen.refit(old, frame, on_note=notes.append)
    assert answers(new) == pytest.approx(answers(old), abs=0.07)
    assert answers(new)[2] < answers(old)[2]
    assert "With no row, and so left to the old answer: 1 " in notes[0]
    assert "With fewer than 10 rows" in notes[0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(4))
def test_monotone_columns_keep_their_order_against_the_new_rows(algorithm, seed):
    ways = {"grade": "up", "x": "down"}
    frame = graded(seed).assign(y=lambda rows: rows.y - rows.x / 2)
    old = treegen.train(frame, algorithm=algorithm, monotone=ways)
    new = treegen.refit(old, graded(seed + 10))
    grid = pd.DataFrame(product(GRADES, range(8)), columns=["grade", "x"])
    answers = new.predict(grid).reshape(6, 8)
    assert rules_of(new) == rules_of(old)
    assert np.diff(answers, axis=0).min() >= 0 >= np.diff(answers, axis=1).max()
    assert np.ptp(answers) > 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_thresholds_recalls_and_class_weights_are_kept(algorithm):
    def refitted(**options):
        old = treegen.train(loans(0, 2000)[0], algorithm=algorithm, **options)
        return treegen.refit(old, frame)

    frame, _ = riskier(1, 4000)
    wary = refitted(threshold={"bad": 0.2})
    assert (
        (wary.predict(frame) == "bad") == (wary.predict_proba(frame)[:, 0] >= 0.2)
    ).all()
    caught = refitted(recall={"bad": 0.6}).predict(frame[frame.y == "bad"]) == "bad"
    assert 0.6 <= caught.mean() < 0.75
    shares = refitted(class_weight={"bad": 5}).predict_proba(frame)[:, 0]
    weights = np.where(frame.y == "bad", 5, 1)
    assert shares @ weights == pytest.approx(5 * np.sum(frame.y == "bad"), rel=0.01)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_count_stands_for_rows_and_the_scale_of_a_weight_changes_nothing(algorithm):
    frame, _ = loans(1, 600)
    frame["n"] = np.random.default_rng(0).integers(4, size=600)
    old = treegen.train(loans(0, 900)[0].assign(n=1), algorithm=algorithm, count="n")
    counted = treegen.refit(old, frame)
    repeated = treegen.refit(old, frame.loc[frame.index.repeat(frame.n)].assign(n=1))
    assert counted.predict_proba(frame) == pytest.approx(repeated.predict_proba(frame))
    weighed = (
        treegen.refit(old, frame.assign(w=frame.noise * k), weight="w")
        for k in (1, 1e3)
    )
    assert len(set(map(dumps, weighed))) == 1
    with pytest.raises(
        treegen.TreegenError, match="weighed by 'n', which the table lacks"
    ):
        treegen.refit(old, frame.drop(columns="n"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rows_with_no_label_or_no_answer_are_left_out(algorithm):
    old = treegen.train(loans(0, 2000)[0], algorithm=algorithm, unseen="abstain")
    (frame, _), notes = loans(1, 1000), []
    frame.loc[:199, "home"], frame.loc[990:, "y"] = "boat", None
    n_left = int(pd.isna(old.predict(frame)).sum())
    assert treegen.refit(old, frame, on_note=notes.append).origin.rows == 990 - n_left
    assert f"10 rows with no label.\nLeft out {n_left} rows on which it" in notes[0]


@pytest.mark.parametrize("seed", range(24))
def test_any_tree_can_be_refitted_to_a_few_rows(seed):
    classes = [("no", "yes"), ("a", "b", "c"), ()][seed % 3]
    old, random = random_tree(seed, COLUMNS, classes), np.random.default_rng(seed)
    cells = {
        "x": [None, 1, 2.5, 4],
        "colour": [None, "blue", "green", "red"],
        "paid": [None, False, True],
        "day": [None, "1970-01-02", "1970-01-06"],
        old.label: classes or [-1.5, 0, 7],
    }
    frame = {name: random.choice(own, 1 + seed).tolist() for name, own in cells.items()}
    new = treegen.refit(old, frame, on_note=len)
    assert loads(dumps(new)) == new
    assert (rules_of(new), new.training.rows) == (rules_of(old), 1 + seed)


def edited(tmp_path, model, edit):
    document = json.loads(dumps(model))
    edit(document)
    (path := tmp_path / "edited.json").write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("lines_deleted", [False, True])
@pytest.mark.parametrize("label", ["y", "amount"])
def test_a_subtree_can_be_removed_by_hand(tmp_path, label, lines_deleted):
    frame, _ = loans(0, 3000)
    frame["amount"] = frame.income * (1 + frame.noise)
    old = treegen.train(frame, label=label)
    left, right = old.nodes[0].children
    assert right > left + 1

    def edit(document):
        del document["nodes"][left]["children"]
        if lines_deleted:
            del document["nodes"][left + 1 : right]

    path = edited(tmp_path, old, edit)
    with pytest.raises(treegen.TreegenError, match="try `treegen refit`"):
        treegen.load(path)
    new, went_left = treegen.refit(path, frame), old.apply(frame) < right
    assert ((new.apply(frame) == 1) == went_left).all()
    assert leaf_rules(new)[1:] == leaf_rules(old)[old.node_segments[:right].max() :]
    if label == "y":
        rate = np.mean(frame.y[went_left] == "bad")
        assert new.node_probabilities[1, 0] == pytest.approx(rate, abs=0.002)


def test_a_threshold_and_a_split_can_be_written_by_hand(tmp_path):
    frame, _ = loans(0, 3000)

    def edit(document):
        document["nodes"][0]["threshold"] = 2500
        document["columns"].append({"name": "noise", "kind": "number"})
        split = {"column": 1, "threshold": 0.5, "missing": 0, "children": [3, 4]}
        document["nodes"][2:] = [split, {}, {}]

    stump = treegen.train(frame, split_first="income", max_leaves=2)
    new = treegen.refit(edited(tmp_path, stump, edit), frame)
    segments = np.where(frame.income <= 2500, 1, np.where(frame.noise <= 0.5, 3, 4))
    assert (new.apply(frame) == segments).all()
    rates = (frame.y == "bad").groupby(segments).transform("mean")
    assert new.predict_proba(frame)[:, 0] == pytest.approx(rates, abs=0.005)


def test_a_block_can_be_removed_by_hand_and_a_cutoff_set(tmp_path):
    frame, _ = loans(0, 3000)
    old = card(frame, points="600:50:20")

    def edit(document):
        del document["members"][0]
        del document["members"][0]["nodes"][0]["children"]
        document["cutoff"]["value"] = 500

    new = treegen.refit(edited(tmp_path, old, edit), frame)
    assert rules_of(new) == sorted(map(leaf_rules, old.trees[2:]))
    assert (len(new.columns), new.cutoff.value) == (len(old.columns) - 2, 500)
    n_bad = np.sum(frame.y == "bad")
    assert new.predict_proba(frame)[:, 0].sum() == pytest.approx(n_bad, rel=0.005)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d["nodes"].pop(), "do not make a tree"),
        (lambda d: d["nodes"].clear(), "do not make a tree"),
        (lambda d: d["nodes"][0].update(children=[0, 1, 1]), "do not make a tree"),
        (lambda d: d["nodes"][0].update(children=[1, 1]), "do not make a tree"),
        (lambda d: d["nodes"][0].update(column=9), "a column that it does not list"),
        (lambda d: d["nodes"][0].update(missing=7), "node 0 has a value out of range"),
    ],
)
def test_an_edit_with_no_clear_meaning_is_refused(tmp_path, edit, message):
    path = edited(tmp_path, treegen.train(DATA / "tennis.csv"), edit)
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.refit(path, DATA / "tennis.csv")


def test_the_command(tmp_path):
    old, new, table = (tmp_path / name for name in ("a.json", "b.json", "june.csv"))
    treegen.save(card(loans(0, 1500)[0]), old)
    frame, _ = riskier(1, 1500)
    frame.rename(columns={"y": "outcome"}).to_csv(table, index=False)
    said = run("refit", old, table, "--label", "outcome", "-o", new).stderr
    changed = np.mean(
        treegen.load(old).predict(frame) != treegen.load(new).predict(frame)
    )
    assert f"The label changes for {changed:.1%} of the rows." in said
    assert f", and is {np.mean(frame.y == 'bad'):.1%}." in said
    assert treegen.load(new).origin.source == "june.csv"
    assert "The structure is the same" in run("diff", old, new, table).stdout
    assert "is an input" in run("refit", old, table, "-o", old).stderr

    frame.loc[:3, "y"] = "late"
    rows = frame.to_csv(index=False)
    assert "with --missing late" in run("refit", old, "-", stdin=rows).stderr
    assert run("refit", old, "-", "--missing", "late", stdin=rows).exit_code == 0
    rows = frame.assign(y="bad").to_csv(index=False)
    assert "rows that have one label" in run("refit", old, "-", stdin=rows).stderr
