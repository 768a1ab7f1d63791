"""A tree or an ensemble as one source file of a language in the style of C."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any

from treegen.backends.braces.ensemble import write_ensemble
from treegen.backends.braces.syntax import Syntax
from treegen.backends.braces.writer import Writer
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.literals import check_integer_labels
from treegen.backends.lowering.names import identifiers
from treegen.backends.lowering.outputs import public_functions
from treegen.backends.program import EnsembleProgram, Program
from treegen.backends.rendering import render
from treegen.columns.schema import COMMON_MARKERS, Column, Kind


class Language(Syntax, ABC):
    """Writes the file of one program. Each language is a subclass."""

    # What messages call the language.
    title: str
    # A tree's template, such as go.go.j2. An ensemble's is go_ensemble.go.j2.
    template: str
    # The header's sentence before the list of columns.
    usage: str
    # What the header says that a caller gives for each kind of column.
    descriptions: Mapping[Kind, str]
    # The bits of the largest integer label, without its sign.
    integer_bits = 63
    # `settle_names` sets it from --package.
    package = ""

    def __init__(self, program: Program) -> None:
        self.program, self.model = program, program.model
        self.functions = public_functions(program)
        self.settle_names()

    @classmethod
    def emit(cls, program: Program) -> str:
        return cls(program).source()

    @abstractmethod
    def settle_names(self) -> None:
        """Set what depends on the program, and refuse what the language cannot hold."""

    def describe(self, column: Column) -> str:
        return self.descriptions[column.kind]

    def name_fields(self, style: Callable[[str], str], taken: Collection[str]) -> None:
        self.fields = identifiers((c.name for c in self.program.columns), style, taken)

    def writer(self) -> Writer:
        return Writer(self)

    def source(self) -> str:
        program, template, writer = self.program, self.template, self.writer()
        if not program.options.enums:
            check_integer_labels(self.model, self.integer_bits, self.title)
        body: dict[str, Any]
        if isinstance(program, EnsembleProgram):
            template = template.replace(".", "_ensemble.", 1)
            body = write_ensemble(program, writer)
        else:
            body = {"bodies": {f: writer.bodies(program, f) for f in self.functions}}
        return render(
            template,
            **body,
            language=self,
            writer=writer,
            model=self.model,
            header=header(
                program, self.usage, self.describe, ascii_only=self.ascii_only
            ),
            name=self.name,
            fields=self.fields,
            functions=self.functions,
            proba=program.options.proba,
            label_type=self.results["label"].type,
            labels=list(map(self.literal, self.model.classes)),
            rules=list(map(self.string, program.rules)),
            sets=writer.sets.values(),
            quoted=self.string,
            common_markers=sorted({"", *COMMON_MARKERS}),
        )
