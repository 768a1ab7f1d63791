"""The first sample, from which the label, the columns and their kinds are settled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats, is_missing, read_array
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.learn.examples import check_task
from treegen.learn.fitting import blank_shares
from treegen.learn.options import LearningOptions
from treegen.tables.budget import spell_size
from treegen.tables.examples import Examples
from treegen.tables.options import ReadingOptions, find_names
from treegen.tables.roles.assignment import assign_roles, find_label
from treegen.tables.table import Table
from treegen.training.large import settings
from treegen.training.large.decoding import Decoder, label_column
from treegen.training.large.passes import MOST_STRATA, LargeTable, Stratum
from treegen.training.large.sample_learner import held_by_class, stands_for


class Sampled:
    """A table past the budget, with its first sample drawn."""

    def __init__(
        self,
        large: LargeTable,
        learning: LearningOptions,
        reading: ReadingOptions,
        budget: int,
        capacity: int,
        *,
        evenly: bool,
        order_by: str | None = None,
    ) -> None:
        self.table, self.reading, self.budget = large, reading, budget
        # The rows in a sample.
        self.size = int(capacity * settings.SAMPLE_SHARE_OF_BUDGET)
        names = large.names
        ignored = find_names(learning.ignore, names) - find_names(order_by, names)
        chosen = find_names(learning.categorical, names)
        usable = [name for at, name in enumerate(names) if at not in large.unusable]
        place, _ = find_label(
            usable, learning.label, find_names(learning.ignore, usable)
        )
        target = names.index(usable[place])

        def draw(chances: Mapping[str | None, float] | float) -> tuple[Table, Column]:
            table, self.vocabularies = large.survey(target, chances, chosen, ignored)
            return table, label_column(table, names[target], reading.markers)

        def assign(table: Table, blanks: int | None) -> Examples:
            roles = learning.label, learning.ignore, learning.keep, blanks, order_by
            examples = assign_roles(table, *roles, task=learning.task)
            check_task(examples, learning)
            return examples

        strata = large.census(target)
        rows = np.array([stratum.rows for stratum in strata])
        # Only the sample shows whether the label is a number. If it has too many values
        # to be sampled by class, it may still be one.
        refusal = self._refusal(names[target], len(strata))
        examples = None
        if refusal is None:
            table, label = draw(self._chances(strata, evenly))
            typed = read_array(label, [stratum.text for stratum in strata])
            blanks = int(rows[is_missing(label, typed)].sum())
            examples = assign(table, blanks)
        if examples is not None and examples.classes:
            self.n_rows = int(rows.sum()) - blanks
            self.decoder = Decoder(names, label, table, examples)
            classes = self.decoder.labels([stratum.text for stratum in strata])
            # The rows of each class in the whole table.
            self.totals: Floats = np.bincount(
                classes + 1, rows, len(examples.classes) + 1
            )[1:].astype(np.float64)
            # A rare class has more than its share of the sample.
            each = stands_for(self.totals, held_by_class(examples))[examples.labels]
        else:
            n_rows = (
                large.count_rows() if len(strata) > MOST_STRATA else int(rows.sum())
            )
            table, label = draw(min(self.size / n_rows, 1.0))
            if refusal and (
                learning.task == "classification" or label.kind is not Kind.NUMBER
            ):
                raise TreegenError(refusal)
            examples = assign(table, None)
            if examples.classes:
                raise TreegenError(
                    refusal or f"Give {option('task')} to say what the label is."
                )
            self.n_rows = round(n_rows * len(examples) / len(table))
            self.decoder, each = (
                Decoder(names, label, table, examples),
                np.ones(len(examples)),
            )
        self.blank_shares = blank_shares(
            replace(examples, weights=each), examples.columns
        )
        self._examples = [replace(examples, sampled_from=self.n_rows)]
        self.notes = (*examples.notes, self._note(len(examples), evenly))

    def take_examples(self) -> Examples:
        """Hand the sample over. It is not kept here, so the caller can free it."""
        return replace(self._examples.pop(), notes=self.notes)

    def _refusal(self, label: str, n_values: int) -> str | None:
        """Why the label's values cannot be classes, if so."""
        if n_values > MOST_STRATA:
            return (
                f"The label {label!r} has more than {MOST_STRATA:,} different values, "
                f"too many for classes. Choose another column with {option('label')}."
            )
        if self.size < 2 * settings.FEWEST_OF_A_CLASS * n_values:
            return (
                f"A memory budget of {spell_size(self.budget)} gives a sample of "
                f"{self.size:,} rows, too few for the {n_values:,} values of the "
                f"label {label!r}. Raise {option('memory')}, or choose another "
                f"{option('label')}."
            )
        return None

    def _chances(self, strata: list[Stratum], evenly: bool) -> dict[str | None, float]:
        rows = np.array([stratum.rows for stratum in strata], dtype=np.float64)
        markers = self.reading.markers
        labelled = np.array([(s.text or "").strip() not in markers for s in strata])
        least = np.where(labelled, 0.0, settings.FEWEST_OF_A_CLASS)
        if not evenly:
            share = self.size * settings.SHARE_FOR_RARE_CLASSES / max(labelled.sum(), 1)
            least[labelled] = max(share, settings.FEWEST_OF_A_CLASS)
        quotas = share_out(self.size, rows * labelled, rows, least)
        chances = (round(chance, 12) for chance in (quotas / rows).tolist())
        return dict(zip((stratum.key for stratum in strata), chances, strict=True))

    def _note(self, n_sampled: int, evenly: bool) -> str:
        start = f"The table is past the memory budget of {spell_size(self.budget)}"
        how = (
            f"the figures are for a random {n_sampled:,} of its {self.n_rows:,} rows"
            if evenly
            else f"{self.table.method}, and the learner gets samples of about "
            f"{n_sampled:,} rows"
        )
        return f"{start}, so {how}. {option('memory')} sets the budget."


def share_out(
    total: float, claims: Floats, most: Floats, least: Floats | float = 0.0
) -> Floats:
    """Parts of `total` in proportion to `claims`, each kept within its bounds."""

    def parts(scale: float) -> Floats:
        return np.minimum(np.maximum(claims * scale, least), most)

    asking = claims > 0
    low, high = 0.0, float((most[asking] / claims[asking]).max(initial=0))
    if parts(high).sum() <= total:
        return np.where(asking, most, parts(high))
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if parts(middle).sum() <= total else (low, middle)
    return parts(low)
