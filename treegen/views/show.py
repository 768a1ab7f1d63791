"""From a model to any of its views."""

import textwrap
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from numbers import Integral
from typing import Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.files import FilePath, replacing
from treegen.tree.answers import without_probabilities
from treegen.tree.decisions import Shares, decide
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree, fitted_model
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Label
from treegen.tree.scorecard import Scorecard
from treegen.tree.simplify import simplify, whole
from treegen.views import text
from treegen.views.card import card_text
from treegen.views.formats import choose_format
from treegen.views.ledger import bin_grid, segment_grid
from treegen.views.outline import (
    colour_note,
    outline,
    view_note,
)
from treegen.views.records import records
from treegen.views.shapes import Picture
from treegen.views.summary import member_tree, summary
from treegen.views.validation import Validation

_TAKE_TEST_ROWS = ("text", "csv", "xlsx", "html")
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
    validate: Callable[[Model], Validation] | None = None,
) -> Any:
    """Write a view of the model to `output`, or else return it: text, or bytes.

    `depth` cuts the view short. `merge=False` keeps branches apart that agree.
    `proba` keeps those whose probabilities differ, and shows them. `dialect` is for
    the SQL in an HTML page. An ensemble gives a summary, or its tree number `member`.
    `validate` measures the model on test rows.
    """
    format = choose_format(format, output)
    check_options(format, depth, dialect, bool(validate))
    model = fitted_model(tree)
    if not isinstance(model, Model):
        raise TreegenError(
            "`show` takes a tree, from `treegen.train` or `treegen.load`."
        )
    title = "".join(letter if letter.isprintable() else " " for letter in title)
    model = decide(model, threshold, recall, positive)
    if member is not None:
        if isinstance(model, Tree):
            raise TreegenError(
                f"{option('member')} is for an ensemble, and this is a single tree."
            )
        if validate:
            raise TreegenError(
                f"{option('test')} is for a whole model, not {option('member')}."
            )
        model = member_tree(model, member)
    if not isinstance(model, Tree | Scorecard):
        if format != "text" or depth is not None or proba or validate:
            model.require_segments(option("test") if validate else "This view")
        return _delivered(summary(model, title), output)
    if proba:
        model.require_classes(option("proba", True))
    if isinstance(model, Scorecard):
        _check_for_card(format, depth)
    validation = validate(model) if validate else None
    view: str | bytes
    if format == "html":
        from treegen.views.page import page

        view = page(model, title, dialect, proba, validation)
    elif format in ("csv", "xlsx"):
        view = _sheet(model, title, format, validation)
    elif isinstance(model, Tree):
        view = _of_tree(model, format, title, depth, merge, proba)
    else:
        view = _of_card(model, format, title)
    if validation and format == "text":
        view = "\n".join([str(view), *_as_text(model, validation)])
    return _delivered(view, output)


def _of_tree(
    tree: Tree, format: str, title: str, depth: int | None, merge: bool, proba: bool
) -> str | bytes:
    key = whole if proba else without_probabilities
    shown = (
        simplify(tree, key)
        if merge
        else tree.with_leaves(lambda _, leaf: Leaf(key(leaf.answer), leaf.stats))
    )
    note = view_note(shown, tree, depth)
    if format == "rules":
        return text.rules(shown, title, note)
    if format == "text":
        return text.indented(shown, title, note, depth)
    note = f"{colour_note(shown)} {note}".strip()
    if format in ("mermaid", "dot"):
        return (text.dot if format == "dot" else text.mermaid)(
            shown, title, note, depth
        )
    from treegen.views.drawing import draw

    return _painted(draw(shown, title, note, depth), format)


def _of_card(card: Scorecard, format: str, title: str) -> str | bytes:
    if format == "text":
        return card_text(card, title)
    from treegen.views.steps import draw_card

    return _painted(draw_card(card, title), format)


def _check_for_card(format: str, depth: int | None) -> None:
    if format in ("rules", "mermaid", "dot") or depth is not None:
        what = f"The {format} format" if depth is None else option("depth")
        raise TreegenError(
            f"{what} is for a single tree. A scorecard is shown whole, as text, csv, "
            f"xlsx, svg, png or html, and {option('member')} shows one block as a tree."
        )


def _as_text(model: Tree | Scorecard, validation: Validation) -> list[str]:
    table = records(model, validation)
    grid = (
        segment_grid(model, table)
        if isinstance(model, Tree)
        else bin_grid(model, table)
    )
    drift = "".join(f"{line}\n" for line in validation.drift)
    notes = [textwrap.fill(note, 88) for note in grid.notes]
    return [*map(str, validation.grids), drift, str(grid._replace(notes=notes))]


def _delivered(view: str | bytes, output: FilePath | None) -> Any:
    if output is None:
        return view
    with replacing(output) as stream:
        stream.write(view.encode() if isinstance(view, str) else view)
    return None


def check_options(
    format: str, depth: int | None, dialect: str | None, has_test: bool
) -> None:
    if has_test and format not in _TAKE_TEST_ROWS:
        raise TreegenError(
            f"The {format} format has no place for the figures of {option('test')}. "
            f"These have: {', '.join(_TAKE_TEST_ROWS)}."
        )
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


def notebook_svg(model: Tree | Scorecard) -> str:
    """Of a tree, as many levels as can be read when it is shrunk to fit a cell."""
    if isinstance(model, Scorecard):
        return str(_of_card(model, "svg", ""))
    by_level = Counter(item.depth for item in outline(model.for_labels))
    totals = accumulate(by_level[level] for level in range(len(by_level)))
    depth = max(sum(total <= _NODES_IN_A_NOTEBOOK for total in totals) - 1, 1)
    return str(_of_tree(model, "svg", "", depth, merge=True, proba=False))


def _sheet(
    model: Tree | Scorecard, title: str, format: str, validation: Validation | None
) -> str | bytes:
    from treegen.views.sheets import about, as_csv, as_workbook

    table = records(model, validation)
    if format == "csv":
        return as_csv(table)
    notes = [title, *about(model, table)]
    notes += [validation.headline, *validation.drift] if validation else []
    return as_workbook(table, notes, of_rates=bool(model.classes))


def _painted(picture: Picture, format: str) -> str | bytes:
    if format == "png":
        from treegen.views.raster import png

        return png(picture)
    from treegen.backends.rendering import render

    return render("report/tree.svg.j2", picture=picture)
