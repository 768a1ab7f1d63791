import numpy as np
import pandas as pd
import pytest

import treegen

"""What the user is told after learning."""


def summary(rows, **options):
    notes = []
    treegen.train(rows, on_note=notes.append, **options)
    return notes[-1]


ROWS = {
    "plan": ["basic"] * 500 + ["plus"] * 500,
    "label": ["left"] * 200 + ["stayed"] * 300 + ["left"] * 5 + ["stayed"] * 495,
}


def test_accuracy_stands_beside_the_baseline():
    assert "against 79.50% for always answering 'stayed'" in summary(ROWS)


def test_one_answer_for_all_comes_with_the_best_segment_and_a_way_to_use_it():
    text = summary(ROWS, algorithm="id3")
    assert "would answer 'stayed' for every row" in text
    assert "500 rows, 40% left, 2.0 times the average:\n  plan = basic" in text
    assert "--proba" in text and "--recall left=0.8" in text
    following = summary(ROWS, algorithm="id3", recall={"left": 0.8})
    assert "recall of 97.6% and a precision of 40.0%" in following


def hinted(frame, **options):
    notes = []
    treegen.train(frame, on_note=notes.append, **options)
    return "try --algorithm scorecard" in notes[-1]


@pytest.mark.parametrize("as_class", [False, True])
def test_a_scorecard_is_suggested_for_a_sum_and_not_for_a_rule(as_class):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((1500, 10)).round(2), columns=[*"abcdefghij"])
    noise = random.normal(0, 0.3, 1500)
    total = frame.sum(axis=1) - 5 + noise
    rule = ((frame.a > 0.5) & (frame.b > 0.3)) - 0.5 + noise
    summed, ruled = (frame.assign(y=y > 0 if as_class else y) for y in (total, rule))
    assert hinted(summed)
    assert not hinted(ruled)
    assert not hinted(summed, max_leaves=4)
