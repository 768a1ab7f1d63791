"""The Java target: one class, for Java 8 and later."""

from collections.abc import Iterable, Mapping

from treegen.advice import option
from treegen.backends.braces.language import Language
from treegen.backends.braces.syntax import Result
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.names import camel_case, checked_name, checked_package
from treegen.backends.lowering.outputs import PublicFunction
from treegen.backends.lowering.tables import BinnedColumn
from treegen.backends.program import EnsembleProgram
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.tree.predictor import Prediction

_KEYWORDS = """
abstract assert boolean break byte case catch char class const continue default do
double else enum extends false final finally float for goto if implements import
instanceof int interface long native new null package permits private protected public
record return sealed short static strictfp super switch synchronized this throw throws
transient true try var void volatile while yield
"""
_OWN_NAMES = """
Arrays Boolean Double HashSet IllegalArgumentException Instant Integer LinkedHashMap
LocalDate LocalDateTime Locale Long Map Number Object OffsetDateTime Row Set Sets
String Temporal ZoneOffset ZonedDateTime java
"""
_FOR_SCORES = ("ArrayList", "List", "Float", "HashMap", "Math", "StringTokenizer")
# The constructor that reads the columns must fit in 64 KB, and so must a string.
_MOST_COLUMNS, _LONGEST_STRING = 1500, 65_535
# So must the method that adds up a scorecard, or its contributions.
_MOST_CARD_TESTS = 800
# By the type of the labels: their class, and their primitive type.
_LABEL_TYPES = {
    str: ("String", "String"),
    int: ("Integer", "int"),
    bool: ("Boolean", "boolean"),
    float: ("Double", "double"),
}


class Java(Language):
    title, template = "Java", "java.java.j2"
    usage = "A Row sets these columns, or a Map holds them. null is missing:"
    descriptions: Mapping[Kind, str] = {
        Kind.NUMBER: "Number",
        Kind.CATEGORY: "String",
        Kind.BOOLEAN: "Boolean",
        Kind.DATE: "LocalDate, LocalDateTime, Instant, OffsetDateTime or ZonedDateTime",
    }
    # ASCII reads alike whatever encoding javac assumes.
    ascii_only = True
    part = "{Suffix}Part{n}.answer(row)"
    is_nan = "Double.isNaN({x})"
    truth_tests = ("Boolean.FALSE.equals({x})", "Boolean.TRUE.equals({x})")
    equals, contains = "{text}.equals({x})", "Sets{shelf}.{set}.contains({x})"
    # A class's initializer must fit in 64 KB.
    rules_per_class = 4000

    buffer = "{type}[] {name} = new {type}[{size}];"
    formulas = Formulas(
        repr, "Math.exp({x})", "Math.abs({x})", "Math.log1p({x})", "Math.floor({x})"
    )
    bit_position = "Integer.numberOfTrailingZeros({x})"
    lookup = "{table}.getOrDefault({x}, 1)"
    nan = "Double.NaN"
    unpacks_masks = True

    def settle_names(self) -> None:
        self._check_size()
        options, model, keywords = self.program.options, self.model, _KEYWORDS.split()
        name, taken = options.name or "Model", [*keywords, *_OWN_NAMES.split()]
        numbered = ["Part", "ProbaPart", "Sets"]
        if options.explain:
            numbered += ["Explanation", "ExplainPart", "Rules"]
        if name.rstrip("0123456789") in numbered:
            taken.append(name)
        if model.n_scores:
            taken += _FOR_SCORES
        self.name = checked_name(name, "a Java class", taken)
        self.package = checked_package(options.package, "a package", keywords)
        self.name_fields(camel_case, [*keywords, "columns"])
        self.types = {"word": "int", "bool": "boolean", "row": "Row"}

        self.boxed, primitive = _LABEL_TYPES[model.prediction_type]
        if any(isinstance(each, int) and abs(each) >= 2**31 for each in model.classes):
            self.boxed, primitive = "Long", "long"
        self.results = {
            "label": Result(self.boxed if model.abstains else primitive),
            "shares": Result(f"Map<{self.boxed}, Double>", "byClass({})"),
            "explanation": Result("Explanation", "new Explanation({})"),
            "attribution": Result("Explanation"),
        }

    def _check_size(self) -> None:
        n_columns = len(self.program.columns)
        if n_columns > _MOST_COLUMNS:
            raise TreegenError(
                f"The {self.model.noun} tests {n_columns:,} columns, and the Java "
                f"class can read {_MOST_COLUMNS:,}. Learn a smaller tree, with "
                f"{option('max_leaves')}."
            )
        is_card = isinstance(self.program, EnsembleProgram) and self.program.is_card
        if is_card and self.model.n_tests > _MOST_CARD_TESTS:
            raise TreegenError(
                f"A Java method cannot hold {self.program.description}. Learn it "
                f"with {option('max_tests', _MOST_CARD_TESTS)}."
            )
        if any(len(rule.encode()) > _LONGEST_STRING for rule in self.program.rules):
            raise TreegenError(
                "A rule is longer than a Java string. "
                f"Leave out {option('explain', True)}."
            )

    def function_name(self, function: PublicFunction) -> str:
        if function.explains:
            return function.suffix
        return "predict" + function.suffix.title()

    def literal(self, label: Prediction) -> str:
        return super().literal(label) + "L" * (self.boxed == "Long")

    def entries(self, binned: BinnedColumn) -> list[str]:
        """A column's categories, each as the string bin:length:category."""
        return [
            self.string(f"{number}:{len(text.encode('utf-16-be')) // 2}:{text}")
            for text, number in binned.categories.items()
        ] or ['""']

    def runs(self, literals: Iterable[str]) -> list[list[str]]:
        """Runs of literals, each short enough to be joined into one string."""
        runs: list[list[str]] = [[]]
        room = _LONGEST_STRING
        for literal in literals:
            if len(literal) > room and runs[-1]:
                runs.append([])
                room = _LONGEST_STRING
            runs[-1].append(literal)
            room -= len(literal)
        return runs


emit = Java.emit
