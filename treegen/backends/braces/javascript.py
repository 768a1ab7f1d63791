"""The JavaScript target: an ES module with JSDoc types."""

import re
from collections.abc import Mapping, Sequence

from treegen.backends.braces.ensemble import OWN_NAMES
from treegen.backends.braces.language import Language
from treegen.backends.braces.syntax import Result
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.names import camel_case, checked_name
from treegen.columns.schema import Column, Kind
from treegen.tree.predictor import Prediction
from treegen.wording import decimal

_KEYWORDS = """
arguments await break case catch class const continue debugger default delete do else
enum eval export extends false finally for function if implements import in instanceof
interface let new null package private protected public return static super switch
this throw true try typeof undefined var void while with yield
"""
_OWN_NAMES = """
Boolean Date Label Math NaN Number Object Row Set String TypeError CLASSES MISSING
boolean byClass category cell date isBlank number read refuse
"""
_FOR_EXPLAIN = ("explain", "explanation", "RULES")
# An ensemble's functions and buffers, and its tables, whose names are in capitals.
_FOR_SCORES = re.compile(
    rf"({'|'.join(OWN_NAMES)})\d*|bins|nodes|words|Map|\w+Array|[A-Z_\d]+"
)
_LABEL_TYPES = {str: "string", int: "number", bool: "boolean", float: "number"}

# Each parameter's name, type and default.
Parameters = Sequence[tuple[str, str, str]]


class JavaScript(Language):
    title, template = "JavaScript", "javascript.js.j2"
    usage = "A row is an object with these properties, where null is missing:"
    descriptions: Mapping[Kind, str] = {
        Kind.NUMBER: "number",
        Kind.CATEGORY: "string",
        Kind.BOOLEAN: "boolean",
        Kind.DATE: "Date",
    }
    # Whether types stand in the code, as in TypeScript, and not in comments.
    typed = False
    integer_bits = 53
    is_nan, is_null = "Number.isNaN({x})", "{x} === null"
    truth_tests = ("{x} === false", "{x} === true")
    equals, contains = "{x} === {text}", "{set}.has({x})"

    types: Mapping[str, str] = {
        **dict.fromkeys(("int", "word", "float", "double"), "number"),
        **dict.fromkeys(("ints", "ints out", "words out"), "Int32Array"),
        "bool": "boolean",
        "row": "ReturnType<typeof read>",
    }
    variable, constant = "let {name} = {value};", "const {name} = {value};"
    buffer = ""
    formulas = Formulas(
        decimal, "Math.exp({x})", "Math.abs({x})", "Math.log1p({x})", "Math.floor({x})"
    )
    bit_position = "32 - Math.clz32(({x} - 1) | 0)"
    lookup = "({table}.get({x}) ?? 1)"
    float_suffix = ""
    add_float = "{total} = Math.fround({total} + {x});"
    loop = "for (let {i} = {start}; {i} < {end}; {i}++) {{"
    count_if = "{x} & -Number({test})"
    unpacks_masks = True

    def settle_names(self) -> None:
        options, model = self.program.options, self.model
        name, taken = options.name or "predict", (_KEYWORDS + _OWN_NAMES).split()
        if options.explain:
            taken += _FOR_EXPLAIN
        if model.n_scores and _FOR_SCORES.fullmatch(name):
            taken.append(name)
        self.name = checked_name(name, "a JavaScript function", taken)
        self.name_fields(camel_case, ())
        if not self.fields:
            self.types = {**self.types, "row": "Row"}
        label, key = _LABEL_TYPES[model.prediction_type], "string"
        if self.typed and model.classes:
            label, key = "Label", "`${Label}`"
        self.results = {
            "label": Result(label),
            "shares": Result(f"Record<{key}, number>", "byClass([{}])"),
            "explanation": Result("{segment: number, rule: string}", "explanation({})"),
            "attribution": Result(
                "{base: number, contributions: Record<string, number>, "
                "reasons: string[]}"
            ),
        }

    def describe(self, column: Column) -> str:
        return "number | boolean" if column.takes_booleans else super().describe(column)

    def string(self, text: str) -> str:
        # A name also stands in the JSDoc comment, which it must not end.
        return super().string(text).replace("*/", "*\\/")

    def literal(self, label: Prediction) -> str:
        return decimal(label) if isinstance(label, float) else super().literal(label)

    def declare(self, name: str, parameters: Mapping[str, str], returns: str) -> str:
        typed = [(own, self.type_name(kind), "") for own, kind in parameters.items()]
        return self.head(f"function {name}", typed)

    def head(
        self, opening: str, parameters: Parameters, returns: str = "", summary: str = ""
    ) -> str:
        """The first line of a function, under its JSDoc comment."""
        notes = [
            *([summary] if summary else []),
            *(f"@param {{{kind}}} {name}" for name, kind, _ in parameters if kind),
            *([f"@returns {{{returns}}}"] if returns else []),
        ]
        lines = [f"/** {note} */" for note in notes]
        if notes[1:]:
            lines = ["/**", *(f" * {note}" for note in notes), " */"]
        listed = ", ".join(
            name + f" = {default}" * bool(default) for name, _, default in parameters
        )
        return "\n".join([*lines, f"{opening}({listed}) {{"])


emit = JavaScript.emit
