"""What a reader is told first: what a model predicts, and how well."""

from collections.abc import Sequence

from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.statistics import Moments, as_counts
from treegen.tree.support import rows_right, training_rmse
from treegen.views.outline import printable
from treegen.wording import percent, rounded

_NAMES_LISTED = 4


def purpose(model: Model, columns: Sequence[str]) -> str:
    """`columns` are those that it tests, the most important first."""
    answers = _listed([printable(label) for label in model.classes], "or") or "a number"
    start = f"Predicts {printable(model.label)} ({answers})"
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
            f"Training error (RMSE): {rounded(training_rmse(tree), 4)}, "
            f"against {rounded(total.deviation, 4)} for always answering the mean."
        )
    right = rows_right(tree)
    # C4.5 shares a row with a blank among leaves, but predicts it from one.
    counts = (as_counts(node.stats).present() for node in tree.nodes)
    about = "about " * any(rows % 1 for own in counts for _, rows in own)
    return (
        f"Training accuracy: {about}{percent(right / total.rows)}, against "
        f"{percent(total.weights[total.majority] / total.rows)} for always "
        f"answering {printable(tree.classes[total.majority])}."
    )


def _listed(names: Sequence[str], last_word: str) -> str:
    if len(names) > _NAMES_LISTED + 1:
        names = [*names[:_NAMES_LISTED], f"{len(names) - _NAMES_LISTED:,} more"]
    return f" {last_word} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
