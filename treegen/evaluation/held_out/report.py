"""An evaluation as text."""

from typing import Any

import numpy as np

from treegen.advice import option
from treegen.evaluation.held_out.aims import Aim
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.held_out.sizes import SizeComparison
from treegen.evaluation.measures.confusion import Confusion
from treegen.views.outline import printable
from treegen.wording import aligned, amount, counted, percent, rounded

Lines = list[tuple[str, str]]

_WIDEST_MATRIX, _CLASSES_IN_MATRIX, _CONFUSIONS_LISTED = 100, 30, 15
_PLOT_WIDTH = 20


def as_text(result: Figures, comparison: SizeComparison | None) -> str:
    parts = [_summary(result)]
    if comparison:
        parts += [_sizes(comparison), _advice(comparison)]
    elif result.model.classes:
        parts += [_probabilities(result), _classes(result), _matrix(result.confusion)]
        parts += [_lift(result), _calibration(result)]
    else:
        parts.append(_errors(result))
    return "\n".join(filter(None, parts))


def figure(value: float | None) -> str:
    """A figure that is usually between 0 and 1, to four decimals."""
    return "-" if value is None else f"{round(value, 4) + 0:.4f}"


def aimed_figure(aim: Aim, value: float) -> str:
    return percent(value) if aim.is_share else rounded(value, 4)


def limit_of(result: Figures) -> str:
    return (
        option("max_leaves", result.max_leaves)
        if result.max_leaves
        else "the default size"
    )


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _summary(result: Figures) -> str:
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
    lines.append(("Leaves", amount(result.leaves) + each))
    if result.segments != result.leaves:
        finer = f"{amount(result.segments)}, before merging those that agree"
        lines.append(("Segments", finer))
    return aligned(lines, (0, 1))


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


def _errors(result: Figures) -> str:
    residuals = result.residuals
    errors = {
        "RMSE": (result.rmse, residuals.baseline_rmse),
        "MAE": (result.mae, residuals.baseline_mae),
    }
    table = [(name, *(rounded(x, 4) for x in pair)) for name, pair in errors.items()]
    explained = ("R²", figure(result.r2), figure(residuals.baseline_r2))
    return (
        aligned([("", result.model.noun.capitalize(), "Baseline"), *table, explained])
        + "The baseline always gives the mean of the "
        + f"{'training' if result.model.training else 'test'} rows.\n"
    )


def _probabilities(result: Figures) -> str:
    scores, baseline = result.scores, result.scores.baseline
    if not (scores.log_loss and baseline.log_loss):
        return ""
    table = [
        ("AUC", scores.auc, baseline.auc, "1 is a perfect ranking"),
        ("Brier score", scores.brier, baseline.brier, "lower is better"),
        ("Log loss", scores.log_loss.value, baseline.log_loss.value, "lower is better"),
    ]
    rows = [(name, figure(a), figure(b), hint) for name, a, b, hint in table]
    notes = []
    if result.lift:
        top = result.lift[0]
        notes.append(
            f"The tenth of the rows likeliest to be {printable(result.positive)} holds "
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
    return aligned([heading, *rows], (0, 3)) + "".join(f"{note}\n" for note in notes)


def _classes(result: Figures) -> str:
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
    return aligned(table)


def _matrix(confusion: Confusion) -> str:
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
    return aligned([("Actual \\ predicted", *answers), *table])


def _worst_confusions(names: list[str], weights: Any) -> str:
    cells = np.argwhere(weights)
    cells = cells[cells[:, 0] != cells[:, 1]]
    worst = cells[np.argsort(-weights[*cells.T], kind="stable")[:_CONFUSIONS_LISTED]]
    if not len(worst):
        return ""
    table = [(names[a], names[b], amount(weights[a, b])) for a, b in worst]
    return "The most frequent mistakes (the JSON has the whole matrix):\n" + aligned(
        [("Actual", "Predicted", "Rows"), *table], (0, 1)
    )


def _lift(result: Figures) -> str:
    if not result.lift:
        return ""
    name = printable(result.positive)
    why = ""
    if result.named_class is None:
        rarest = "rarer" if len(result.model.classes) == 2 else "rarest"
        why = f", the {rarest} class ({option('positive')} chooses another)"
    table = [
        (
            str(row.decile),
            amount(row.rows),
            percent(row.predicted, 1),
            percent(row.observed, 1),
            f"{row.lift:.2f}",
            percent(row.captured, 1),
        )
        for row in result.lift
    ]
    heading = ("Decile", "Rows", "Predicted", "Observed", "Lift", "Captured")
    return f"Lift for {name}{why}\n" + aligned([heading, *table], ())


def _calibration(result: Figures) -> str:
    if not result.calibration:
        return ""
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
    title = f"Calibration for {printable(result.positive)}\n"
    return title + aligned([heading, *table], ())


def _sizes(comparison: SizeComparison) -> str:
    aim, sizes = comparison
    losses = [aim.loss(size) for size in sizes]
    worst, span = max(losses), (max(losses) - min(losses)) or 1.0
    suggested, rows = comparison.suggested, []
    for size, loss in zip(sizes, losses, strict=True):
        row = {"--max-leaves": f"{size.max_leaves or 'none'}"}
        row["Leaves"] = amount(size.leaves)
        if size.model.classes:
            row["Accuracy"] = percent(size.accuracy)
            row["Segments"] = amount(size.segments)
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
        f"{aimed_figure(aim, error)}.\nThe smallest tree within one standard error of "
        f"the best: {limit_of(comparison.suggested)}.\n"
    )
