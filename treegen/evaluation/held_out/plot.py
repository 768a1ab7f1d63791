"""An evaluation as a picture."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, PercentFormatter

from treegen.evaluation.held_out.aims import Aim
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.held_out.report import (
    aimed_figure,
    capitalised,
    figure,
    limit_of,
)
from treegen.evaluation.held_out.result import Evaluation
from treegen.evaluation.held_out.sizes import ROUND_SIZES
from treegen.tree.intervals import Z_95, wilson_interval
from treegen.tree.model import Tree
from treegen.views.colours import class_colour
from treegen.views.outline import printable
from treegen.views.raster import font_families
from treegen.views.shapes import INK, MUTED, RULE
from treegen.wording import rounded

_MOST_TICKS, _MOST_MARKS, _SLICES = 14, 100, 20
_LONGEST_NAME, _LETTERS_PER_INCH = 40, 12
_BLUE, _ORANGE = class_colour(0), class_colour(1)
_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": RULE,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "grid.color": "#edf0f4",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "treegen",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def plot(result: Evaluation, kind: str) -> bytes:
    """`kind` is png or svg."""
    model, aim = result.model, result.comparison and result.comparison.aim
    subject = _short(model.label)
    if model.classes and not aim:
        subject += f" = {_short(printable(result.positive))}"
    words = subject + result.method + (aim.name if aim else "")
    with _styled({"font.family": font_families(words)} if kind == "png" else {}):
        if aim:
            picture = Figure((7.5, 4.6), layout="constrained")
            _sizes(picture.subplots(), result, aim)
        elif model.classes:
            picture = Figure((9.5, 8), layout="constrained")
            for draw, axes in zip(
                _OF_CLASSES, picture.subplots(2, 2).flat, strict=True
            ):
                draw(axes, result)
        else:
            picture = Figure((7, 6.6), layout="constrained")
            _predicted_against_observed(picture.subplots(), result)
        width = int(_LETTERS_PER_INCH * picture.get_figwidth())
        picture.suptitle(textwrap.fill(f"{subject}. {result.method}.", width), size=10)
        return _saved(picture, kind)


def panels(result: Figures) -> list[str]:
    """Each part of the plot as an SVG element, for a page."""
    found = []
    with _styled({}):
        for draw in (
            _OF_CLASSES if result.model.classes else [_predicted_against_observed]
        ):
            picture = Figure((4.8, 3.9), layout="constrained")
            draw(picture.subplots(), result)
            text = _saved(picture, "svg").decode()
            found.append(text[text.index("<svg") :])
    return found


@contextmanager
def _styled(more: dict[str, Any]) -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE, more]), warnings.catch_warnings():
        # `font_families` has warned, and an SVG file uses the fonts of its viewer.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def _saved(picture: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type") * (kind == "svg"))
    picture.savefig(stream, format=kind, dpi=150, metadata=unsigned)
    return stream.getvalue()


def _roc(axes: Axes, result: Figures) -> None:
    curves, noun = [each.roc for each in result.scores.rankings], result.model.noun
    if len(curves) > 1:
        for curve in curves:
            axes.plot(*curve, color=_BLUE, alpha=0.2, lw=0.8)
        grid = np.linspace(0, 1, 401)
        mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
        label = f"Mean of {len(curves):,} {noun}s"
        axes.plot([0, *grid], [0, *mean], color=_BLUE, lw=2, label=label)
    elif curves:
        style = "o-" if len(curves[0][0]) <= _MOST_MARKS else "-"
        axes.plot(*curves[0], style, color=_BLUE, lw=2, ms=3, label=noun.capitalize())
    _diagonal(axes, "Chance", 1)
    auc = result.scores.class_aucs[result.scores.positive]
    title = f"ROC, AUC {figure(auc)}, KS {figure(result.ks)}"
    axes.set(xlabel="False positive rate", ylabel="Recall", title=title)


def _precision_by_recall(axes: Axes, result: Figures) -> None:
    rankings = result.scores.rankings
    for recall, precision in (each.precision_by_recall for each in rankings):
        steps = [0, *recall], [precision[0], *precision]
        axes.step(*steps, color=_BLUE, alpha=len(rankings) ** -0.5, lw=1.5)
    axes.axhline(result.observed or 0, color=MUTED, ls="--", lw=1, label="Chance")
    axes.set(
        xlabel="Recall", ylabel="Precision", xlim=(-0.05, 1.05), ylim=(-0.05, 1.05)
    )
    axes.set_title(f"Average precision {figure(result.average_precision)}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower left")


def _lift(axes: Axes, result: Figures) -> None:
    names = [f"{top.share:.0%}" for top in result.top]
    names += [str(row.decile) for row in result.lift]
    lifts = [top.lift for top in result.top] + [row.lift for row in result.lift]
    colours = [_ORANGE] * len(result.top) + [_BLUE] * len(result.lift)
    bars = axes.bar(range(len(names)), lifts, color=colours, tick_label=names)
    axes.bar_label(bars, fmt="{:.1f}", color=MUTED, size=9, padding=2)
    axes.axhline(1, color=MUTED, ls="--", lw=1, label="All rows", zorder=0.9)
    start = "Top rows, then each decile" if result.top else "Decile"
    axes.set(xlabel=f"{start}, likeliest first", ylabel="Times the average rate")
    axes.set_title("Lift")
    axes.grid(axis="x", visible=False)
    axes.legend(loc="upper right")


def _calibration(axes: Axes, result: Figures) -> None:
    bands, size, top = result.calibration, result.tested, 0.0
    rows_per_weight = size.effective_rows / size.weight
    for band in bands:
        span = wilson_interval(band.observed, band.rows * rows_per_weight)
        axes.vlines(band.predicted, *span, color=_BLUE, alpha=0.4)
        top = max(top, band.predicted, span[1])
    points = [band.predicted for band in bands], [band.observed for band in bands]
    axes.plot(*points, "o-", color=_BLUE, ms=4, label="With 95% intervals")
    _diagonal(axes, "Perfect", top or 1)
    axes.set(xlabel="Predicted probability", ylabel="Observed rate")
    axes.set_title(f"Calibration, Brier score {figure(result.brier)}")


_OF_CLASSES = (_roc, _precision_by_recall, _lift, _calibration)


def _diagonal(axes: Axes, label: str, top: float) -> None:
    axes.plot([0, top], [0, top], color=MUTED, ls="--", lw=1, label=label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, None if top < 0.2 else 0))
    axes.legend(loc="lower right")


def _predicted_against_observed(axes: Axes, result: Figures) -> None:
    own, group = result.residuals, "a segment's test rows"
    points = np.array([own.weights, own.predicted, own.actual, own.deviations])
    if not isinstance(result.model, Tree):
        points, group = np.transpose(own.slices(_SLICES)), "each 5% of the test rows"
    rows, predicted, actual, deviations = points
    low, high = actual - deviations, actual + deviations
    faint = min(0.5, 5 / len(predicted) ** 0.5)
    label = "One standard deviation of those rows"
    areas = 8 + 150 * rows / rows.max() / result.n_trees**0.5
    axes.scatter(
        predicted,
        actual,
        areas,
        _BLUE,
        alpha=0.7,
        lw=0,
        label=f"The mean of {group}",
    )
    axes.vlines(predicted, low, high, color=_BLUE, alpha=faint, lw=1, label=label)
    ends = [min(predicted.min(), actual.min()), max(predicted.max(), actual.max())]
    axes.plot(ends, ends, color=MUTED, ls="--", lw=1, label="Perfect")
    axes.set(xlabel="Predicted", ylabel="Observed")
    if 1e3 < ends[1] - ends[0] < 1e7:
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.0f}")
        axes.locator_params(nbins=6)
    axes.set_title(
        f"R² {figure(result.r2)}, RMSE {rounded(result.rmse, 4)} "
        f"(baseline {rounded(result.baseline, 4)})"
    )
    axes.legend(loc="upper left")


def _sizes(axes: Axes, result: Evaluation, aim: Aim) -> None:
    sizes = [aim.size(size) for size in result.sizes]
    values, errors = np.transpose([aim.measure(size) for size in result.sizes])
    band = np.clip(
        [values - Z_95 * errors, values + Z_95 * errors], 0, 1 if aim.is_share else None
    )
    axes.fill_between(sizes, *band, color=_BLUE, alpha=0.14, lw=0, label="95% interval")
    axes.plot(sizes, values, "o-", color=_BLUE, ms=4)
    chosen = result.suggested
    value = aim.measure(chosen).value
    label = (
        f"{limit_of(chosen)}: {aimed_figure(aim, value)}, the smallest near the best"
    )
    axes.plot(aim.size(chosen), value, "o", color=_ORANGE, ms=9, label=label)
    finer = result.model.classes and not aim.is_share
    name = "Segments" if finer else "Leaves"
    axes.set(xscale="log", xlabel="Tests" if result.limit[0] == "max_tests" else name)
    axes.set(ylabel=f"{capitalised(aim.name)}, held out")
    ticks = [n for n in (1, *ROUND_SIZES) if sizes[0] / 1.2 < n < 1.2 * sizes[-1]]
    if len(ticks) > _MOST_TICKS:
        ticks = [n for n in ticks if n.bit_count() == 1]
    axes.xaxis.set_major_locator(FixedLocator(ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    if aim.is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right" if aim.is_share else "upper right")


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
