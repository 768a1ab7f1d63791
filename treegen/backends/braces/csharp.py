"""The C# target: one static class, for .NET 6 and later."""

import re
from collections.abc import Mapping

from treegen.backends.braces.language import Language
from treegen.backends.braces.syntax import Result
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.names import checked_name, checked_package, pascal_case
from treegen.backends.lowering.outputs import PublicFunction
from treegen.columns.schema import Kind

_KEYWORDS = """
abstract as base bool break byte case catch char checked class const continue decimal
default delegate do double else enum event explicit extern false finally fixed float for
foreach goto if implicit in int interface internal is lock long namespace new null
object operator out override params private protected public readonly ref return sbyte
sealed short sizeof stackalloc static string struct switch this throw true try typeof
uint ulong unchecked unsafe ushort using virtual void volatile while System
"""
# What every record has.
_MEMBERS = """
Cells Clone Deconstruct EqualityContract Equals Finalize GetHashCode GetType
MemberwiseClone PrintMembers ReadNumber ReadSeconds ReadText
ReferenceEquals Row ToString
"""
_OWN_NAMES = r"""
(Predict(Proba|Raw)?|Explain)(Part\d+)? Read[A-Z]\w+ Tree\d+ \w+Bins Set\w+\d
Abstains Array Bin BitOperations Calibrate Cells Changes Choose Classes Columns
Contribute DateTime\w* Edges Explanation HashSet IReadOnlyList Link List Locate Log1p
Masks Narrow Nodes Offsets Parents Rank Routes Rows? Rules Score Segment Starts System
Tested Thresholds TimeSpan Values Walk
"""
_LABEL_TYPES = {str: "string", int: "long", bool: "bool", float: "double"}
# A line that opens a block: its indent, its text, and any comment on a date or time.
_OPENING = re.compile(r"^( *)(\S.*) \{( // [\w ,:.-]+)?$", re.MULTILINE)


class CSharp(Language):
    title, template = "C#", "csharp.cs.j2"
    usage = "A Row has a member for each of these columns, where null is missing:"
    descriptions: Mapping[Kind, str] = {
        Kind.NUMBER: "double",
        Kind.CATEGORY: "string",
        Kind.BOOLEAN: "bool",
        Kind.DATE: "DateTime",
    }
    is_nan = "double.IsNaN({x})"
    truth_tests = ("{x} == false", "{x} == true")
    contains = "{set}.Contains({x})"

    types: Mapping[str, str] = {"word": "uint", "row": "Cells"}
    buffer = "var {name} = new {type}[{size}];"
    # In full, since a namespace of the user's may be called Math.
    formulas = Formulas(
        repr,
        "System.Math.Exp({x})",
        "System.Math.Abs({x})",
        "Log1p({x})",
        "System.Math.Floor({x})",
    )
    bit_position = "BitOperations.TrailingZeroCount({x})"
    all_ones, nan = "uint.MaxValue", "double.NaN"
    # Without the cast, the language allows a sum to keep more than 32 bits.
    add_float = "{total} = (float)({total} + {x});"
    widen = "(double){x}"

    def settle_names(self) -> None:
        options = self.program.options
        name = checked_name(options.name or "Model", "a C# class", ())
        # The compiler warns of a type whose name is all in lower case.
        name = name[0].upper() + name[1:]
        is_taken = re.fullmatch("|".join(_OWN_NAMES.split()), name)
        self.name = checked_name(name, "a C# class", [name] if is_taken else [])
        self.package = checked_package(
            options.package, "a namespace", _KEYWORDS.split()
        )
        self.name_fields(pascal_case, _MEMBERS.split())
        self.results = {
            "label": Result(_LABEL_TYPES[self.model.prediction_type]),
            "shares": Result("double[]", "new[] {{ {} }}"),
            "explanation": Result("Explanation", "Segment({})"),
            "attribution": Result("Explanation"),
        }

    def function_name(self, function: PublicFunction) -> str:
        return "Predict" * (not function.explains) + function.suffix.title()

    def private(self, words: str) -> str:
        return pascal_case(words)

    def set_name(self, words: str) -> str:
        return "Set" + pascal_case(words)

    def source(self) -> str:
        # Each brace has a line of its own.
        code = re.sub(r"(?m)^( *)\} else ", r"\1}\n\1else ", super().source())
        return _OPENING.sub(r"\1\2\3\n\1{", code)


emit = CSharp.emit
