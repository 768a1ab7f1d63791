"""Putting an ensemble together from a library's tests on its numbered features."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Floats
from treegen.columns.cells import spell
from treegen.columns.schema import BLANKS, BOOLEAN_VALUES, Column, Kind
from treegen.errors import TreegenError
from treegen.tree.answers import NumberAnswer
from treegen.tree.draft import Draft, freeze_nodes, preorder
from treegen.tree.ensemble import Cutoff, Ensemble
from treegen.tree.floats import last_passing
from treegen.tree.nodes import Member
from treegen.tree.statistics import Moments

# A model's file, or a part of it, as JSON gives it.
Document = dict[str, Any]

# A model of this many takes about a gigabyte of memory.
MOST_LEAVES = 1_000_000


class Feature:
    """A column, and the code by which a library knows each of its categories."""

    def __init__(self, name: str, categories: Sequence[Any] | None = None) -> None:
        self.column = Column(name, Kind.NUMBER)
        # For each of `column.values`.
        self.codes: Sequence[int] = ()
        if categories is None:
            return
        values = tuple(map(spell, categories))
        if len(set(values)) < len(values):
            raise TreegenError(f"Two categories of {name!r} are spelled alike.")
        if sorted(values) == [*BOOLEAN_VALUES] and not isinstance(categories[0], str):
            self.column = Column(name, Kind.BOOLEAN, BOOLEAN_VALUES)
            self.codes = [values.index(value) for value in BOOLEAN_VALUES]
        else:
            markers = tuple(text for text in BLANKS if text not in values)
            self.column = Column(name, Kind.CATEGORY, values, markers, declared=True)
            self.codes = range(len(values))

    @classmethod
    def of_codes(cls, name: str, codes: Collection[int]) -> "Feature":
        """A column that holds the codes themselves."""
        feature = cls(name, sorted(codes))
        feature.codes = sorted(codes)
        return feature

    def take_as_missing(self, number: float) -> None:
        marker = np.format_float_positional(number, trim="-")
        self.column = replace(self.column, markers=(*BLANKS, marker))

    def cut(self, draft: Draft, threshold: float) -> None:
        """Make `draft`, whose `missing` is set, send `x <= threshold` to the left."""
        if self.column.kind.is_ordered:
            draft.threshold = threshold
        else:
            # An ordered category is cut by its code, and an unseen one has none.
            low = {code for code in self.codes if code <= threshold}
            self.divide(draft, low, 0, draft.missing)

    def divide(
        self, draft: Draft, codes: Collection[int], branch: int, unseen: int
    ) -> None:
        """Make `draft` send `codes` to `branch`, and other categories the other way."""
        groups: list[list[int]] = [[], []]
        for at, code in enumerate(self.codes):
            groups[branch if code in codes else 1 - branch].append(at)
        draft.groups, draft.fallback = list(map(tuple, groups)), unseen

    def require_names(self, codes: Collection[int]) -> None:
        if codes and max(codes) > max(self.codes, default=-1):
            raise TreegenError(
                f"The model has at least {max(codes) + 1:,} categories of "
                f"{self.column.name!r}, and {len(self.codes):,} have names. Give all "
                "of them with --categories, in the order of their codes."
            )


def leaf(values: Sequence[float], rows: Any) -> Draft:
    numbers = tuple([float(value) + 0.0 for value in values])
    return Draft(NumberAnswer(numbers), Moments(max(float(rows), 0), numbers[-1], 0.0))


def check_size(n_leaves: int) -> None:
    if n_leaves > MOST_LEAVES:
        raise TreegenError(
            f"The model has {n_leaves:,} leaves, and treegen takes {MOST_LEAVES:,}. "
            "Train fewer trees, or shallower ones."
        )


def check_one_number(n_scores: int) -> None:
    if n_scores > 1:
        raise TreegenError(
            f"The model predicts {n_scores:,} targets or quantiles at once, and an "
            "ensemble has one label. Train a model for each."
        )


def link_children(
    drafts: Sequence[Draft], left: Sequence[int], right: Sequence[int]
) -> list[int]:
    """Join the nodes under the first. Returns the splits; a leaf's `left` is -1."""
    splits, pending, reached = [], [0], set()
    while pending:
        node = pending.pop()
        if node < 0 or node in reached:
            raise ValueError("its nodes form no tree")
        reached.add(node)
        if left[node] != -1:
            splits.append(node)
            pending += left[node], right[node]
            drafts[node].children = [drafts[left[node]], drafts[right[node]]]
    return splits


def thresholds_for_32_bits(limits: Any, *, strict: bool) -> Floats:
    """The thresholds of `float32(x) <= limit`, or of `<`, as tests of `x` itself."""
    with np.errstate(over="ignore"):
        limits = np.asarray(limits, dtype=np.float64).astype(np.float32)
    compare = np.less if strict else np.less_equal
    return last_passing(lambda x: compare(x.astype(np.float32), limits), len(limits))


def even_odds(slope: float = 1.0, precision: int = 64) -> Cutoff:
    """The last score whose sigmoid, as a library rounds it, is one half at most."""
    real = np.dtype(f"float{precision}").type

    def is_even(scores: Floats) -> Any:
        odds = real(math.exp(min(-slope * float(real(scores[0])), 1)))
        return np.array([real(1) / (real(1) + odds) <= 0.5])

    return Cutoff(0, float(last_passing(is_even)[0]))


def assemble(
    roots: Sequence[tuple[Draft, int]], columns: Sequence[Column], **fields: Any
) -> Ensemble:
    """Each root comes with its score. `fields` has the rest of an `Ensemble`."""
    orders = [preorder(root) for root, _ in roots]
    tested = sorted({d.column for order in orders for d in order if d.children})
    if tested and tested[0] < 0:
        raise ValueError("a split tests a column that it lacks")
    renumbered = {column: at for at, column in enumerate(tested)}
    members = [
        Member(freeze_nodes(order, renumbered), score)
        for order, (_, score) in zip(orders, roots, strict=True)
    ]
    fields.setdefault("offset", (0.0,) * len(fields["start"]))
    return Ensemble(tuple(members), tuple(columns[at] for at in tested), **fields)
