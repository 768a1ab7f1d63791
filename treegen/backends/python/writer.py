"""A tree as the statements of a Python function."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from treegen.backends.lowering.choices import Call, lower
from treegen.backends.lowering.comments import Notes
from treegen.backends.lowering.conditions import (
    Among,
    Condition,
    Cut,
    Missing,
    opposite,
    time_note,
)
from treegen.backends.lowering.outputs import PublicFunction, tree_for
from treegen.backends.lowering.statements import steps
from treegen.backends.program import TreeProgram, segment
from treegen.backends.python.formatting import (
    Bracketed,
    literal,
    prediction_literal,
    statement,
)
from treegen.backends.python.reading import Reader
from treegen.columns.dates import date_boundary
from treegen.columns.schema import Column, Kind
from treegen.tree.answers import as_class
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.wording import decimal

# With more classes, a leaf lists only those that have a share.
_CLASSES_LISTED = 3
# By the shape that a public function returns. `{}` is the type of a label.
_TYPES = {
    "label": "{}",
    "shares": "dict[{}, float]",
    "explanation": "dict[str, Any]",
    "attribution": "dict[str, Any]",
    "numbers": "list[float]",
}

Expression = str | Bracketed


class Function(NamedTuple):
    signature: str
    summary: str
    reading: list[str]
    body: list[str]


def signature(
    name: str, returns: str, parameters: Sequence[str] = ("row: Mapping[str, Any]",)
) -> str:
    return statement(
        0, "def ", Bracketed(f"{name}(", parameters, ")"), f" -> {returns}:"
    )


class Writer:
    def __init__(self, model: Model, name: str, variables: Mapping[str, str]) -> None:
        """`name` is that of the main function. `variables` has one for each column."""
        self.model, self.name, self.variables = model, name, variables
        self.reader = Reader(variables)
        self.uses_isnan = False
        self.tested_for_missing: set[str] = set()

    def function(
        self, public: PublicFunction, columns: Sequence[Column], body: list[str]
    ) -> Function:
        """A public function that reads `columns`, and then runs `body`."""
        returns = _TYPES[public.returns].format(self.model.prediction_type.__name__)
        abstains = self.model.abstains and public.returns != "numbers"
        return Function(
            signature(public.snake_name(self.name), returns + " | None" * abstains),
            f"The {public.summary}" + ", or None where it abstains" * abstains,
            self.reader.lines(columns, self.tested_for_missing),
            body,
        )

    def tree_function(self, program: TreeProgram, public: PublicFunction) -> Function:
        tree, notes = tree_for(program, public)
        labels = [literal(label) for label in tree.classes]

        def answer(leaf: Leaf) -> Expression:
            if public.returns == "label":
                return prediction_literal(tree.prediction(leaf))
            if public.returns == "explanation":
                return f"_explanation({segment(leaf)})"
            return self._shares(labels, leaf)

        self.tested_for_missing.clear()
        is_boolean = public.returns == "label" and tree.prediction_type is bool
        body = self.body(tree, answer, notes, is_boolean=is_boolean)
        return self.function(public, tree.columns, body)

    def body(
        self,
        tree: Tree,
        answer: Callable[[Leaf], Expression],
        notes: Notes,
        *,
        is_boolean: bool = False,
    ) -> list[str]:
        """If `is_boolean`, a test between True and False is returned as it is."""
        body = []
        pending = list(steps(lower(tree)))[::-1]
        while pending:
            depth, step = pending.pop()
            assert not isinstance(step, Call)
            if step is None or isinstance(step, Leaf):
                value = "None" if step is None else answer(step)
                body.append(statement(depth + 1, "return ", value, "", notes(step)))
                continue
            then, otherwise = pending[-1][1], pending[-2][1]
            if is_boolean and isinstance(then, Leaf) and isinstance(otherwise, Leaf):
                del pending[-2:]
                if not tree.prediction(then):
                    step, then, otherwise = opposite(step), otherwise, then
                note = f"True: {notes(then)}. False: {notes(otherwise)}"
                body.append(statement(depth + 1, "return ", self.test(step), "", note))
            else:
                body.append(
                    statement(depth + 1, "if ", self.test(step), ":", time_note(step))
                )
        return body

    def _shares(self, labels: list[str], leaf: Leaf) -> Bracketed:
        probabilities = as_class(leaf.answer).probabilities
        pairs = list(zip(labels, map(float, probabilities), strict=True))
        if len(pairs) <= _CLASSES_LISTED or all(probabilities):
            return Bracketed("{", [f"{c}: {share!r}" for c, share in pairs], "}")
        if "_ZEROS" not in self.reader.constants:
            zeros = Bracketed("{", [f"{label}: 0.0" for label in labels], "}")
            self.reader.constants["_ZEROS"] = statement(0, "_ZEROS = ", zeros)
        entries = [f"{label}: {share!r}" for label, share in pairs if share]
        return Bracketed("{", ["**_ZEROS", *entries], "}")

    def test(self, condition: Condition) -> Expression:
        x, kind = self.variables[condition.column.name], condition.column.kind
        if isinstance(condition, Among):
            if kind is Kind.BOOLEAN:
                return _boolean_test(x, condition)
            return self._category_test(x, condition)
        if kind is Kind.DATE:
            return _date_test(x, condition)
        if isinstance(condition, Missing):
            self.uses_isnan = True
            return f"{'not ' * condition.negated}isnan({x})"
        sign = ">" if condition.above != condition.negated else "<="
        comparison = f"{x} {sign} {decimal(condition.threshold)}"
        if not (condition.negated or condition.or_missing):
            return comparison
        self.uses_isnan = True
        return f"{comparison} or isnan({x})"

    def _category_test(self, x: str, among: Among) -> Expression:
        # The reader has turned a boolean's texts into those that training saw.
        seen = among.column.seen_codes
        members = [literal(text) for text in among.texts() if text in seen]
        if among.or_missing:
            self.tested_for_missing.add(among.column.name)
            members.append("None")
        if members == ["None"]:
            return f"{x} is {'not ' * among.negated}None"
        if len(members) == 1:
            return f"{x} {'!=' if among.negated else '=='} {members[0]}"
        if not members:
            return f"{x} {'not ' * among.negated}in set()"
        return Bracketed(f"{x} {'not ' * among.negated}in {{", members, "}")


def _boolean_test(x: str, among: Among) -> str:
    members = {*(bool(code) for code in among.codes), *[None] * among.or_missing}
    if len(members) == 1:
        return f"{x} is {'not ' * among.negated}{members.pop()}"
    (other,) = {False, True, None} - members
    return f"{x} is {'not ' * (not among.negated)}{other}"


def _date_test(x: str, condition: Cut | Missing) -> str:
    if isinstance(condition, Missing):
        return f"{x} is {'not ' * condition.negated}None"
    fields = list(date_boundary(condition.threshold).timetuple()[:6])
    while not fields[-1]:
        fields.pop()
    sign = ">=" if condition.above != condition.negated else "<"
    comparison = f"{x} {sign} datetime({', '.join(map(str, fields))})"
    if condition.negated or condition.or_missing:
        return f"{x} is None or {comparison}"
    return (
        f"{x} is not None and {comparison}" if condition.may_be_missing else comparison
    )
