"""C with enums for categories and labels, so that it compares no text."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from treegen.backends.braces.syntax import Syntax
from treegen.backends.braces.writer import Writer
from treegen.backends.lowering.comments import comment_text
from treegen.backends.lowering.conditions import Among
from treegen.backends.lowering.names import identifiers, signs_as_words, snake_case
from treegen.columns.cells import spell
from treegen.columns.schema import Kind
from treegen.tree.ensemble import Model

# More categories than this are tested by a function with a `switch`.
_INLINE = 2


class Enum(NamedTuple):
    type: str
    # A constant for each category or class, and the text that it stands for.
    constants: list[str]
    notes: list[str]
    # The constants for missing and unseen values. For labels, `missing` abstains.
    missing: str
    unseen: str = ""


class Enums:
    def __init__(self, model: Model, name: str, fields: Mapping[str, str]) -> None:
        self._prefix = name.upper()
        self._taken = {
            f"{self._prefix}_{x}_COUNT" for x in ("CLASS", "COLUMN", "SCORE")
        }
        self.label = self._enum(
            f"{name}_label", "label", ["abstain"], list(map(spell, model.classes))
        )
        self.columns = {
            column.name: self._enum(
                f"{name}_{fields[column.name]}_category",
                fields[column.name],
                ["missing", "unseen"],
                list(column.values),
            )
            for column in model.columns
            if column.kind is Kind.CATEGORY
        }

    def _enum(self, type: str, stem: str, own: list[str], texts: list[str]) -> Enum:
        # The tab keeps a category "missing" apart from the constant of that name.
        keys = [*(f"\t{word}" for word in own), *(f" {text}" for text in texts)]
        style = partial(self._constant, stem)
        names = list(identifiers(keys, style, self._taken).values())
        self._taken.update(names)
        notes = [comment_text(f"'{text}'", ascii_only=True) for text in texts]
        return Enum(type, names[len(own) :], notes, *names[: len(own)])

    def _constant(self, stem: str, text: str) -> str:
        words = snake_case(f"{stem} {signs_as_words(text)}", longest=None)
        return f"{self._prefix}_{words.upper()}"


class EnumWriter(Writer):
    def __init__(self, language: Syntax, enums: Enums) -> None:
        super().__init__(language)
        self._enums = enums
        # The name of each function that tests for a group, by its type and constants.
        self.groups: dict[tuple[str, tuple[str, ...]], str] = {}

    def _memberships(self, x: str, among: Among) -> list[str]:
        enum = self._enums.columns.get(among.column.name)
        if enum is None:
            return super()._memberships(x, among)
        constants = [enum.constants[code] for code in among.codes]
        constants += [enum.missing] * among.or_missing
        if len(constants) <= _INLINE:
            return [f"{x} == {constant}" for constant in constants]
        name = f"{enum.type.removesuffix('category')}in_{len(self.groups) + 1}"
        return [f"{self.groups.setdefault((enum.type, tuple(constants)), name)}({x})"]
