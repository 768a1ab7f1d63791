"""How much each column, by itself, tells of the label."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from treegen.evaluation.variance import VarianceRanking, rank_by_variance
from treegen.learn.classic.candidates import GAIN, SPLIT_INFORMATION, score_root
from treegen.learn.classic.ranks import rank_columns
from treegen.learn.examples import check_task, prepare
from treegen.learn.kernels.entropy import information
from treegen.learn.objective import objective_for
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.training.driver import read_examples
from treegen.views.outline import plain
from treegen.wording import aligned, counted


@dataclass(frozen=True)
class ColumnScore:
    """In bits. A number or date is scored at its best threshold."""

    name: str
    kind: str
    gain: float
    split_information: float
    gain_ratio: float


@dataclass(frozen=True, repr=False)
class Ranking:
    label: str
    rows: int
    entropy: float
    # The largest gain first, and equals in the table's order.
    columns: tuple[ColumnScore, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        table = [("Column", "Kind", "Gain", "Split information", "Gain ratio")]
        table += [
            (
                plain(score.name),
                score.kind,
                f"{score.gain:.4f}",
                f"{score.split_information:.4f}",
                f"{score.gain_ratio:.4f}",
            )
            for score in self.columns
        ]
        return (
            f"Entropy of {plain(self.label)}: {self.entropy:.4f} bits, over "
            f"{counted(self.rows)}.\n\n{aligned(table, (0, 1))}"
        )


def rank(
    source: Any, *, on_note: Callable[[str], None] = lambda text: None, **options: Any
) -> Ranking | VarianceRanking:
    """Score each column of a `Table`, a frame or a path. Keywords are `train`'s."""
    learning, reading = LearningOptions.split(options)
    examples = read_examples(source, learning, reading)
    on_note("\n".join(examples.notes))
    if examples.classes:
        return _by_gain(examples, learning)
    check_task(examples, learning)
    return rank_by_variance(examples)


def _by_gain(examples: Examples, options: LearningOptions) -> Ranking:
    examples = prepare(examples, options)
    objective = objective_for(examples, options)
    rows = objective.rows(examples)
    scores = []
    if examples.columns:
        found = score_root(rank_columns(examples), rows, objective.n_totals).tolist()
        for column, candidate in zip(examples.columns, found, strict=True):
            gain, split = candidate[GAIN], candidate[SPLIT_INFORMATION]
            figures = (gain, split, gain / split) if gain >= 0 < split else (0.0,) * 3
            scores.append(ColumnScore(column.name, str(column.kind), *figures))
    scores.sort(key=lambda score: -round(score.gain, 10))
    (weights,) = objective.add_up(rows)
    entropy = float(information(weights) / weights.sum())
    return Ranking(examples.label, examples.n_rows, entropy, tuple(scores))
