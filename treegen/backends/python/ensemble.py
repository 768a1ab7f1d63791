"""The functions of a module for an ensemble."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from treegen.backends.lowering.formulas import LARGEST_EXPONENT, Formulas, cutoff_note
from treegen.backends.lowering.names import identifiers, snake_case
from treegen.backends.lowering.tables import (
    MOST_MASKS,
    build_walk,
    category_bins,
    flips,
    packed,
    score_edges,
)
from treegen.backends.program import EnsembleProgram
from treegen.backends.python.formatting import Bracketed, literal, statement
from treegen.backends.python.writer import Function, Writer, signature
from treegen.columns.schema import Kind
from treegen.tree.answers import as_numbers
from treegen.tree.bins import FIRST_CODE_BIN, MISSING_BIN, UNSEEN_BIN, Bins
from treegen.tree.ensemble import Ensemble
from treegen.tree.links import Link
from treegen.tree.masks import build_masks, masks_pay
from treegen.tree.nodes import Leaf

# The modules and builtins that the code uses, besides those of a tree.
OWN_NAMES = frozenset(
    {"array", "bisect", "functools", "itertools", "math", "operator", "abs"}
    | {"bytes", "len", "list", "map", "max", "min", "range", "sum", "zip"}
)
# A tree's leaves share one lane of an integer. In longer ones, tests are quicker.
_LONGEST_LANE = 64
# Tests are quicker than a walk, but beyond this they take seconds to import.
_MOST_LEAVES_AS_TESTS = 50_000
_WIDTH = 88
_FORMULAS = Formulas(
    repr,
    "math.exp({x})",
    "abs({x})",
    "math.log1p({x})",
    bounded_exp=f"math.exp(min({{x}}, {LARGEST_EXPONENT:g}))",
)


def write_ensemble(
    program: EnsembleProgram, name: str, writer: Writer
) -> dict[str, Any]:
    """What the template is given, besides what a tree's module has too."""
    ensemble = program.model
    most = max(len(member.values) for member in ensemble.members)
    lane = most + -most % 8
    own = _EnsembleWriter(ensemble, writer)
    is_large = not program.is_readable
    if is_large and lane <= _LONGEST_LANE and masks_pay(ensemble, lane, MOST_MASKS):
        form = own.masks(lane)
    elif ensemble.n_leaves <= _MOST_LEAVES_AS_TESTS:
        form = own.branches()
    else:
        form = own.walk()

    scores = statement(1, "scores = ", Bracketed(f"{name}_raw(", ["row"], ")"))
    kind = ensemble.prediction_type.__name__
    subject = "label of" if ensemble.classes else "prediction for"
    bodies = [(name, kind, f"The {subject} one row", own.prediction())]
    if program.options.proba:
        summary = "The probability of each class"
        bodies.append((f"{name}_proba", f"dict[{kind}, float]", summary, own.shares()))
    functions = [
        Function(signature(function, returns), summary, [], [scores, *body])
        for function, returns, summary, body in bodies
    ]
    functions.append(
        Function(
            signature(f"{name}_raw", "list[float]"),
            "The scores that come before the link",
            writer.reader.lines(ensemble.columns, writer.tested_for_missing),
            [statement(1, "return ", form["call"])],
        )
    )
    own.constant("_STARTS", map(repr, ensemble.start))
    if any(ensemble.offset):
        own.constant("_OFFSETS", map(repr, ensemble.offset))
    if ensemble.width < ensemble.n_scores:
        own.constant("_EDGES", map(str, score_edges(form["scores"], ensemble.n_scores)))
    modules = {*form["modules"], *(["array"] if ensemble.precision == 32 else [])}
    # The commonest large model adds as it looks up, which is quicker.
    adds_itself = (form["form"], ensemble.n_scores, ensemble.precision) == (
        "masks",
        1,
        64,
    )
    if ensemble.precision == 64 and not adds_itself:
        modules |= {"functools", "operator"}
    if any("math." in line for function in functions for line in function.body):
        modules.add("math")
    return form | {
        "functions": functions,
        "tree": ensemble,
        "rules": [],
        "modules": sorted(modules),
        "tables": own.tables,
        "adds_itself": adds_itself,
        "first_score": _FORMULAS.raw_score(ensemble, "total", "_OFFSETS[0]"),
        "raw_score": _FORMULAS.raw_score(ensemble, "total", "_OFFSETS[len(scores)]"),
    }


class _EnsembleWriter:
    def __init__(self, ensemble: Ensemble, writer: Writer) -> None:
        self.ensemble, self.writer = ensemble, writer
        # Numbers as lines of text, which Python compiles far quicker than a list.
        self.tables: list[tuple[str, str, list[str]]] = []

    def constant(self, name: str, items: Iterable[str], brackets: str = "[]") -> None:
        value = Bracketed(brackets[0], list(items), brackets[1])
        self.writer.reader.constants[name] = statement(0, f"{name} = ", value)

    def prediction(self) -> list[str]:
        ensemble = self.ensemble
        if not ensemble.classes:
            return [statement(1, "return ", _FORMULAS.linked(ensemble, "scores[0]"))]
        if ensemble.cutoff is None:
            self.constant("_CLASSES", map(literal, ensemble.classes))
            return ["    return _CLASSES[scores.index(max(scores))]"]
        test = _FORMULAS.above_cutoff(ensemble, f"scores[{ensemble.cutoff.score}]")
        above, below = (ensemble.classes[at] for at in ensemble.sides)
        lines = [f"    # {note}" for note in [cutoff_note(ensemble)] if note]
        if isinstance(above, bool):
            return [*lines, statement(1, "return ", test if above else f"not {test}")]
        return [
            *lines,
            statement(1, "if ", test, ":"),
            statement(2, "return ", literal(above)),
            statement(1, "return ", literal(below)),
        ]

    def shares(self) -> list[str]:
        ensemble = self.ensemble
        self.constant("_CLASSES", map(literal, ensemble.classes))
        each = _FORMULAS.linked(ensemble, "score", "highest")
        if ensemble.n_scores == 1:
            share = _FORMULAS.linked(ensemble, "scores[0]")
            steps = [("share = ", share), ("shares = ", "[1 - share, share]")]
        elif ensemble.link is Link.SOFTMAX:
            steps = [
                ("highest = ", "max(scores)"),
                ("terms = ", f"[{each} for score in scores]"),
                ("total = ", "sum(terms)"),
                ("shares = ", "[term / total for term in terms]"),
            ]
        elif each == "score":
            return ["    return dict(zip(_CLASSES, scores))"]
        else:
            steps = [("shares = ", f"[{each} for score in scores]")]
        steps.append(("return ", "dict(zip(_CLASSES, shares))"))
        return [statement(1, *step) for step in steps]

    def branches(self) -> dict[str, Any]:
        ensemble, writer = self.ensemble.simplified(), self.writer
        returns = "float" if ensemble.width == 1 else "tuple[float, ...]"

        def answer(leaf: Leaf) -> str | Bracketed:
            values = list(map(repr, as_numbers(leaf.answer)))
            return Bracketed("(", values, ")") if values[1:] else values[0]

        trees, calls = [], []
        pairs = enumerate(zip(ensemble.members, ensemble.trees, strict=True), 1)
        for number, (member, tree) in pairs:
            tested = sorted({n.column for n in tree.nodes if not isinstance(n, Leaf)})
            columns = [tree.columns[at] for at in tested]
            names = [writer.variables[column.name] for column in columns]
            typed = [
                f"{name}: {'float' if column.kind is Kind.NUMBER else 'object'}"
                for name, column in zip(names, columns, strict=True)
            ]
            function = f"_tree_{number}"
            body = writer.body(tree, returns, answer, lambda leaf: "")
            trees.append([signature(function, returns, typed), *body])
            calls.append((member.score, f"{function}({', '.join(names)})"))
        calls.sort(key=lambda call: call[0])
        return {
            "form": "branches",
            "trees": trees,
            "call": Bracketed("_add(", [call for _, call in calls], ")"),
            "scores": [score for score, _ in calls],
            "modules": [],
        }

    def masks(self, lane: int) -> dict[str, Any]:
        masks = build_masks(self.ensemble, lane)
        pairs = np.column_stack([part.astype(np.uint64) for part in flips(masks)])
        note = "Where a row of masks differs from the last: each gap, and its bits."
        self._add("_FLIPS", note, pairs.ravel().tolist())
        note = f"The leaves of each tree, filled up to {lane}."
        self._add("_LEAVES", note, masks.values[:, :lane].ravel().tolist())
        return {
            "form": "masks",
            "call": self._bins(masks.bins, masks.first_rows),
            "scores": masks.scores,
            "modules": ["itertools", "operator", *self._for_bins()],
            "lane": lane,
            "n_rows": len(masks.table),
        }

    def walk(self) -> dict[str, Any]:
        walk = build_walk(self.ensemble)
        note = "For each node: its slot, its first bit of _ROUTES, and its first child."
        self._add("_NODE_TEXT", note, walk.nodes)
        self._add("_ROUTE_TEXT", "A bit is set for the second child.", walk.routes)
        self._add("_LEAVES", "The value of each node that is a leaf.", walk.values)
        return {
            "form": "walk",
            "call": self._bins(walk.bins, [0] * len(walk.bins)),
            "scores": walk.scores,
            "modules": self._for_bins(),
            "top": walk.top,
        }

    def _for_bins(self) -> list[str]:
        has_numbers = any(column.kind.is_ordered for column in self.ensemble.columns)
        return ["bisect", "math"] * has_numbers

    def _add(self, name: str, note: str, numbers: Iterable[float]) -> None:
        self.tables.append((name, note, packed(list(map(repr, numbers)), _WIDTH, " ")))

    def _bins(self, every: list[Bins], first_rows: list[int]) -> Bracketed:
        """The call that takes each column's bin, counted from its first row."""
        names = identifiers((own.column.name for own in every), snake_case, ())
        found = []
        for own, first in zip(every, first_rows, strict=True):
            column, name = own.column, f"_{names[own.column.name].upper()}_BINS"
            x = self.writer.variables[column.name]
            if column.kind.is_ordered:
                self.constant(name, map(literal, own.thresholds.tolist()))
                found.append(f"{first} + " * bool(first) + f"_bin({x}, {name})")
                continue
            bins: dict[Any, int] = {False: FIRST_CODE_BIN, True: FIRST_CODE_BIN + 1}
            if column.kind is Kind.CATEGORY:
                bins = category_bins(column)
                self.writer.tested_for_missing.add(column.name)
            entries = ({None: MISSING_BIN} | bins).items()
            self.constant(
                name, [f"{literal(k)}: {first + v}" for k, v in entries], "{}"
            )
            found.append(f"{name}.get({x}, {first + UNSEEN_BIN})")
        return Bracketed("_score(", found, ")")
