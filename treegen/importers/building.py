"""What the importers share: columns, nodes, limits and the finished ensemble."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import spell
from treegen.columns.schema import BLANKS, BOOLEAN_VALUES, ZERO_OR_ONE, Column, Kind
from treegen.errors import TreegenError
from treegen.tree.answers import NumberAnswer
from treegen.tree.draft import Draft, freeze_nodes, preorder
from treegen.tree.ensemble import Cutoff, Ensemble, Model
from treegen.tree.floats import last_passing
from treegen.tree.links import Link
from treegen.tree.nodes import Member, ThresholdSplit
from treegen.tree.statistics import Moments

# A model's file, or a part of it, as JSON gives it.
Document = dict[str, Any]

# A model of this many takes about a gigabyte of memory.
MOST_LEAVES = 1_000_000
# What would follow the greatest 32-bit float.
_OVERFLOW = 2.0**128


class Probes(NamedTuple):
    """Rows for comparing a model with its library."""

    n_rows: int
    # By the name of each tested column: its floats, or its positions in `values`.
    arrays: dict[str, Array]


class CodedColumn:
    """A column, and the code by which a library knows each of its categories."""

    def __init__(self, name: str, categories: Sequence[Any] | None = None) -> None:
        self.column = Column(name, Kind.NUMBER)
        self.categories = categories
        # Whether the library takes it only with pandas' dtype category.
        self.needs_dtype = False
        # The library's code for each of `column.values`.
        self.codes: Sequence[int] = ()
        # What the library is given for an unseen category. An unseen name has no code.
        self.unseen_code = math.nan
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
    def of_codes(cls, name: str, codes: Collection[int]) -> CodedColumn:
        """A column that holds the codes themselves."""
        feature = cls(name, sorted(codes))
        feature.codes = sorted(codes)
        feature.unseen_code = max(codes, default=0) + 1
        return feature

    def take_as_missing(self, number: float) -> None:
        # A column of 32-bit floats holds the number rounded.
        both = dict.fromkeys([number, float(np.float32(number))])
        self.column = replace(self.column, markers=(*BLANKS, *map(number_text, both)))

    def take_booleans(self) -> None:
        """For a column of 0 and 1, which may have held booleans in training."""
        self.column = replace(self.column, number_format=ZERO_OR_ONE)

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
                f"of them with {option('categories')}, in the order of their codes."
            )


def number_text(number: float) -> str:
    return np.format_float_positional(float(number), trim="-")


def thresholds_by_column(model: Model) -> list[list[float]]:
    cuts: list[set[float]] = [set() for _ in model.columns]
    for node in model.nodes:
        if isinstance(node, ThresholdSplit):
            cuts[node.column].add(node.threshold)
    return list(map(sorted, cuts))


def with_booleans[SomeModel: Model](model: SomeModel) -> SomeModel:
    """A column that is only ever cut at 0, 1 or one half may have held booleans."""
    columns = list(model.columns)
    for at, thresholds in enumerate(thresholds_by_column(model)):
        cuts = [cut for cut in thresholds if cut < math.inf]
        if cuts and all(round(cut, 6) in (0, 0.5, 1) for cut in cuts):
            columns[at] = replace(columns[at], number_format=ZERO_OR_ONE)
    return replace(model, columns=tuple(columns))


def with_column_order(model: Model, features: Sequence[CodedColumn]) -> Model:
    """The same model, which also knows where an array has each of its columns."""
    names = tuple(feature.column.name for feature in features)
    return replace(model, origin=replace(model.origin, columns=names))


def coded_rows(features: Sequence[CodedColumn], probes: Probes) -> Floats:
    """Probe rows as the matrix of numbers and codes that a booster takes."""
    matrix = np.zeros((probes.n_rows, len(features)))
    for at, feature in enumerate(features):
        values = probes.arrays.get(feature.column.name)
        if values is not None and not feature.column.kind.is_ordered:
            # UNSEEN and MISSING are negative, so they index the last two places.
            values = np.array([*feature.codes, feature.unseen_code, np.nan])[values]
        if values is not None:
            matrix[:, at] = values
    return matrix


def check_fields(library: str, part: Iterable[str], known: str) -> None:
    """A field that treegen has never seen may change the answers."""
    if unknown := sorted(set(part).difference(known.split())):
        raise unknown_part(library, f"the field {unknown[0][:40]!r}")


def unknown_part(library: str, part: str) -> TreegenError:
    return TreegenError(
        f"The model has {part}, which treegen does not know and which may change its "
        f"answers. Upgrade treegen, or train with an earlier {library}."
    )


def not_fitted() -> TreegenError:
    return TreegenError("The model is not fitted yet. Call its fit first.")


def leaf(values: Sequence[float], rows: Any) -> Draft:
    numbers = tuple([float(value) + 0.0 for value in values])
    return Draft(NumberAnswer(numbers), Moments(max(float(rows), 0), numbers[-1], 0.0))


def check_size(n_leaves: int) -> None:
    if n_leaves > MOST_LEAVES:
        raise TreegenError(
            f"The model has {n_leaves:,} leaves, and treegen takes {MOST_LEAVES:,}. "
            "Train fewer trees, or shallower ones."
        )


def check_single_target(n_scores: int) -> None:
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
        if strict:
            limits = np.nextafter(limits, -np.inf)
        # A number rounds to the nearer of two neighbours, and to the even one in a tie.
        above = np.nextafter(limits, np.inf).astype(np.float64)
        middles = (
            limits.clip(-_OVERFLOW, dtype=np.float64) + above.clip(max=_OVERFLOW)
        ) / 2
        passes = middles.astype(np.float32) <= limits
    found: Floats = np.where(passes, middles, np.nextafter(middles, -np.inf))
    return found


def _even_odds(slope: float, precision: int) -> Cutoff:
    """The highest score whose sigmoid, as a library rounds it, is at most one half."""
    real = np.dtype(f"float{precision}").type

    def is_even(scores: Floats) -> Any:
        odds = real(math.exp(min(-slope * float(real(scores[0])), 1)))
        return np.array([real(1) / (real(1) + odds) <= 0.5])

    return Cutoff(0, float(last_passing(is_even)[0]))


def as_binary_classifier(link: Link, slope: float, precision: int) -> dict[str, Any]:
    """The link and cutoff of a model whose label says if its output is over 0.5."""
    if link is Link.SIGMOID:
        return {"link": link, "cutoff": _even_odds(slope, precision)}
    # Any other output is no probability, so the model gives only labels.
    (half,) = last_passing(lambda scores: link.apply(scores) <= 0.5)
    return {"link": Link.IDENTITY, "cutoff": Cutoff(0, float(half))}


def assemble(
    roots: Sequence[tuple[Draft, int]], columns: Sequence[Column], **fields: Any
) -> Ensemble:
    """Each root comes with its score. `fields` has the rest of an `Ensemble`."""
    fields.setdefault("offset", (0.0,) * len(fields["start"]))
    return Ensemble(*frozen_members(roots, columns), **fields)


def frozen_members(
    roots: Sequence[tuple[Draft, int]], columns: Sequence[Column]
) -> tuple[tuple[Member, ...], tuple[Column, ...]]:
    """The members of an `Ensemble`, and the columns that they test."""
    orders = [preorder(root) for root, _ in roots]
    tested = sorted({d.column for order in orders for d in order if d.children})
    if tested and tested[0] < 0:
        raise ValueError("a split tests a column that it lacks")
    renumbered = {column: at for at, column in enumerate(tested)}
    members = [
        Member(freeze_nodes(order, renumbered), score)
        for order, (_, score) in zip(orders, roots, strict=True)
    ]
    return tuple(members), tuple(columns[at] for at in tested)
