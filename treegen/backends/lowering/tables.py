"""An ensemble as tables of numbers, for code too large to read as tests.

The code first finds each column's bin (see `tree.bins`), and then each tree's leaf in
one of two ways. `tree.masks` describes the first. In the second, a walk, a row is a
list of slots: each column's bin, then each again with `top` for a missing value. A node
has three numbers: the slot that it reads, the bit of ROUTES for bin 0, and its first
child. That bit says whether to take the next node instead. A leaf leads to itself.
"""

from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from treegen.backends.lowering.names import identifiers, snake_case
from treegen.backends.program import EnsembleProgram
from treegen.columns.arrays import Array
from treegen.columns.schema import Column
from treegen.tree.answers import as_numbers
from treegen.tree.bins import FIRST_CODE_BIN, Bins, find_bins
from treegen.tree.ensemble import Ensemble
from treegen.tree.interpreter import branches
from treegen.tree.masks import build_masks, masks_pay
from treegen.tree.nodes import Leaf, ThresholdSplit

# Four megabytes at 32 bits. Larger masks fall out of the processor's caches.
_MOST_MASKS = 1 << 20
_LONGEST_WORD = 64
# A walk moves this many trees in turn, so that the processor can overlap their steps.
TREES_AT_ONCE = 8
_ROUTE_BITS = 16


class Table(NamedTuple):
    name: str
    # int, word (32 bits with no sign), float or double.
    type: str
    numbers: Array
    note: str


class BinnedColumn(NamedTuple):
    column: Column
    # For a table of its thresholds or categories.
    name: str
    # What is added to its bins, to give rows of the masks.
    first: int
    thresholds: list[float]

    @property
    def categories(self) -> dict[str, int]:
        """The bin of each text that is neither missing nor unseen."""
        every = enumerate(self.column.texts, FIRST_CODE_BIN)
        return {text: number for number, texts in every for text in texts}


class Plan(NamedTuple):
    form: Literal["masks", "walk"]
    columns: list[BinnedColumn]
    tables: list[Table]
    # The first score that each term adds to. A term is a word of the masks, or a tree.
    scores: list[int]
    # The shape of the masks.
    n_rows: int = 0
    n_words: int = 0
    # In a walk, a slot above every bin.
    top: int = 0


def plan_tables(
    program: EnsembleProgram,
    word_bits: int,
    *,
    words_at_once: int = 1,
    as_flips: bool = True,
    most_leaves_as_tests: int = 0,
) -> Plan | None:
    """None where the trees are better written as tests.

    Each row of masks is padded to a multiple of `words_at_once`. With `as_flips`, they
    are written as the changes from row to row, which the code undoes when it loads.
    """
    ensemble = program.model
    if program.is_readable:
        return None
    if word_bits <= _LONGEST_WORD and masks_pay(ensemble, word_bits, _MOST_MASKS):
        return _masks(ensemble, word_bits, words_at_once, as_flips)
    return None if ensemble.n_leaves <= most_leaves_as_tests else _walk(ensemble)


def sum_tables(ensemble: Ensemble, scores: list[int]) -> list[Table]:
    """What turns terms, which add to `scores`, into raw scores."""
    start, offset = np.array(ensemble.start), np.array(ensemble.offset)
    tables = [Table("STARTS", sum_type(ensemble), start, "Where each sum starts.")]
    if offset.any():
        tables.append(Table("OFFSETS", "double", offset, "Added to each sum last."))
    if ensemble.width < ensemble.n_scores:
        counts = np.bincount(scores, minlength=ensemble.n_scores)
        edges = np.array([0, *accumulate(counts)])
        tables.append(Table("EDGES", "int", edges, "The first term of each score."))
    return tables


def sum_type(ensemble: Ensemble) -> str:
    return "float" if ensemble.precision == 32 else "double"


def _masks(ensemble: Ensemble, bits: int, words_at_once: int, as_flips: bool) -> Plan:
    masks = build_masks(ensemble, bits)
    words = np.pad(masks.table, ((0, 0), (0, -len(masks.scores) % words_at_once)))
    n_rows, n_words = words.shape
    note = f"{n_words} words for each bin, with a bit for each leaf it can reach."
    table = Table("MASKS", "word", words, note)
    if as_flips:
        words[1:] ^= words[:-1].copy()
        positions = np.flatnonzero(words)
        gaps = np.diff(positions, prepend=0).astype(words.dtype)
        note = "Where a row of masks differs from the last: each gap, and its bits."
        flips = np.column_stack([gaps, words.ravel()[positions]])
        table = Table("FLIPS", "int", flips, note)
    note = "The leaf of each bit of each word, then zero for a word with no bit."
    tables = [table, Table("VALUES", sum_type(ensemble), masks.values, note)]
    columns = _binned(masks.bins, masks.first_rows)
    return Plan("masks", columns, tables, masks.scores, n_rows, n_words)


def _walk(ensemble: Ensemble) -> Plan:
    bins, zeros = find_bins(ensemble), (0.0,) * ensemble.width
    pairs = zip(ensemble.members, ensemble.trees, strict=True)
    members, trees = zip(*sorted(pairs, key=lambda pair: pair[0].score), strict=True)
    top = max((len(own.examples) for own in bins), default=0)
    # Leaves and thresholds share one run of zeros and ones, each at its own offset.
    runs = {b"\0" * (top + 1) + b"\1" * (top + 1): 0}
    n_bits = 2 * (top + 1)
    last_bins = [{x: at for at, x in enumerate(own.examples.tolist())} for own in bins]

    nodes: list[int] = []
    values: list[float] = []
    # The roots come first, in the order of their scores.
    queue = [(tree, 0) for tree in trees]
    for number, (tree, index) in enumerate(queue):
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            nodes += 0, 0, number
            values += as_numbers(node.answer)
            continue
        if isinstance(node, ThresholdSplit):
            slot = node.column + len(bins) * node.missing
            route = top - last_bins[node.column][node.threshold]
        else:
            slot, taken = node.column, branches(tree, node, bins[node.column].examples)
            route = runs.setdefault(taken.astype(np.uint8).tobytes(), n_bits)
            n_bits += len(taken) * (route == n_bits)
        nodes += slot, route, len(queue)
        values += zeros
        queue += [(tree, child) for child in node.children]

    bits = np.frombuffer(b"".join(runs) + bytes(-n_bits % _ROUTE_BITS), np.uint8)
    routes = np.packbits(bits, bitorder="little").view("<u2")
    groups = range(0, len(trees), TREES_AT_ONCE)
    depths = np.maximum.reduceat([tree.depth for tree in trees], groups)
    node_note = "For each node: its slot, its first bit of ROUTES, and its first child."
    depth_note = f"The depth of each group of {TREES_AT_ONCE} trees."
    value_note = "The value of each node that is a leaf."
    tables = [
        Table("NODES", "int", np.array(nodes), node_note),
        Table("ROUTES", "int", routes, "A bit is set for the second child."),
        Table("DEPTHS", "int", depths, depth_note),
        Table("VALUES", sum_type(ensemble), np.array(values), value_note),
    ]
    scores = [member.score for member in members]
    return Plan("walk", _binned(bins, [0] * len(bins)), tables, scores, top=top)


def _binned(every: list[Bins], first_rows: list[int]) -> list[BinnedColumn]:
    names = identifiers((own.column.name for own in every), snake_case, ()).values()
    return [
        BinnedColumn(own.column, f"{name.upper()}_BINS", first, own.thresholds.tolist())
        for own, name, first in zip(every, names, first_rows, strict=True)
    ]


def packed(literals: list[str], width: int, separator: str) -> list[str]:
    """Lines of at most `width` characters, unless a literal is longer."""
    lines, start, room = [], 0, width
    for at, literal in enumerate(literals):
        if len(literal) > room and at > start:
            lines.append(separator.join(literals[start:at]))
            start, room = at, width
        room -= len(literal) + len(separator)
    return [*lines, separator.join(literals[start:])] if literals else []
