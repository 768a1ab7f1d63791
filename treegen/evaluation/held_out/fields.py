"""An evaluation as the fields of its JSON."""

from typing import Any

from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.held_out.sizes import SizeComparison


def as_dict(result: Figures, comparison: SizeComparison | None) -> dict[str, Any]:
    found = _figures(result) | {
        "method": result.method,
        "train_rows": result.train_rows,
        "test_rows": result.test_rows,
        "abstained": shortest(result.abstained),
        "baseline": result.baseline,
        "predicted": result.predicted,
        "observed": result.observed,
    }
    if result.model.classes:
        found |= _of_classes(result)
    else:
        found["baseline_mae"] = result.residuals.baseline_mae
        found["baseline_r2"] = result.residuals.baseline_r2
        found["calibration"] = [each._asdict() for each in result.residuals.slices(10)]
    if comparison:
        aim = comparison.aim
        found["sizes"] = [
            dict([size.limit])
            | {"tests": shortest(size.tests)}
            | _figures(size)
            | aim.measure(size)._asdict()
            for size in comparison.sizes
        ]
        found["aim"] = aim.name
        keyword, limit = comparison.suggested.limit
        found[f"suggested_{keyword}"] = limit
    return found


def shortest(weight: float) -> float:
    return int(weight) if weight % 1 == 0 else weight


def _figures(result: Figures) -> dict[str, Any]:
    size = {"leaves": shortest(result.leaves), "segments": shortest(result.segments)}
    if not result.model.classes:
        return {"rmse": result.rmse, "mae": result.mae, "r2": result.r2, **size}
    return {
        "accuracy": result.accuracy,
        "interval": list(result.interval),
        "auc": result.auc,
        "brier": result.brier,
        "log_loss": result.log_loss,
        **size,
    }


def _of_classes(result: Figures) -> dict[str, Any]:
    confusion, baseline = result.confusion, result.scores.baseline
    precision, recall = result.precision, result.recall
    return {
        "baseline_brier": baseline.brier,
        "baseline_log_loss": baseline.log_loss and baseline.log_loss.value,
        "classes": [
            {
                "label": label,
                "rows": shortest(rows),
                "precision": precision[label],
                "recall": recall[label],
            }
            for label, rows in confusion.support.items()
        ],
        "confusion": [
            list(map(shortest, row)) for row in confusion.weights[:, :-1].tolist()
        ],
        "class_aucs": result.scores.class_aucs,
        "positive": result.positive,
        "ks": result.ks,
        "average_precision": result.average_precision,
        "top": [top._asdict() for top in result.top],
        "lift": [decile._asdict() for decile in result.lift],
        "calibration": [band._asdict() for band in result.calibration],
    }
