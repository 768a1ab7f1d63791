"""What a reader is told first: what a tree predicts, how well, and where risk lies."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from treegen.tree.model import Tree
from treegen.tree.statistics import Moments, as_counts
from treegen.tree.support import reported_class, rows_right, training_rmse
from treegen.views.outline import printable
from treegen.views.segments import segments
from treegen.wording import amount, percent, rounded

_NAMES_LISTED, _SEGMENTS_LISTED = 4, 200


class Risks(NamedTuple):
    label: str
    average: str
    # Segment, rule, rows, rate, lift, and the share of the class caught down to here.
    rows: Sequence[tuple[str, ...]]
    left_out: int


def purpose(tree: Tree, columns: Sequence[str]) -> str:
    """`columns` are those that the tree tests, the most important first."""
    answers = _listed([printable(label) for label in tree.classes], "or") or "a number"
    start = f"Predicts {printable(tree.label)} ({answers})"
    if not columns:
        return f"{start}, with the same answer for every row."
    return f"{start} from {_listed([printable(name) for name in columns], 'and')}."


def training_fit(tree: Tree) -> str:
    """Empty for a tree that has no counts."""
    total = tree.nodes[0].stats
    if not total.rows:
        return ""
    if isinstance(total, Moments):
        return (
            f"Training error (RMSE): {rounded(training_rmse(tree))}, "
            f"against {rounded(total.deviation)} for always answering the mean."
        )
    right = rows_right(tree)
    # C4.5 shares a row with a blank among leaves, but predicts it from one.
    counts = (as_counts(node.stats).present() for node in tree.nodes)
    about = "about " * any(rows % 1 for own in counts for _, rows in own)
    return (
        f"Training accuracy: {about}{percent(right / total.rows, 1)}, against "
        f"{percent(total.weights[total.majority] / total.rows, 1)} for always "
        f"answering {printable(tree.classes[total.majority])}."
    )


def risks(tree: Tree) -> Risks | None:
    """The segments by their rate of the rare class, if there is one."""
    label = reported_class(tree)
    if label is None or tree.n_leaves == 1:
        return None
    table = sorted((s for s in segments(tree) if s["rows"]), key=lambda s: -s["rate"])
    caught = list(accumulate(segment["rows"] * segment["rate"] for segment in table))
    rows = [
        (
            *(str(segment["segment"]), segment["rule"], amount(segment["rows"])),
            *(percent(segment["rate"], 1), f"{segment['lift']:.2f}"),
            percent(so_far / caught[-1], 0),
        )
        for segment, so_far in zip(table[:_SEGMENTS_LISTED], caught, strict=False)
    ]
    average = percent(caught[-1] / tree.nodes[0].stats.rows, 1)
    return Risks(printable(tree.classes[label]), average, rows, len(table) - len(rows))


def _listed(names: Sequence[str], last_word: str) -> str:
    if len(names) > _NAMES_LISTED + 1:
        names = [*names[:_NAMES_LISTED], f"{len(names) - _NAMES_LISTED:,} more"]
    return f" {last_word} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
