"""From a tree to any of its views."""

from collections import Counter
from itertools import accumulate
from numbers import Integral
from typing import Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.files import FilePath, replacing
from treegen.tree.answers import without_probabilities
from treegen.tree.decisions import Shares, decide
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.model import Tree, fitted_model
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Label
from treegen.tree.scorecard import Scorecard
from treegen.tree.simplify import simplify, whole
from treegen.views import text
from treegen.views.card import card_csv, card_text
from treegen.views.formats import choose_format
from treegen.views.outline import outline, view_note
from treegen.views.summary import member_tree, summary

_NODES_IN_A_NOTEBOOK = 60


def show(
    tree: Model,
    output: FilePath | None = None,
    *,
    format: str | None = None,
    title: str = "",
    depth: int | None = None,
    merge: bool = True,
    proba: bool = False,
    dialect: str | None = None,
    member: int | None = None,
    threshold: Shares | None = None,
    recall: Shares | None = None,
    positive: Label | None = None,
) -> Any:
    """Write a view of the tree to `output`, or else return it: text, or bytes.

    `depth` cuts the view short. `merge=False` keeps branches apart that agree.
    `proba` keeps those whose probabilities differ, and shows them. `dialect` is for
    the SQL in an HTML page. An ensemble gives a summary, or its tree number `member`.
    """
    format = choose_format(format, output)
    check_options(format, depth, dialect)
    model = fitted_model(tree)
    if not isinstance(model, Model):
        raise TreegenError(
            "`show` takes a tree, from `treegen.train` or `treegen.load`."
        )
    title = "".join(letter if letter.isprintable() else " " for letter in title)
    model = decide(model, threshold, recall, positive)
    if isinstance(model, Tree):
        if member is not None:
            raise TreegenError(
                f"{option('member')} is for an ensemble, and this is a single tree."
            )
        tree = model
    elif member is None:
        return _delivered(_whole_ensemble(model, format, title, depth, proba), output)
    else:
        tree = member_tree(model, member)
    if proba:
        tree.require_classes(option("proba", True))
    key = whole if proba else without_probabilities
    shown = (
        simplify(tree, key)
        if merge
        else tree.with_leaves(lambda _, leaf: Leaf(key(leaf.answer), leaf.stats))
    )
    note = view_note(shown, tree, depth)
    view: str | bytes
    if format == "html":
        from treegen.views.page import page

        view = page(shown, tree, title, note, dialect, proba)
    elif format in ("csv", "xlsx"):
        view = _table(tree, title, format)
    elif format == "rules":
        view = text.rules(shown, title, note)
    elif format in ("svg", "png"):
        view = _picture(shown, title, note, depth, format)
    else:
        writers = {"text": text.indented, "mermaid": text.mermaid, "dot": text.dot}
        view = writers[format](shown, title, note, depth)
    return _delivered(view, output)


def _whole_ensemble(
    model: Ensemble, format: str, title: str, depth: int | None, proba: bool
) -> str:
    formats = ("text", "csv") if isinstance(model, Scorecard) else ("text",)
    if format not in formats or depth is not None or proba:
        model.require_segments("This view")
    if not isinstance(model, Scorecard):
        return summary(model, title)
    return card_csv(model) if format == "csv" else card_text(model, title)


def _delivered(view: str | bytes, output: FilePath | None) -> Any:
    if output is None:
        return view
    with replacing(output) as stream:
        stream.write(view.encode() if isinstance(view, str) else view)
    return None


def check_options(format: str, depth: int | None, dialect: str | None) -> None:
    if depth is not None and not (isinstance(depth, Integral) and depth >= 0):
        raise TreegenError(
            f"{option('depth')} takes a whole number from 0 up, not {depth!r}."
        )
    if depth is not None and format in ("rules", "csv", "xlsx", "html"):
        raise TreegenError(
            f"The {format} format always holds the whole tree. To learn a smaller "
            f"one, give {option('max_depth')} in place of {option('depth')}."
        )
    if dialect is not None and format != "html":
        raise TreegenError(
            f"{option('dialect')} is for the SQL in an HTML page, such as report.html."
        )


def notebook_svg(tree: Tree) -> str:
    """As many levels as can be read when the picture is shrunk to fit a cell."""
    shown = tree.for_labels
    by_level = Counter(item.depth for item in outline(shown))
    totals = accumulate(by_level[level] for level in range(len(by_level)))
    depth = max(sum(total <= _NODES_IN_A_NOTEBOOK for total in totals) - 1, 1)
    return str(_picture(shown, "", view_note(shown, tree, depth), depth, "svg"))


def _table(tree: Tree, title: str, format: str) -> str | bytes:
    from treegen.views.segments import as_csv, as_workbook

    return as_csv(tree) if format == "csv" else as_workbook(tree, title)


def _picture(
    tree: Tree, title: str, note: str, depth: int | None, format: str
) -> str | bytes:
    from treegen.views.drawing import draw

    picture = draw(tree, title, note, depth)
    if format == "png":
        from treegen.views.raster import png

        return png(picture)
    from treegen.backends.rendering import render

    return render("report/tree.svg.j2", picture=picture)
