"""The interface that a tree and an ensemble share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from treegen.advice import option
from treegen.columns.arrays import Array, Floats, Indices
from treegen.columns.cells import spell
from treegen.columns.frames import read_rows
from treegen.columns.schema import Column
from treegen.errors import TreegenError
from treegen.tree.outputs import Answers, Output
from treegen.tree.statistics import ClassCounts, Stats, rarest

Label = str | int | bool
# A label, or the number of a regression tree.
Prediction = Label | float
Task = Literal["classification", "regression"]
Unseen = Literal["fallback", "abstain"]


@dataclass(frozen=True)
class Origin:
    """Where a model came from, for headers and for reading further tables."""

    # A file or table name, with no folder, host or password.
    source: str = ""
    rows: int = 0
    # By keyword: the algorithm, then each option that differs from its default.
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # The SQL dialect of the engine that held the table. It is the default for SQL.
    dialect: str = ""
    # The code page that training read, given or detected, and its `--sheet`.
    encoding: str = ""
    sheet: str = ""
    # The names of all its columns. An engine may confuse an untested one with a tested.
    columns: tuple[str, ...] = ()
    # In a database, the type of each of those: integer, number, text, date and so on.
    types: tuple[str, ...] = ()
    # The names that stand for a blank or repeated heading in a CSV file.
    invented: tuple[str, ...] = ()
    # The headings that have spaces around the name, as the file writes them.
    padded: tuple[str, ...] = ()

    def heading(self, name: str) -> str:
        """A column's name with the padding that its file has."""
        return next((own for own in self.padded if own.strip() == name), name)


class Predictor(ABC):
    # What messages call it, and what they say it does with an unseen category.
    noun: ClassVar[str]
    on_unseen: ClassVar[str]

    # Exactly the columns that it tests.
    columns: tuple[Column, ...]
    label: str
    # Empty if it predicts a number.
    classes: tuple[Label, ...]
    unseen: Unseen
    origin: Origin
    # The position in `classes` of the one that `--positive` named, if it was given.
    positive: int | None

    @abstractmethod
    def answer(self, arrays: Sequence[Array], n_rows: int) -> tuple[Answers, Indices]:
        """The answers, and each row's group, given the columns as typed arrays."""

    @property
    @abstractmethod
    def n_leaves(self) -> int: ...

    @property
    @abstractmethod
    def n_tests(self) -> int:
        """The splits in all of its trees. One in k ways counts as k - 1."""

    @property
    @abstractmethod
    def n_scores(self) -> int:
        """The raw scores that it adds up before it answers."""

    @property
    @abstractmethod
    def training(self) -> Stats | None:
        """The labels of all training rows, if it records them."""

    @property
    @abstractmethod
    def for_labels(self) -> Self:
        """The smallest model that gives the same labels or numbers."""

    @abstractmethod
    def require_segments(self, purpose: str) -> None:
        """Refuse `purpose` unless each row ends in one segment, which has a rule."""

    def require_probabilities(self, purpose: str) -> None:
        self.require_classes(purpose)

    def require_classes(self, purpose: str) -> None:
        if not self.classes:
            raise TreegenError(
                f"{purpose} is for classes, and this {self.noun} predicts the number "
                f"{self.label!r}."
            )

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def prediction_type(self) -> type[Prediction]:
        return type(self.classes[0]) if self.classes else float

    @property
    def positive_class(self) -> int:
        """The class that reports are about: the one named, the rarest or the second."""
        if self.positive is not None:
            return self.positive
        rows = self.training
        return rarest(list(rows.weights)) if isinstance(rows, ClassCounts) else 1

    @property
    def abstains(self) -> bool:
        return self.unseen == "abstain"

    def read(self, rows: Any) -> tuple[list[Array], int]:
        """Its columns as typed arrays, and the number of rows."""
        order = [name for name in self.origin.columns if name != self.label]
        return read_rows(self.columns, rows, order)

    def predict(self, rows: Any, *, threshold: Any = None, recall: Any = None) -> Array:
        """One label or number per row. Where the model abstains: None, or NaN.

        `rows` is a pandas, Polars or Arrow frame, a `Table`, a mapping from names to
        columns, or a list of mappings. As for generated code, it needs only the
        columns that labels depend on. An array has all those of training but the
        label, in their order.
        """
        from treegen.tree.decisions import decide

        model: Any = self
        model = decide(model, threshold, recall).for_labels
        answers, groups = model.answer(*model.read(rows))
        predictions: Array = answers.predictions[groups]
        return predictions

    def predict_proba(self, rows: Any) -> Floats:
        """One column per entry of `classes`. NaN where the model abstains."""
        answers, groups = self.answer(*self.read(rows))
        return answers.probabilities(groups)

    def outputs(self, *, proba: bool = False, explain: bool = False) -> list[Output]:
        """What these options ask for, in order. Those it cannot give are refused."""
        outputs = [Output("prediction")]
        if proba:
            self.require_probabilities(option("proba", True))
            outputs += [Output("probability", at) for at in range(len(self.classes))]
        return outputs + self.explanation() if explain else outputs

    def explanation(self) -> list[Output]:
        """The outputs that say why a row gets its answer."""
        return [Output("segment"), Output("rule")]

    def output_name(self, output: Output) -> str:
        """The usual name of its column."""
        if output.kind == "probability":
            return f"proba_{spell(self.classes[output.position])}"
        if output.kind == "score" and self.n_scores > 1:
            return f"score_{output.position + 1}"
        if output.kind == "contribution":
            return f"contribution_{self.columns[output.position].name}"
        if output.kind == "reason":
            return f"reason_{output.position + 1}"
        return output.kind
