"""An ensemble as tables of numbers, for code too large to read as tests.

The code first finds each column's bin (see `tree.bins`), and then each tree's leaf in
one of two ways, which `tree.masks` and `tree.walks` describe.
"""

from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from treegen.backends.lowering.names import identifiers, snake_case
from treegen.columns.arrays import Array
from treegen.columns.schema import Column
from treegen.tree.bins import FIRST_CODE_BIN, Bins
from treegen.tree.ensemble import Ensemble
from treegen.tree.masks import build_masks, masks_pay
from treegen.tree.nodes import Leaf
from treegen.tree.walks import build_walk

# The masks are cut into blocks until they have this many words, to stay in the
# processor's caches. Past the second size, even the narrowest blocks are too large.
_CACHED_WORDS, _MOST_WORDS = 1 << 20, 1 << 22
# A line of the cache. Compilers use vector instructions on half as many words.
_NARROWEST_BLOCK = 16
_WORD_BITS = 32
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
    # By member and node: its entry in VALUES, or -1 for a split that has none.
    entries: dict[int, Array]
    # The shape of the masks: the words in each block, and those in all of them.
    n_rows: int = 0
    block: int = 0
    n_words: int = 0
    # In a walk, a slot above every bin.
    top: int = 0


def plan_tables(ensemble: Ensemble, *, as_flips: bool) -> Plan:
    """Masks of 32 bits where they pay, or else a walk.

    With `as_flips`, masks are written as the changes from row to row, which the code
    undoes when it loads.
    """
    if not masks_pay(ensemble, _WORD_BITS):
        return plan_walk(ensemble)
    masks = build_masks(ensemble, _WORD_BITS)
    block = len(masks.scores) + -len(masks.scores) % (_NARROWEST_BLOCK // 2)
    rows, table = _in_blocks(masks.table, block)
    while table.size > _CACHED_WORDS and block > _NARROWEST_BLOCK:
        block = 1 << (block - 1).bit_length() - 1
        rows, table = _in_blocks(masks.table, block)
    if table.size > _MOST_WORDS:
        return plan_walk(ensemble)
    note = f"Rows of {block} words, with a bit for each leaf that a bin can reach."
    tables = [_flips(table) if as_flips else Table("MASKS", "word", table, note)]
    if rows.shape[1] > 1:
        note = "For each bin and each block of trees, where its row of masks starts."
        tables.append(Table("ROWS", "int", block * rows, note))
    note = "The leaf of each bit of each word, then zero for a word with no bit."
    tables.append(Table("VALUES", sum_type(ensemble), masks.values, note))
    entries = _leaf_entries(ensemble, _WORD_BITS, 0, spare=1)
    columns, shape = _binned(masks.bins, masks.first_rows), (len(table), block)
    return Plan(
        "masks", columns, tables, masks.scores, entries, *shape, block * rows.shape[1]
    )


def plan_lanes(ensemble: Ensemble, bits: int, lane: int) -> Plan:
    """Masks in one block, in which every tree has `lane` bits in words of `bits`."""
    masks = build_masks(ensemble, bits, lane)
    note = f"The leaves of each tree, filled up to {lane}."
    values = Table("VALUES", sum_type(ensemble), masks.values[:, :bits], note)
    columns, scores = (
        _binned(masks.bins, masks.first_rows),
        masks.scores[:: lane // bits],
    )
    entries = _leaf_entries(ensemble, bits, lane, spare=0)
    n_rows, n_words = masks.table.shape
    tables = [_flips(masks.table), values]
    return Plan("masks", columns, tables, scores, entries, n_rows, n_words, n_words)


def plan_walk(ensemble: Ensemble) -> Plan:
    walk = build_walk(ensemble)
    bits = np.pad(walk.routes, (0, -len(walk.routes) % _ROUTE_BITS))
    routes = np.packbits(bits, bitorder="little").view("<u2")
    node_note = "For each node: its slot, its first bit of ROUTES, and its first child."
    value_note = "The value of each node that is a leaf."
    tables = [
        Table("NODES", "int", walk.nodes.T, node_note),
        Table("ROUTES", "int", routes, "A bit is set for the second child."),
        Table("VALUES", sum_type(ensemble), walk.values, value_note),
    ]
    columns = _binned(walk.bins, [0] * len(walk.bins))
    return Plan("walk", columns, tables, walk.scores, walk.numbers, top=walk.top)


def path_tables(ensemble: Ensemble, plan: Plan) -> list[Table]:
    """The steps from each entry of VALUES up to its root, for the contributions."""
    values = next(table.numbers for table in plan.tables if table.name == "VALUES")
    size = values.size // ensemble.width
    # Each step's entry, the next step's, its column and its change. -1 ends a path.
    steps: list[tuple[int, int, int, float]] = []
    for member, expected in ensemble.attribution.expected.items():
        entries, means = plan.entries[member].tolist(), expected.tolist()
        entries[0] = -1
        for at, node in enumerate(ensemble.members[member].nodes):
            if isinstance(node, Leaf):
                continue
            for child in node.children:
                if entries[child] < 0:
                    entries[child], size = size, size + 1
                change = means[child] - means[at]
                steps.append((entries[child], entries[at], node.column, change))
    table = np.tile([-1.0, 0, 0], (size, 1))
    table[[step[0] for step in steps]] = [step[1:] for step in steps]
    parents, tested = table[:, 0].astype(int) % (size + 1), table[:, 1].astype(int)
    return [
        Table("PARENTS", "int", parents, f"The step before each, or {size} for none."),
        Table("TESTED", "int", tested, "The column that each step tested."),
        Table("CHANGES", "double", table[:, 2], "How it changed the expected value."),
    ]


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


def _in_blocks(masks: Array, block: int) -> tuple[Array, Array]:
    """Each bin's row for each block of words, and those rows.

    A few trees test few thresholds, so in a block most bins share the last one's row.
    """
    padded = np.pad(masks, ((0, 0), (0, -masks.shape[1] % block)))
    blocks = padded.reshape(len(masks), -1, block).swapaxes(0, 1)
    is_new = np.ones(blocks.shape[:2], bool)
    if len(blocks) > 1:
        is_new[:, 1:] = (blocks[:, 1:] != blocks[:, :-1]).any(axis=2)
    return (is_new.cumsum() - 1).reshape(is_new.shape).T, blocks[is_new]


def _flips(masks: Array) -> Table:
    changes = masks.copy()
    changes[1:] ^= masks[:-1]
    positions = np.flatnonzero(changes)
    gaps = np.diff(positions, prepend=0).astype(masks.dtype)
    note = "Where a row of masks differs from the last: each gap, and its bits."
    return Table(
        "FLIPS", "int", np.column_stack([gaps, changes.ravel()[positions]]), note
    )


def _leaf_entries(
    ensemble: Ensemble, bits: int, least_bits: int, spare: int
) -> dict[int, Array]:
    """In VALUES, each word of the masks has `bits` entries, and `spare` more."""
    entries, word = {}, 0
    for at in ensemble.order_of_terms:
        tree = ensemble.trees[at]
        words, places = np.divmod(tree.node_segments - 1, bits)
        own = (word + words) * (bits + spare) + places
        entries[at] = np.where(tree.node_is_leaf, own, -1)
        word += -(-max(tree.n_leaves, least_bits) // bits)
    return entries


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
