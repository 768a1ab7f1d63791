"""The Go target: one file of a package."""

import re
from collections.abc import Mapping

from treegen.backends.braces.language import Language
from treegen.backends.braces.syntax import Result
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.names import checked_name, pascal_case
from treegen.backends.lowering.outputs import PublicFunction
from treegen.columns.schema import Kind

_KEYWORDS = """
break case chan const continue default defer else fallthrough for func go goto if import
init interface map package range return select struct switch type var
"""
# By the type of the labels: the type returned, and its zero value.
_ANSWERS = {
    str: ("string", '""'),
    int: ("int64", "0"),
    bool: ("bool", "false"),
    float: ("float64", "0"),
}
_PACKAGES = ("math", "math/bits", "strings", "time")
_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//.*')


def _without_spaces(expression: str) -> str:
    return expression.replace(" ", "")


class Go(Language):
    title, template = "Go", "go.go.j2"
    descriptions: Mapping[Kind, str] = {
        Kind.NUMBER: "float64",
        Kind.CATEGORY: "string",
        Kind.BOOLEAN: "bool",
        Kind.DATE: "time.Time",
    }
    is_nan = "math.IsNaN({x})"
    truth_tests = ('{x} == "false"', '{x} == "true"')
    contains = "{set}[{x}]"
    branch, end, last = "if {}", "", "return {}"
    # Stands for the imports, which depend on the finished code.
    imports = "\0"

    array = array_out = "[]{}"
    parameter = "{name} {type}"
    function = "func {name}({parameters}){result} {{"
    result, no_result = " {}", ""
    variable, constant = "var {name} {type} = {value}", "{name} := {value}"
    buffer = "{name} := make([]{type}, {size})"
    formulas = Formulas(
        repr,
        "math.Exp({x})",
        "math.Abs({x})",
        "math.Log1p({x})",
        "math.Floor({x})",
        # A conversion keeps the compiler from fusing a product with the next sum.
        product="float64({x} * {y})",
        inner=_without_spaces,
    )
    bit_position = "bits.TrailingZeros32({x})"
    all_ones, nan = "math.MaxUint32", "math.NaN()"
    float_suffix = ""
    add_float = "{total} += {x}"
    widen = "float64({x})"
    loop = "for {i} := {start}; {i} < {end}; {i}++ {{"
    repeat = "for {test} {{"
    operand = "{}"

    def settle_names(self) -> None:
        options, keywords = self.program.options, _KEYWORDS.split()
        name = checked_name(options.name or "Predict", "a Go function", ())
        # Only a name that starts with a capital is exported.
        self.name = name[0].upper() + name[1:]
        # The prefixes of private and of public names, so models can share a package.
        self.own = own = name[0].lower() + name[1:]
        self.public = self.name if options.name else ""
        package = options.package or "model"
        self.package = checked_name(package, "a Go package", keywords, "package")
        self.name_fields(pascal_case, ())
        self.usage = (
            f"A {self.public}Row has a pointer to each of these, where nil is missing:"
        )
        self.is_null = "{x} == " + own + "Missing"
        self.part = own + "{Suffix}Part{n}(row)"
        self.choice = own + "Either({test}, {yes}, {no})"
        self.count_if = own + "Either({test}, {x}, 0)"
        self.types = {
            "word": "uint32",
            "float": "float32",
            "double": "float64",
            "row": f"*{own}Cells",
        }

        label, zero = _ANSWERS[self.model.prediction_type]
        shares, why = f"[{len(self.model.classes)}]float64", self.public + "Explanation"
        found = ", true" if self.model.abstains else ""
        self.results = {
            "label": Result(label, "{}" + found, zero + ", false"),
            "shares": Result(shares, shares + "{{{}}}" + found, shares + "{}, false"),
            "explanation": Result(why, own + "Segment({})" + found, why + "{}, false"),
            "attribution": Result(why, "{}" + found, why + "{}, false"),
        }

    def function_name(self, function: PublicFunction) -> str:
        prefix = self.public if function.explains else self.name
        return prefix + function.suffix.title()

    def private(self, words: str) -> str:
        return self.own + pascal_case(words)

    def escape(self, character: str) -> str:
        return f"\\U{ord(character):08x}"

    def source(self) -> str:
        code = super().source()
        # Go refuses an import that is not used.
        named = set(re.findall(r"\b([a-z]+)\.[A-Z]", _TEXT_OR_COMMENT.sub("", code)))
        used = [path for path in _PACKAGES if path.split("/")[-1] in named]
        lines = "".join(f'\t"{path}"\n' for path in used)
        return code.replace(self.imports, f"\n\nimport (\n{lines})" if used else "")


emit = Go.emit
