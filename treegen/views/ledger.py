"""The records of segments and bins as a table for people, with what it means."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

from treegen.advice import option
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.support import reported_class
from treegen.views.grid import Grid
from treegen.views.outline import printable
from treegen.views.parts import as_level
from treegen.views.records import Record
from treegen.wording import amount, percent

_SEGMENTS_LISTED = 200
_Cell = Callable[[Record], str]


def segment_grid(tree: Tree, table: list[Record]) -> Grid:
    """The highest estimate first or, if no one class is reported, the most rows."""
    rare, level = reported_class(tree), partial(as_level, tree)
    predicted, observed = (
        ("probability", "rate") if tree.classes else ("answer", "observed")
    )
    key = "rows" if tree.classes and rare is None else predicted
    ranked = sorted(table, key=lambda record: -(record[key] or 0))
    cells: dict[str, _Cell] = {
        "Segment": lambda record: str(record["segment"]),
        "Rule": lambda record: record["rule"],
    }
    if tree.classes:
        cells["Answer"] = lambda record: printable(record["answer"])
    cells |= {
        "Predicted": lambda r: (
            level(r[predicted]) if tree.classes else printable(r["answer"])
        ),
        "Training rows": lambda record: amount(record["rows"]),
        "Observed": lambda record: with_interval(tree, record, observed, ""),
    }
    notes = [_meanings(tree, table)]
    if "test_rows" in table[0]:
        cells |= _on_test_rows(tree)
    elif rare is not None:
        hits = list(accumulate(r["rows"] * (r["rate"] or 0) for r in ranked))
        captured = {
            r["segment"]: x / hits[-1] for r, x in zip(ranked, hits, strict=True)
        }
        cells["Lift"] = lambda r: "-" if r["lift"] is None else f"{r['lift']:.2f}"
        cells["Captured"] = lambda record: percent(captured[record["segment"]], 1)
        notes.append(
            "Lift is the observed rate over that of all training rows. Captured is the "
            "share of the class in this segment and those above it."
        )
    if (rest := len(ranked) - _SEGMENTS_LISTED) > 0:
        notes.append(f"{rest:,} more follow. The CSV and XLSX files list them all.")
    return _grid(
        cells, ranked[:_SEGMENTS_LISTED], (1, 2)[: 1 + bool(tree.classes)], notes
    )


def bin_grid(card: Model, table: list[Record]) -> Grid:
    """For records that have the figures of test rows."""
    cells: dict[str, _Cell] = {
        "Bin": lambda record: "All rows" if record is table[0] else record["bin"],
        "Training rows": lambda record: amount(record["rows"]),
        "Observed": lambda record: as_level(card, record["observed"]),
    }
    return _grid(cells | _on_test_rows(card), table, (0,), [_meanings(card, table)])


def with_interval(model: Model, record: Record, name: str, prefix: str) -> str:
    low, high = (record[prefix + end] for end in ("low", "high"))
    level = partial(as_level, model)
    span = "" if low is None else f" ({level(low)} to {level(high)})"
    return level(record[prefix + name]) + span


def observed_is(model: Model) -> str:
    what = f"the mean {printable(model.label)}"
    if model.classes:
        what = "the share that has the segment's answer"
        if not isinstance(model, Tree) or reported_class(model) is not None:
            what = f"the share that is {printable(model.classes[model.positive_class])}"
    return f"Observed is {what} among the rows."


def _meanings(model: Model, table: list[Record]) -> str:
    words = f"{observed_is(model)} Brackets hold its 95% interval."
    if isinstance(model, Tree):
        words += (
            " Predicted is the tree's estimate for new rows. A tree fits its training "
            "rows too closely, so the estimate can differ from what they show."
        )
    else:
        words += " Predicted is the whole card's estimate of that, for the same rows."
    if "class_weight" in model.origin.options:
        words += f" {option('class_weight')} shifts what is predicted."
    if "test_rows" in table[0]:
        words += " PSI grows as the share of the rows moves from that in training."
    return words


def _on_test_rows(model: Model) -> dict[str, _Cell]:
    cells: dict[str, _Cell] = {"Test rows": lambda r: amount(r["test_rows"])}
    if not isinstance(model, Tree):
        cells["Test predicted"] = lambda r: as_level(model, r["test_predicted"])
    return cells | {
        "Test observed": lambda r: with_interval(model, r, "observed", "test_"),
        "Training share": lambda r: percent(r["share"], 1),
        "Test share": lambda r: percent(r["test_share"], 1),
        "PSI": lambda r: "-" if r["psi"] is None else f"{r['psi']:.4f}",
    }


def _grid(
    cells: dict[str, _Cell],
    table: list[Record],
    texts: tuple[int, ...],
    notes: list[str],
) -> Grid:
    rows = [[cell(record) for cell in cells.values()] for record in table]
    return Grid([list(cells), *rows], texts, notes=notes)
