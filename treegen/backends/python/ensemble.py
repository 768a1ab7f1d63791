"""The functions of a module for an ensemble."""

from collections.abc import Iterable
from typing import Any

from treegen.backends.lowering.cards import (
    Addition,
    Chain,
    base_note,
    contribution_chains,
    score_chains,
    unseen_conditions,
)
from treegen.backends.lowering.comments import UNSEEN_NOTE
from treegen.backends.lowering.conditions import time_note
from treegen.backends.lowering.formulas import LARGEST_EXPONENT, Formulas, cutoff_note
from treegen.backends.lowering.outputs import public_functions
from treegen.backends.lowering.tables import (
    BinnedColumn,
    packed,
    path_tables,
    plan_lanes,
    plan_walk,
    sum_tables,
)
from treegen.backends.program import EnsembleProgram
from treegen.backends.python.formatting import Bracketed, literal, statement
from treegen.backends.python.writer import Writer, signature
from treegen.columns.schema import Kind
from treegen.tree.answers import as_numbers
from treegen.tree.attribution import N_REASONS
from treegen.tree.bins import FIRST_CODE_BIN, MISSING_BIN, UNSEEN_BIN
from treegen.tree.links import Link
from treegen.tree.masks import masks_pay
from treegen.tree.nodes import Leaf

# The modules and builtins that the code uses, besides those of a tree.
OWN_NAMES = frozenset(
    {"array", "bisect", "functools", "itertools", "math", "operator", "abs"}
    | {"bytes", "len", "list", "map", "max", "min", "range", "sorted", "sum", "zip"}
)
# Tests are quicker than a walk, but more take most of a gigabyte to compile.
_MOST_LEAVES_AS_TESTS = 100_000
# The leaves below a tree's own are counted in one byte.
_WIDEST_LANE = 256
_WIDTH = 88
_FORMULAS = Formulas(
    repr,
    "math.exp({x})",
    "abs({x})",
    "math.log1p({x})",
    "math.floor({x})",
    bounded_exp=f"math.exp(min({{x}}, {LARGEST_EXPONENT:g}))",
)
# The tables that Python needs. They are text, which compiles far quicker than a list.
_TABLE_NAMES = {
    "FLIPS": "_FLIPS",
    "NODES": "_NODE_TEXT",
    "ROUTES": "_ROUTE_TEXT",
    "VALUES": "_LEAVES",
    "PARENTS": "_PARENT_TEXT",
    "TESTED": "_TESTED_TEXT",
    "CHANGES": "_CHANGE_TEXT",
}


def write_ensemble(program: EnsembleProgram, writer: Writer) -> dict[str, Any]:
    """What an ensemble's template is given, besides what a tree's is."""
    ensemble, own = program.model, _EnsembleWriter(program, writer)
    form = own.card() if program.is_card else own.tables() or own.branches()
    if not program.is_card:
        for table in sum_tables(ensemble, form["scores"]):
            own.constant(f"_{table.name}", map(repr, table.numbers.tolist()))
    if program.options.explain:
        own.constant("_COLUMNS", (literal(c.name) for c in program.learned.columns))

    has_one = ensemble.n_scores == 1
    raw = Bracketed(f"{writer.name}_raw(", ["row"], ")[0]" if has_one else ")")
    functions = []
    for function in public_functions(program):
        if function.kind in form["bodies"]:
            body = own.abstention(function.explains) + form["bodies"][function.kind]
            functions.append(writer.function(function, ensemble.columns, body))
        else:
            body = [statement(1, "score = " if has_one else "scores = ", raw)]
            body += [
                "    if math.isnan(score):",
                "        return None",
            ] * ensemble.abstains
            body += own.prediction() if function.returns == "label" else own.shares()
            functions.append(writer.function(function, (), body))
    calibration = []
    if ensemble.calibration and program.options.proba:
        for test, share in _FORMULAS.calibrated(ensemble.calibration, "x"):
            calibration += [statement(1, "if ", test, ":")] * bool(test)
            calibration.append(statement(1 + bool(test), "return ", share))
    lines = [*calibration, *(line for f in functions for line in f.body)]

    # The commonest large model adds as it looks up, which is quicker.
    is_masks, is_double = form["form"] == "masks", ensemble.precision == 64
    adds_itself = program.is_card or (is_masks and is_double and has_one)
    has_bins = "plan" in form and any(
        column.kind.is_ordered for column in ensemble.columns
    )
    uses = {
        "array": not is_double,
        "bisect": has_bins,
        "functools": is_double and not adds_itself,
        "itertools": is_masks,
        "math": has_bins or any("math." in line for line in lines),
        "operator": is_masks or (is_double and not adds_itself),
    }
    return form | {
        "functions": functions,
        "modules": [module for module, is_used in uses.items() if is_used],
        "adds_itself": adds_itself,
        "formulas": _FORMULAS,
        "calibration": calibration,
        "attribution": program.options.explain and program.original.attribution,
        "n_reasons": N_REASONS,
    }


class _EnsembleWriter:
    def __init__(self, program: EnsembleProgram, writer: Writer) -> None:
        self.program, self.ensemble, self.writer = program, program.model, writer

    def constant(self, name: str, items: Iterable[str], brackets: str = "[]") -> None:
        value = Bracketed(brackets[0], list(items), brackets[1])
        self.writer.reader.constants[name] = statement(0, f"{name} = ", value)

    def abstention(self, explains: bool) -> list[str]:
        lines, answer = [], "None" if explains else "[math.nan]"
        for condition in unseen_conditions(self.ensemble):
            lines.append(statement(1, "if ", self.writer.test(condition), ":"))
            lines.append(statement(2, "return ", answer, "", UNSEEN_NOTE))
        return [*lines, ""] if lines else []

    def prediction(self) -> list[str]:
        ensemble = self.ensemble
        if not ensemble.classes:
            return [statement(1, "return ", _FORMULAS.linked(ensemble, "score"))]
        if ensemble.cutoff is None:
            self.constant("_CLASSES", map(literal, ensemble.classes))
            return ["    return _CLASSES[scores.index(max(scores))]"]
        score = f"scores[{ensemble.cutoff.score}]" if ensemble.n_scores > 1 else "score"
        test = _FORMULAS.above_cutoff(ensemble, score)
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
        each = _FORMULAS.linked(ensemble, "score", "highest")
        if ensemble.n_scores == 1:
            each = f"_calibrate({each})" if ensemble.calibration else each
            first, second = map(literal, ensemble.classes)
            both = Bracketed("{", [f"{first}: 1 - share", f"{second}: share"], "}")
            return [statement(1, "share = ", each), statement(1, "return ", both)]
        self.constant("_CLASSES", map(literal, ensemble.classes))
        if ensemble.link is Link.SOFTMAX:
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

    def card(self) -> dict[str, Any]:
        card, names = self.ensemble, self.program.learned.columns
        score = _FORMULAS.raw_score(card, "score", repr(card.offset[0]))
        bodies = {
            "score": [
                f"    # {base_note(card)}",
                f"    score = {card.start[0]!r}",
                *self._chains(score_chains(card, literal)),
                f"    return [{score}]",
            ]
        }
        if self.program.options.explain:
            chains = contribution_chains(
                self.program.original,
                _FORMULAS._replace(number=literal),
                lambda at: f"contributions[{literal(names[at].name)}]",
            )
            bodies["contribution"] = [
                "    contributions = dict.fromkeys(_COLUMNS, 0.0)",
                *self._chains(chains),
                "    return _explanation(contributions)",
            ]
        return {"form": "card", "tables": [], "bodies": bodies}

    def _chains(self, chains: Iterable[Chain]) -> list[str]:
        lines = []
        for heading, steps in chains:
            lines += ["", f"    # {heading}"]
            for depth, step in steps:
                if isinstance(step, Addition):
                    lines.append(statement(depth + 1, "", step.code, "", step.note))
                elif step and step.condition:
                    head, test = f"{step.keyword} ", self.writer.test(step.condition)
                    note = time_note(step.condition)
                    lines.append(statement(depth + 1, head, test, ":", note))
                elif step:
                    lines.append(statement(depth + 1, "", "else:"))
        return [*lines, ""]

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
            body = writer.body(tree, answer, lambda leaf: "")
            trees.append([signature(function, returns, typed), *body])
            calls.append((member.score, f"{function}({', '.join(names)})"))
        calls.sort(key=lambda call: call[0])
        total = Bracketed("_add(", [call for _, call in calls], ")")
        return {
            "form": "branches",
            "trees": trees,
            "tables": [],
            "bodies": {"score": [statement(1, "return ", total)]},
            "scores": [score for score, _ in calls],
        }

    def tables(self) -> dict[str, Any] | None:
        """None where the trees are better written as tests."""
        ensemble, explains = self.ensemble, self.program.options.explain
        # All masks of a bin share one integer, with a lane of words for each tree.
        most = max(len(member.values) for member in ensemble.members)
        bits = min(most + -most % 8, 64)
        lane = most + -most % bits
        if self.program.is_readable:
            return None
        if lane <= _WIDEST_LANE and masks_pay(ensemble, bits):
            plan = plan_lanes(ensemble, bits, lane)
        elif explains or ensemble.n_leaves > _MOST_LEAVES_AS_TESTS:
            plan = plan_walk(ensemble)
        else:
            return None
        tables = []
        paths = path_tables(ensemble, plan) if explains else []
        for name, _, numbers, note in [*plan.tables, *paths]:
            lines = packed(list(map(repr, numbers.ravel().tolist())), _WIDTH, " ")
            tables.append(
                (_TABLE_NAMES[name], note.replace("ROUTES", "_ROUTES"), lines)
            )
        bins = [self._bin(own) for own in plan.columns]
        locating = statement(1, "leaves = ", Bracketed("_locate(", bins, ")"))
        bodies = {
            "score": [locating, "    return _score(leaves)"],
            "contribution": [locating, "    return _explanation(_contribute(leaves))"],
        }
        return {
            "form": plan.form,
            "plan": plan,
            "bits": bits,
            "n_steps": paths and paths[0].numbers.size,
            "lane": lane,
            "tables": tables,
            "bodies": bodies,
            "scores": plan.scores,
        }

    def _bin(self, binned: BinnedColumn) -> str:
        """The expression for a column's bin."""
        column, name, first = binned.column, f"_{binned.name}", binned.first
        x = self.writer.variables[column.name]
        if column.kind.is_ordered:
            self.constant(name, map(literal, binned.thresholds))
            return f"{first} + " * bool(first) + f"_bin({x}, {name})"
        bins: dict[Any, int] = {False: FIRST_CODE_BIN, True: FIRST_CODE_BIN + 1}
        if column.kind is Kind.CATEGORY:
            bins = binned.categories
            self.writer.tested_for_missing.add(column.name)
        entries = ({None: MISSING_BIN} | bins).items()
        self.constant(name, [f"{literal(k)}: {first + v}" for k, v in entries], "{}")
        return f"{name}.get({x}, {first + UNSEEN_BIN})"
