"""How a language in the style of C spells names, tests, statements and arithmetic.

Most attributes are formats for `str.format`. The defaults are what most of these
languages write, and each language overrides the rest.
"""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.literals import escaped, utf16_escape
from treegen.backends.lowering.outputs import PublicFunction
from treegen.tree.predictor import Prediction


class Result(NamedTuple):
    """How a public function returns one shape of answer."""

    type: str
    # `{}` is a label's literal, the probabilities between commas, or a segment.
    answer: str = "{}"
    abstention: str = "null"


class Syntax:
    # These depend on the program. `name` is what --name names.
    name: str
    # The identifier for each column, by the column's name.
    fields: dict[str, str]
    # By the shape that a public function returns.
    results: dict[str, Result]

    # How a test reads a field of the row.
    field = "row.{}"
    # The call of part `{n}` of a large `{function}`. It also takes `{Suffix}`.
    part = "{function}Part{n}(row)"

    # Tests, in which `{x}` is a column's value.
    is_nan: str
    is_null = "{x} == null"
    # For false, and for true.
    truth_tests: tuple[str, str]
    # These also take `{text}`, or `{set}` and `{shelf}`; and `{exactly}`, which
    # marks a column whose spaces are not padding.
    equals = "{x} == {text}"
    contains: str
    # True if no code cleans the row first, so the tests see markers and padding.
    reads_row_as_given = False
    # Whether literals and the header must be in ASCII.
    ascii_only = False

    # The head of an `if`, the end of a statement, and the last one of a function.
    branch = "if ({})"
    end = ";"
    last = "return {};"

    # The rest is for ensembles. Their types are int, word (32 bits with no sign),
    # float, double, bool and row. This has those that the language names otherwise.
    types: Mapping[str, str]
    # The type of an array that a function reads, and of one that it fills.
    array = array_out = "{}[]"
    parameter = "{type} {name}"
    # The head of a private function, and its `{result}` with a value and without.
    function = "private static {result} {name}({parameters}) {{"
    result, no_result = "{}", "void"
    variable = constant = "{type} {name} = {value};"
    # A local array of `{size}` of `{type}`. Empty if the template declares them once.
    buffer: str
    formulas: Formulas
    # The position of the one bit of `{x}`, or 32 if it has none.
    bit_position: str
    # The bin of the category `{x}`, from `{table}`. It also takes `{trims}`.
    lookup = "{table}({x})"
    all_ones, nan = "-1", "NaN"
    float_suffix = "f"
    # Adds `{x}` to the float `{total}`, and rounds to 32 bits.
    add_float = "{total} += {x};"
    widen = "{x}"
    loop = "for (int {i} = {start}; {i} < {end}; {i}++) {{"
    repeat = "while ({test}) {{"
    choice = "{test} ? {yes} : {no}"
    # A choice as part of a sum.
    operand = "({})"
    # `{x}` where the test holds, else 0. It should compile to no branch.
    count_if = "{test} ? {x} : 0"
    # A statement that stops a warning about an unused row.
    unused = ""
    # Whether the template builds the masks from a table of their changes.
    unpacks_masks = False

    def escape(self, character: str) -> str:
        """A character that a string cannot hold as it is."""
        return utf16_escape(character)

    def string(self, text: str) -> str:
        return escaped(text, self.escape, ascii_only=self.ascii_only)

    def literal(self, label: Prediction) -> str:
        return self.string(label) if isinstance(label, str) else json.dumps(label)

    def threshold(self, number: float) -> str:
        return repr(number)

    def negate(self, tests: Sequence[str]) -> str:
        """A test that is true where none of these holds."""
        test = " || ".join(tests)
        return f"!({test})" if " " in test else f"!{test}"

    def function_name(self, function: PublicFunction) -> str:
        if function.explains:
            return function.suffix
        return self.name + function.suffix.title()

    def part_call(self, function: PublicFunction, number: int) -> str:
        name, suffix = self.function_name(function), function.suffix.title()
        return self.part.format(function=name, Suffix=suffix, n=number)

    def private(self, words: str) -> str:
        """The name of a private function, from words in snake case."""
        return words

    def table_name(self, words: str) -> str:
        """The name of a table, from words in capitals."""
        return self.private(words)

    def set_name(self, words: str) -> str:
        """The name of a set of texts, from words in capitals."""
        return self.table_name(words)

    def type_name(self, kind: str) -> str:
        """`kind` is a type such as `int`, or an array of it: `ints` or `ints out`."""
        element, is_array, is_out = kind.partition("s")
        if kind in self.types or not is_array:
            return self.types.get(kind, kind)
        return (self.array_out if is_out else self.array).format(
            self.type_name(element)
        )

    def declare(self, name: str, parameters: Mapping[str, str], returns: str) -> str:
        """The head of a private function. `parameters` has each one's type."""
        listed = ", ".join(
            self.parameter.format(type=self.type_name(kind), name=own)
            for own, kind in parameters.items()
        )
        result = (
            self.result.format(self.type_name(returns)) if returns else self.no_result
        )
        return self.function.format(name=name, parameters=listed, result=result)
