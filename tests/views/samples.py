"""Trees that are hard to show, and tables for scorecards."""

import random
from functools import cache

import numpy as np
import pandas as pd

import treegen
from tests.trees import leaf, tree_of
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft

AWKWARD = (
    "</script><script>window.broken = 1</script>",
    '<img src=x onerror="window.broken = 1">',
    "<!-- &amp; ]]> {{ 7 * 7 }}",
    "$x^2$ costs $5 \\frac",
    'say "hi" \\ `it\'s` | #35; %% **bold**',
    "two\nlines\x1b[2J\x00\u202e",
    "東京都の天気はどうですか、とても長い名前の列です",
    "مرحبا بالعالم שלום",
    "Ελληνικά и кириллица 🍄",
    "W" * 200,
    " ",
    "__proto__",
)


def awkward_tree():
    """Each awkward text is a column, a category and a class."""
    columns = [Column(text, Kind.CATEGORY, AWKWARD) for text in AWKWARD]
    count = len(AWKWARD)
    root = leaf(0, count)
    for at in range(count):
        children = [leaf((at + 1) % count, count), root]
        root = Draft(column=at, groups=[(at,), ()], children=children, fallback=1)
    return tree_of(root, columns, AWKWARD)


def large_tree(n_leaves, n_classes=5, n_columns=12, seed=0):
    """No two sibling leaves agree and every leaf can be reached, so none merges."""
    rng = random.Random(seed)
    columns = [Column(f"measure {at}", Kind.NUMBER) for at in range(n_columns)]
    root = Draft()
    pending = [(root, n_leaves, {}, 0)]
    while pending:
        draft, size, bounds, label = pending.pop()
        if size == 1:
            made = leaf(label, n_classes, float(rng.randint(1, 99)))
            draft.answer, draft.stats = made.answer, made.stats
            continue
        draft.column = rng.randrange(n_columns)
        low, high = bounds.get(draft.column, (0.0, 1024.0))
        draft.threshold, draft.missing = (low + high) / 2, rng.randrange(2)
        draft.children = [Draft(), Draft()]
        left = rng.randint(1, size - 1)
        sides = ((low, draft.threshold), (draft.threshold, high))
        labels = rng.sample(range(n_classes), 2)
        parts = zip(draft.children, (left, size - left), sides, labels, strict=True)
        pending += [(c, n, bounds | {draft.column: s}, k) for c, n, s, k in parts]
    return tree_of(root, columns, tuple(f"class {at}" for at in range(n_classes)))


def deep_tree(depth):
    root = leaf(0)
    for at in range(depth):
        root = Draft(column=0, threshold=float(at), children=[root, leaf(1 - at % 2)])
    return tree_of(root)


def loans(n_rows, seed):
    """Income and job also act together. A fifth of the rows are bad."""
    rng = np.random.default_rng(seed)
    income, age = rng.integers(10, 200, n_rows), rng.integers(18, 80, n_rows)
    job = rng.choice(["fixed", "own", "none"], n_rows)
    score = -1 - income / 80 + (job == "none") + 2.5 * (job == "own") * (age < 35)
    frame = pd.DataFrame({"income": income, "age": age, "job": job})
    frame["income"] = frame.income.mask(rng.random(n_rows) < 0.05)
    is_bad = rng.random(n_rows) < 1 / (1 + np.exp(-score))
    return frame.assign(y=np.where(is_bad, "bad", "good"))


def prices(n_rows, seed):
    frame, rng = loans(n_rows, seed), np.random.default_rng(seed + 1)
    mean = (500 + 40 * frame.age) * np.where(frame.job == "own", 1.5, 1)
    return frame.assign(y=(mean * rng.lognormal(0, 0.15, n_rows)).round())


@cache
def card_for(table, **options):
    return treegen.train(
        table(4000, 0), algorithm="scorecard", effort="fast", **options
    )


def as_rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def awkward_card():
    """Awkward texts are its columns, categories and classes."""
    rng = np.random.default_rng(0)
    texts = [text for text in AWKWARD if text.strip() and "\0" not in text]
    codes = rng.integers(len(texts), size=(4, 3000))
    table = {texts[at]: np.take(texts, own) for at, own in enumerate(codes)}
    table["y"] = np.take(texts, (codes % 3).sum(axis=0) > 5)
    return treegen.train(table, algorithm="scorecard", effort="fast")
