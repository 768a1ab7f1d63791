"""An evaluation as tables, and as text."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from treegen.advice import flags, option
from treegen.evaluation.held_out.aims import Aim
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.held_out.sizes import SizeComparison
from treegen.evaluation.measures.confusion import Confusion
from treegen.evaluation.measures.scores import Decile, Top
from treegen.tree.scorecard import Scorecard
from treegen.views.grid import Grid
from treegen.views.outline import printable
from treegen.views.parts import as_level
from treegen.wording import aligned, amount, counted, percent, rounded

Lines = list[tuple[str, str]]

_WIDEST_MATRIX, _CLASSES_IN_MATRIX, _CONFUSIONS_LISTED = 100, 30, 15
_PLOT_WIDTH = 20


def as_text(
    result: Figures, comparison: SizeComparison | None, periods: list[dict[str, Any]]
) -> str:
    parts: list[Grid | str | None]
    if comparison:
        parts = [summary(result), _sizes(comparison), _advice(comparison)]
    else:
        parts = [summary(result), _periods(result, periods), *details(result)]
    return "\n".join(str(part) for part in parts if part)


def details(result: Figures) -> list[Grid]:
    found: list[Grid | None] = []
    if result.model.classes:
        found += [_probabilities(result), _classes(result), _matrix(result.confusion)]
        found += [_lift(result), _calibration(result)]
    else:
        found += [_errors(result), _calibration_of_numbers(result)]
    return [grid for grid in found if grid]


def figure(value: float | None) -> str:
    """A figure that is usually between 0 and 1, to four decimals."""
    return "-" if value is None else f"{round(value, 4) + 0:.4f}"


def aimed_figure(aim: Aim, value: float) -> str:
    return percent(value) if aim.is_share else rounded(value, 4)


def limit_of(result: Figures) -> str:
    keyword, limit = result.limit
    return option(keyword, limit) if limit else "the default size"


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def summary(result: Figures) -> Grid:
    each = f", the mean of {result.n_trees:,} {result.model.noun}s" * (
        result.n_trees > 1
    )
    tested = result.tested
    weighing = f", weighing {amount(tested.weight)}" * (
        amount(tested.weight) != amount(tested.rows)
    )
    lines = [
        ("Method", result.method),
        (
            "Training rows",
            f"{result.train_rows:,}{each}" if result.model.training else "not recorded",
        ),
        ("Test rows", f"{tested.rows:,}{weighing}"),
    ]
    if result.model.classes:
        lines += _accuracy(result)
    elif result.abstained:
        lines.append(("No answer", f"{counted(result.abstained)}, left out"))
    ends = "Bins" if isinstance(result.model, Scorecard) else "Leaves"
    lines.append((ends, amount(result.leaves) + each))
    if result.segments != result.leaves:
        finer = f"{amount(result.segments)}, before merging those that agree"
        lines.append(("Segments", finer))
    return Grid(lines, (0, 1), has_heading=False)


def _periods(result: Figures, periods: list[dict[str, Any]]) -> Grid | None:
    if len(periods) < 2:
        return None
    level = partial(as_level, result.model)
    forms: dict[str, tuple[str, Callable[[Any], str]]] = {
        "start": ("Period from", printable),
        "train_rows": ("Training rows", amount),
        "test_rows": ("Test rows", amount),
        "accuracy": ("Accuracy", percent),
        "auc": ("AUC", figure),
        "ks": ("KS", figure),
        "rmse": ("RMSE", level),
        "mae": ("MAE", level),
        "r2": ("R²", figure),
        "predicted": ("Predicted", level),
        "observed": ("Observed", level),
    }
    table = [[forms[key][1](x) for key, x in period.items()] for period in periods]
    what = "means"
    if result.model.classes:
        what = f"rates of {printable(result.positive)}"
    heading = [forms[key][0] for key in periods[0]]
    return Grid([heading, *table], notes=[f"Predicted and observed are {what}."])


def _accuracy(result: Figures) -> Lines:
    confusion, span = result.confusion, " to ".join(map(percent, result.interval))
    lines = [("Accuracy", f"{percent(result.accuracy)} (95% interval {span})")]
    if confusion.abstained:
        words = f"{counted(confusion.abstained)}, counted as wrong"
        if answered := confusion.total - confusion.abstained:
            words += f"; {percent(confusion.right / answered)} of the rest are right"
        lines.append(("No answer", words))
    baseline = f"{percent(result.baseline)} by always giving the majority class"
    return [*lines, ("Baseline", baseline)]


def _errors(result: Figures) -> Grid:
    residuals = result.residuals
    errors = {
        "RMSE": (result.rmse, residuals.baseline_rmse),
        "MAE": (result.mae, residuals.baseline_mae),
    }
    table = [(name, *(rounded(x, 4) for x in pair)) for name, pair in errors.items()]
    explained = ("R²", figure(result.r2), figure(residuals.baseline_r2))
    heading = ("", result.model.noun.capitalize(), "Baseline")
    rows = "training" if result.model.training else "test"
    note = f"The baseline always gives the mean of the {rows} rows."
    return Grid([heading, *table, explained], notes=[note])


def _probabilities(result: Figures) -> Grid | None:
    scores, baseline = result.scores, result.scores.baseline
    if not (scores.log_loss and baseline.log_loss):
        return None
    name = printable(result.positive)
    table = [
        ("AUC", scores.auc, baseline.auc, "1 is a perfect ranking"),
        ("KS", scores.ks, baseline.ks, f"for {name}; higher is better"),
        (
            "Average precision",
            scores.average_precision,
            baseline.average_precision,
            f"for {name}; higher is better",
        ),
        ("Brier score", scores.brier, baseline.brier, "lower is better"),
        ("Log loss", scores.log_loss.value, baseline.log_loss.value, "lower is better"),
    ]
    rows = [(what, figure(a), figure(b), hint) for what, a, b, hint in table]
    notes = []
    if result.lift:
        top = result.lift[0]
        notes.append(
            f"The tenth of the rows likeliest to be {name} holds "
            f"{percent(top.captured, 1)} of that class, a lift of {top.lift:.2f}."
        )
    if scores.ruled_out:
        notes.append(
            f"{counted(scores.ruled_out)} got a probability of 0 for the true class. "
            "Each has a log loss of 36."
        )
    if "class_weight" in result.model.origin.options:
        notes.append(
            f"{option('class_weight')} shifts the probabilities, which harms the last "
            "two figures."
        )
    if result.abstained:
        notes.append("Rows with no answer have no probability, and are left out here.")
    heading = ("Probabilities", result.model.noun.capitalize(), "Baseline", "")
    return Grid([heading, *rows], (0, 3), notes=notes)


def _classes(result: Figures) -> Grid:
    precision, recall = result.precision, result.recall
    table = [["Class", "Rows", "Precision", "Recall"]] + [
        [
            printable(label),
            amount(rows),
            percent(precision[label]),
            percent(recall[label]),
        ]
        for label, rows in result.confusion.support.items()
    ]
    if len(result.model.classes) > 2:
        aucs = ["AUC", *map(figure, result.scores.class_aucs)]
        table = [[*row, auc] for row, auc in zip(table, aucs, strict=True)]
    return Grid(table)


def _matrix(confusion: Confusion) -> Grid | None:
    names = [printable(label) for label in confusion.classes]
    answers = [*names, "(none)"] if confusion.abstained else names
    weights = confusion.weights[:, : len(answers)]
    if len(names) > _CLASSES_IN_MATRIX:
        return _worst_confusions(answers, weights)
    if sum(len(name) + 2 for name in names) > _WIDEST_MATRIX:
        # Long names head the columns by number.
        numbers = [f"[{at + 1}]" for at in range(len(names))]
        answers = numbers + answers[len(names) :]
        names = [" ".join(pair) for pair in zip(numbers, names, strict=True)]
    pairs = zip(names, weights.tolist(), strict=True)
    table = [(name, *map(amount, row)) for name, row in pairs]
    return Grid([("Actual \\ predicted", *answers), *table])


def _worst_confusions(names: list[str], weights: Any) -> Grid | None:
    cells = np.argwhere(weights)
    cells = cells[cells[:, 0] != cells[:, 1]]
    worst = cells[np.argsort(-weights[*cells.T], kind="stable")[:_CONFUSIONS_LISTED]]
    if not len(worst):
        return None
    table = [(names[a], names[b], amount(weights[a, b])) for a, b in worst]
    title = "The most frequent mistakes (the JSON has the whole matrix):"
    return Grid([("Actual", "Predicted", "Rows"), *table], (0, 1), title)


def _lift(result: Figures) -> Grid | None:
    if not result.lift:
        return None
    name = printable(result.positive)
    why = ""
    if result.named_class is None:
        rarest = "rarer" if len(result.model.classes) == 2 else "rarest"
        why = f", the {rarest} class ({option('positive')} chooses another)"
    spans = [f"Top {top.share:.0%}" for top in result.top]
    spans += ["Top 10%", *(f"{at}% to {at + 10}%" for at in range(10, 100, 10))]
    rows: list[Top | Decile] = [*result.top, *result.lift]
    table = [
        (
            span,
            amount(row.rows),
            percent(row.predicted, 1),
            percent(row.observed, 1),
            f"{row.lift:.2f}",
            percent(row.captured, 1),
        )
        for span, row in zip(spans, rows, strict=True)
    ]
    heading = ("Likeliest", "Rows", "Predicted", "Observed", "Lift", "Captured")
    return Grid([heading, *table], (), f"Lift for {name}{why}")


def _calibration(result: Figures) -> Grid | None:
    if not result.calibration:
        return None
    table = [
        (
            f"{band.low:.0%} to {band.high:.0%}",
            amount(band.rows),
            percent(band.predicted, 1),
            percent(band.observed, 1),
        )
        for band in result.calibration
    ]
    heading = ("Probability", "Rows", "Predicted", "Observed")
    return Grid([heading, *table], (), f"Calibration for {printable(result.positive)}")


def _calibration_of_numbers(result: Figures) -> Grid:
    table = [
        (str(at), amount(rows), rounded(predicted, 4), rounded(observed, 4))
        for at, (rows, predicted, observed, _) in enumerate(
            result.residuals.slices(10), 1
        )
    ]
    heading = ("Decile", "Rows", "Predicted", "Observed")
    return Grid([heading, *table], (), "Calibration, the highest predictions first")


def _sizes(comparison: SizeComparison) -> str:
    aim, sizes = comparison
    losses = [aim.loss(size) for size in sizes]
    worst, span = max(losses), (max(losses) - min(losses)) or 1.0
    suggested, rows = comparison.suggested, []
    for size, loss in zip(sizes, losses, strict=True):
        (keyword, limit), is_card = size.limit, isinstance(size.model, Scorecard)
        row = {flags(keyword, None)[0]: f"{limit or 'none'}"}
        row |= (
            {"Tests": amount(size.tests)}
            if is_card
            else {"Leaves": amount(size.leaves)}
        )
        if size.model.classes:
            row["Accuracy"] = percent(size.accuracy)
            row |= {} if is_card else {"Segments": amount(size.segments)}
            row |= {"AUC": figure(size.auc), "Log loss": figure(size.log_loss)}
        else:
            row |= {"R²": figure(size.r2), "MAE": rounded(size.mae, 4)}
        row.setdefault(
            capitalised(aim.name), aimed_figure(aim, aim.measure(size).value)
        )
        bar = "·" * round(_PLOT_WIDTH * (worst - loss) / span) + "●"
        rows.append(row | {"": bar + " ←" * (size is suggested)})
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    return aligned(table, (len(table[0]) - 1,))


def _advice(comparison: SizeComparison) -> str:
    aim = comparison.aim
    value, error = aim.measure(comparison.best)
    return (
        f"The best {aim.name} is {aimed_figure(aim, value)}, with a standard error of "
        f"{aimed_figure(aim, error)}.\nThe smallest {comparison.best.model.noun} "
        f"within one standard error of the best: {limit_of(comparison.suggested)}.\n"
    )
