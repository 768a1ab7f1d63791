"""Sums of small trees. The tables are made up, so the true answers are known."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support import run
from treegen.learn.scorecard import settings
from treegen.tree.calibration import Curve, Sigmoid
from treegen.tree.nodes import Leaf, ThresholdSplit
from treegen.tree.storage import dumps, loads


def card(frame, **options):
    return treegen.train(frame, label="y", algorithm="scorecard", **options)


def loans(seed, n_rows):
    """The log odds add up over three columns. Returns each row's true risk too."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(8, 0.5, n_rows).round(2),
            "years": random.integers(0, 30, n_rows).astype(float),
            "home": random.choice(["rent", "own", "parents", "other"], n_rows),
            "opened": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 700, n_rows), "D"),
            "noise": random.random(n_rows),
        }
    )
    frame["years"] = frame.years.mask(random.random(n_rows) < 0.1)
    odds = -1.5 * np.log(frame.income / 3000) - 0.08 * frame.years.fillna(-10)
    odds += frame.home.map({"rent": 0.7, "own": -0.6}).fillna(0)
    odds += 0.8 * (frame.opened >= "2025-03-01") - 1
    risks = (1 / (1 + np.exp(-odds))).to_numpy()
    return frame.assign(y=np.where(random.random(n_rows) < risks, "bad", "good")), risks


def prices(seed, n_rows):
    """Factors multiply, and a few prices are 0."""
    random = np.random.default_rng(seed)
    size, city = random.uniform(20, 200, n_rows), random.choice([*"abc"], n_rows)
    mean = 30 * size * pd.Series(city).map({"a": 1, "b": 1.5, "c": 4}).to_numpy()
    y = (mean * random.gamma(100, 0.01, n_rows)).round() * (
        random.random(n_rows) > 0.002
    )
    return pd.DataFrame({"size": size.round(1), "city": city, "y": y}), mean


def columns_by_block(model):
    return [
        {model.columns[n.column].name for n in member.nodes if not isinstance(n, Leaf)}
        for member in model.members
    ]


@pytest.fixture(scope="module")
def credit():
    return card(loans(0, 4000)[0])


def test_it_finds_the_true_risks_better_than_a_tree_does(credit):
    frame, risks = loans(1, 20_000)
    tree = treegen.train(loans(0, 4000)[0], label="y")
    own, theirs = (
        np.mean((m.predict_proba(frame)[:, 0] - risks) ** 2) for m in (credit, tree)
    )
    assert own < 0.7 * theirs
    assert own < 0.1 * risks.var()
    assert credit.n_tests < tree.n_tests


def test_a_sum_of_columns_gets_one_block_for_each(credit):
    blocks = columns_by_block(credit)
    assert all(len(names) == 1 for names in blocks)
    assert set.union(*blocks[:4]) == {"income", "years", "home", "opened"}


def test_numbers_are_short_and_probabilities_add_up(credit):
    frame, _ = loans(0, 4000)
    assert credit.predict_proba(frame)[:, 0].sum() == pytest.approx(
        np.sum(frame.y == "bad"), rel=0.002
    )
    assert all(round(x, 2) == x for member in credit.members for (x,) in member.values)
    income = [c.name for c in credit.columns].index("income")
    cuts = [
        n for n in credit.nodes if isinstance(n, ThresholdSplit) and n.column == income
    ]
    assert cuts
    assert all(cut.threshold % 10 == 0 for cut in cuts)


def test_each_bin_counts_the_rows_that_reach_it(credit):
    frame, _ = loans(0, 4000)
    for tree in credit.trees:
        by_bin = (frame.y == "good").groupby(tree.apply(frame))
        for at, good in by_bin:
            assert tree.nodes[at].stats.rows == len(good)
            assert tree.nodes[at].stats.mean == pytest.approx(good.mean())


def test_an_interaction_is_taken_where_it_pays_unless_forbidden():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((3000, 3)).round(2), columns=[*"abc"])
    frame["y"] = (
        frame.c + 5 * ((frame.a > 0.5) & (frame.b > 0.5)) + random.normal(0, 0.3, 3000)
    )
    free, classic = card(frame), card(frame, interactions=False)
    assert any({"a", "b"} <= names for names in columns_by_block(free))
    assert all(len(names) == 1 for names in columns_by_block(classic))
    assert (
        np.std(free.predict(frame) - frame.y)
        < 0.45
        < np.std(classic.predict(frame) - frame.y)
    )


@pytest.mark.parametrize("limit", [0, 1, 4, 9])
def test_the_limit_on_tests_holds(limit):
    assert card(loans(0, 1500)[0], max_tests=limit).n_tests == limit


@pytest.mark.parametrize("seed", range(4))
def test_monotone_columns_keep_their_order_in_every_row(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(12, size=(900, 3)), columns=[*"abc"])
    waves = (
        random.normal(size=(12, 12))[frame.a, frame.b]
        + np.sin(frame.a)
        + np.sin(frame.b)
    )
    frame["y"] = waves + (frame.a - frame.b) / 4 + frame.c * (frame.a > 5) / 3
    grid = pd.MultiIndex.from_product([range(12)] * 3, names=[*"abc"]).to_frame()
    cube = (
        card(frame, monotone={"a": "up", "b": "down"}).predict(grid).reshape(12, 12, 12)
    )
    assert (np.diff(cube, axis=0) >= 0).all()
    assert (np.diff(cube, axis=1) <= 0).all()
    assert np.ptp(cube, axis=0).min() > 1


def test_factors_follow_prices_that_multiply_and_add_up_to_them():
    (frame, _), (new, means) = prices(0, 5000), prices(1, 5000)
    model = card(frame, task="regression", link="log")
    assert np.mean(np.abs(model.predict(new) / means - 1)) < 0.06
    assert model.predict(frame).sum() == pytest.approx(frame.y.sum(), rel=0.002)
    assert "the base times a factor" in treegen.show(model)
    with pytest.raises(treegen.TreegenError, match="never negative"):
        card(frame.assign(y=frame.y - 1), task="regression", link="log")


def test_a_few_large_labels_that_a_column_explains_get_their_own_points():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(6000), "plan": "basic"})
    frame["y"] = random.normal(80 + 10 * frame.x, 9)
    frame.loc[:5, ["plan", "y"]] = ["top", 8000]
    answers = card(frame).predict(frame)
    assert answers[:6] == pytest.approx(8000, rel=0.01)
    assert answers.sum() == pytest.approx(frame.y.sum(), rel=0.001)


@pytest.mark.parametrize("each", [100, 2000])
def test_a_table_of_a_few_distinct_rows_gets_their_rates(each):
    rates = {"a": 0.1, "b": 0.35, "c": 0.6, "d": 0.9}
    y = [at < rate * each for rate in rates.values() for at in range(each)]
    model = card(pd.DataFrame({"plan": np.repeat([*rates], each), "y": y}))
    found = model.predict_proba({"plan": [*rates]})[:, 1]
    assert found == pytest.approx([*rates.values()], abs=0.05)


def test_a_sample_chooses_the_tests_and_all_rows_are_counted(monkeypatch):
    monkeypatch.setattr(settings, "SEARCH_ROWS", 6000)
    (frame, _), (new, risks) = loans(0, 30_000), loans(1, 10_000)
    model = card(frame)
    assert all(tree.training.rows == 30_000 for tree in model.trees)
    assert np.mean((model.predict_proba(new)[:, 0] - risks) ** 2) < 0.1 * risks.var()


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_scale_of_the_labels_changes_no_test(scale):
    frame, _ = prices(0, 1500)
    usual = card(frame, task="regression")
    scaled = card(frame.assign(y=frame.y * scale), task="regression")
    assert scaled.n_tests == usual.n_tests
    assert scaled.predict(frame) / scale == pytest.approx(
        usual.predict(frame), rel=1e-3
    )


def test_the_scale_of_weights_changes_nothing():
    frame, _ = loans(0, 800)
    weights = np.random.default_rng(0).integers(1, 11, len(frame))
    assert (
        len({dumps(card(frame.assign(w=weights * k), weight="w")) for k in (1, 1e3)})
        == 1
    )


@pytest.mark.parametrize("n_rows", [2, 12, 300])
def test_noise_gives_a_small_card_that_runs(n_rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": random.random(n_rows), "same": 1, "y": np.arange(n_rows) % 2}
    )
    model = card(frame, task="classification")
    assert model.n_tests <= 1
    assert loads(dumps(model)) == model
    assert "(base)" in treegen.show(model)
    compile(treegen.generate(model), "card.py", "exec")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "scorecard", "max_leaves": 4}, "--max-leaves needs --algorithm"),
        ({"points": "600:50:20"}, "--points needs --algorithm scorecard"),
        ({"algorithm": "scorecard", "points": "600:50"}, "takes SCORE:ODDS:DOUBLE"),
        ({"algorithm": "scorecard", "points": "600:0:20"}, "takes SCORE:ODDS:DOUBLE"),
        (
            {"algorithm": "scorecard", "points": "6:5:2", "label": "income"},
            "is a number, and --points is for classes",
        ),
        ({"max_tests": 4}, "--max-tests needs --algorithm scorecard"),
        (
            {"algorithm": "scorecard", "label": "home"},
            "two classes or a number.* has 4",
        ),
    ],
)
def test_what_does_not_suit_is_refused(options, message):
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.train(loans(0, 100)[0], **options)


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_whole_points_give_the_odds_that_were_asked_for(credit, positive):
    frame, _ = loans(0, 4000)
    model = card(frame, points="600:50:20", positive=positive)
    assert loads(dumps(model)) == model
    assert all(x % 1 == 0 for member in model.members for (x,) in member.values)
    points, at = model.predict_raw(frame), model.classes.index(positive)
    assert (points % 1 == 0).all()
    risks = model.predict_proba(frame)[:, at]
    assert (1 - risks) / risks == pytest.approx(50 * 2 ** ((points - 600) / 20))
    assert ((model.predict(frame) == positive) == (risks > 0.5)).all()
    assert risks.sum() == pytest.approx(np.sum(frame.y == positive), rel=0.002)
    assert risks == pytest.approx(credit.predict_proba(frame)[:, at], abs=0.02)


def test_bins_with_equal_points_merge(credit):
    model = card(loans(0, 4000)[0], points=(100, 1, 1))
    assert 0 < model.n_tests < credit.n_tests
    assert all(a != b for m in model.members for a, b in pairwise(m.values))
    at_even_odds = model.predict_raw(loans(0, 4000)[0]) == 100
    assert set(model.predict(loans(0, 4000)[0])[at_even_odds]) == {"bad"}


@pytest.mark.parametrize("positive", ["bad", "good"])
@pytest.mark.parametrize("label", ["bad", "good"])
def test_a_threshold_on_points_is_a_whole_cutoff(positive, label):
    frame, _ = loans(0, 1000)
    model = card(frame, points="600:50:20", positive=positive, threshold={label: 0.3})
    shares = model.predict_proba(frame)[:, model.classes.index(label)]
    assert ((model.predict(frame) == label) == (shares >= 0.3)).all()
    assert model.cutoff.value % 1 == 0


@pytest.mark.parametrize("least", [0.05, 0.2, 0.5, 0.8, 0.95])
@pytest.mark.parametrize("label", ["bad", "good"])
def test_a_threshold_follows_a_calibration(credit, label, least):
    frame, _ = loans(1, 500)
    curved = replace(credit, calibration=Curve((0.2, 0.5, 0.9), (0.1, 0.5, 0.85)))
    shares = curved.predict_proba(frame)[:, curved.classes.index(label)]
    decided = loads(dumps(treegen.decide(curved, {label: least})))
    assert ((decided.predict(frame) == label) == (shares >= least)).all()
    with pytest.raises(treegen.TreegenError, match="reverses"):
        treegen.decide(replace(credit, calibration=Sigmoid(9, -4.5)), {label: least})


@pytest.mark.parametrize("options", [{}, {"points": "600:50:20", "positive": "good"}])
@pytest.mark.parametrize("label", ["bad", "good"])
def test_new_rows_reach_the_recall_of_a_saved_card(options, label):
    model, (new, _) = card(loans(0, 4000)[0], **options), loans(1, 20_000)
    saved, wanted = loads(dumps(model)), new[new.y == label]
    for recall in (0.3, 0.6, 0.9, 1):
        caught = np.mean(saved.predict(wanted, recall={label: recall}) == label)
        assert recall <= caught < recall + 0.08


def test_the_summary_says_what_the_cutoff_does():
    (frame, _), notes = loans(0, 2000), []
    model = card(frame, points="600:50:20", recall={"bad": 0.8}, on_note=notes.append)
    flagged = model.predict(frame) == "bad"
    assert "odds of 50 to 1 against 'bad', and 20 more" in notes[-1]
    assert (
        f"'bad' for a score of {model.predict_raw(frame)[flagged].max():.0f} or less: "
        f"for about {flagged.mean():.0%} of the training rows, with a recall of "
        f"{flagged[frame.y == 'bad'].mean():.0%}"
    ) in notes[-1]


@pytest.mark.parametrize("seed", range(3))
def test_points_turn_only_where_the_effect_does(seed):
    random = np.random.default_rng(seed)
    rising, bowl = random.normal(size=(2, 1500))
    label = rising + bowl**2 + 2 * random.normal(size=1500)
    model = card(pd.DataFrame({"rising": rising, "bowl": bowl, "y": label}))
    grid = np.linspace(-3, 3, 200)
    for column, turns in (("rising", 0), ("bowl", 1)):
        steps = np.diff(
            model.predict({"rising": 0 * grid, "bowl": 0 * grid, column: grid})
        )
        assert np.count_nonzero(np.diff(np.sign(steps[steps != 0]))) == turns


def test_a_card_can_abstain():
    frame, _ = loans(0, 1000)
    answers = card(frame, unseen="abstain").predict(
        frame[:2].assign(home=["own", "?!"])
    )
    assert [answer is None for answer in answers] == [False, True]


def test_generated_code_agrees(runner, credit):
    runner.assert_agrees(credit, proba=True)


def test_the_commands_take_it(tmp_path):
    loans(0, 1500)[0].to_csv(table := tmp_path / "loans.csv", index=False)
    saved = tmp_path / "card.json"
    options = "--algorithm", "scorecard", "--no-interactions"
    assert "Scorecard: " in run("train", table, *options, "-o", saved).stderr
    lines = run("show", saved, "--format", "csv").stdout.splitlines()
    assert lines[0] == "column,bin,points,rows,observed"
    assert len(lines) == 2 + treegen.load(saved).n_leaves
    assert "proba_bad" in run("predict", saved, table, "--proba").stdout
    assert "AUC" in run("evaluate", table, *options, "--folds", 3).stdout
    assert run("verify", saved, table).exit_code == 0


def test_the_estimators_take_it():
    frame, _ = loans(0, 1500)
    X, y = frame.drop(columns="y"), frame.y
    fitted = treegen.TreeClassifier(algorithm="scorecard", max_tests=8).fit(X, y)
    assert list(fitted.predict(X)) == list(card(frame, max_tests=8).predict(X))
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    frame, _ = prices(0, 500)
    regressor = treegen.TreeRegressor(algorithm="scorecard", link="log")
    assert (
        regressor.fit(frame[["size", "city"]], frame.y).score(
            frame[["size", "city"]], frame.y
        )
        > 0.9
    )
