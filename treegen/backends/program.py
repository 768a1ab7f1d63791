"""What a backend is asked to write."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from treegen.advice import flags, option
from treegen.backends.lowering.names import snake_case
from treegen.backends.renaming import renamed
from treegen.backends.targets import NAME_STYLES, TARGETS, find_target
from treegen.columns.arrays import Array, Indices
from treegen.columns.cells import spell
from treegen.columns.schema import Column
from treegen.dialects.engines import find_dialect
from treegen.errors import TreegenError
from treegen.tree.answers import NumberAnswer
from treegen.tree.ensemble import Ensemble, Model, ScoreAnswers
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.outputs import Answers, Output
from treegen.tree.rules import usual_route
from treegen.tree.scorecard import Scorecard
from treegen.tree.simplify import simplify, whole
from treegen.wording import counted

_READABLE_LEAVES = 500


@dataclass(frozen=True)
class CodeOptions:
    dialect: str | None = None
    select_from: str | None = None
    output_column: str | None = None
    proba: bool = False
    name: str | None = None
    column_names: str | None = None
    rename: Mapping[str, str] | None = None
    explain: bool = False
    plain: bool = False
    package: str | None = None
    row: int | None = None
    enums: bool = False
    where: str | None = None

    def check(self, target: str) -> None:
        suitable = (
            *find_target(target).options,
            "proba",
            "explain",
            "column_names",
            "rename",
        )
        for keyword, value in asdict(self).items():
            if value is not None and value is not False and keyword not in suitable:
                takers = [name for name in TARGETS if keyword in TARGETS[name].options]
                raise TreegenError(
                    f"{option(keyword)} does not suit {option('target', target)}. "
                    f"It is for {', '.join(takers)}."
                )
            if value == "":
                raise TreegenError(f"{option(keyword)} cannot be empty.")
        if self.column_names not in (None, *NAME_STYLES):
            raise TreegenError(
                f"{option('column_names')} is one of {', '.join(NAME_STYLES)}, not "
                f"{self.column_names!r}."
            )
        rename = self.rename or {}
        if not isinstance(rename, Mapping) or not all(
            isinstance(name, str) and name for pair in rename.items() for name in pair
        ):
            raise TreegenError(
                f"{option('rename')} takes pairs of names, not {rename!r}."
            )

    def as_typed(self) -> list[str]:
        """The options that were set, as on a command line."""
        given = {keyword: value for keyword, value in asdict(self).items() if value}
        given["rename"] = given.pop("rename", {})  # last, as it may be long
        return [flag for pair in given.items() for flag in flags(*pair)]


@dataclass(frozen=True)
class _Program[SomeModel: Model](ABC):
    """A model, and the options for its code."""

    # The model as it was learned, with the training table's names.
    learned: SomeModel
    options: CodeOptions

    def __post_init__(self) -> None:
        _ = self.outputs  # This refuses any that the model cannot give.

    @property
    @abstractmethod
    def model(self) -> SomeModel:
        """`original`, without the tests that none of the outputs depends on."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What the header calls the model."""

    @abstractmethod
    def interpret(
        self, arrays: Sequence[Array], n_rows: int
    ) -> tuple[Answers, Indices]:
        """As `learned.answer`, but sharing no steps with the code, to check it."""

    def check(self, target: str) -> None:
        """Refuse what that target cannot write."""
        self.options.check(target)

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the code reads."""
        return self.model.columns

    @property
    def outputs(self) -> list[Output]:
        """What the options ask for, with the prediction first."""
        options = self.options
        return self.learned.outputs(proba=options.proba, explain=options.explain)

    @property
    def scores(self) -> list[Output]:
        """The raw scores, which code gives without being asked. A tree has none."""
        return [Output("score", at) for at in range(self.learned.n_scores)]

    @cached_property
    def rules(self) -> list[str]:
        """Under --explain, each segment's rule, as `treegen predict` words it."""
        return []

    @property
    def explain_note(self) -> str:
        """What a reader must know of the outputs of --explain."""
        return ""

    @property
    def dialect(self) -> str | None:
        """The one asked for, else that of the database that the model came from."""
        return self.options.dialect or self.learned.origin.dialect or None

    @cached_property
    def original(self) -> SomeModel:
        """The whole model, with the names by which the code reads its columns."""
        renames = self.options.column_names or self.options.rename
        if not renames and not self.learned.origin.invented:
            return self.learned
        return renamed(self.learned, self.styled, self.options.rename or {})

    def styled(self, name: str) -> str:
        """A column's name under `--column-names`."""
        style = self.options.column_names
        if style == "snake":
            name = snake_case(name, ascii_only=False, longest=None)
            # Snowflake stores a name that was created without quotes in capitals.
            folds = find_dialect(self.options.dialect).folds_to_upper
            return name.upper() if folds else name
        return {"lower": name.lower(), "upper": name.upper()}.get(style or "", name)


@dataclass(frozen=True)
class TreeProgram(_Program[Tree]):
    @property
    def description(self) -> str:
        leaves, segments = self.label_tree.n_leaves, self.model.n_leaves
        finer = f", in {segments:,} segments" * (segments > leaves)
        return f"a decision tree of {counted(leaves, 'leaf', 'leaves')}{finer}"

    @property
    def label_tree(self) -> Tree:
        return self.original.for_labels

    @cached_property
    def model(self) -> Tree:
        """The largest of the trees that the options ask for. It tests every column."""
        if self.options.explain:
            return self.segment_tree
        return self.proba_tree if self.options.proba else self.label_tree

    @cached_property
    def proba_tree(self) -> Tree:
        """The smallest tree that gives the same probabilities."""
        return simplify(self.original, whole)

    @cached_property
    def segment_tree(self) -> Tree:
        return numbered(self.original)

    @cached_property
    def rules(self) -> list[str]:
        if not self.options.explain:
            return []
        rules = self.learned.answers.values(Output("rule"))
        pairs = zip(rules, self.learned.node_is_leaf, strict=True)
        return [rule for rule, is_leaf in pairs if is_leaf]

    @property
    def explain_note(self) -> str:
        note = usual_route(self.learned) if self.options.explain else ""
        return note and f"The rules are brief. {note}"

    def interpret(
        self, arrays: Sequence[Array], n_rows: int
    ) -> tuple[Answers, Indices]:
        return self.learned.answer(arrays, n_rows)


@dataclass(frozen=True)
class EnsembleProgram(_Program[Ensemble]):
    @property
    def is_readable(self) -> bool:
        """Small enough to be written as tests that people read."""
        is_small = self.original.n_leaves * self.original.width <= _READABLE_LEAVES
        return self.is_card or (is_small and not self.options.explain)

    @property
    def is_card(self) -> bool:
        """Written as one function, in which each block adds its points to the score."""
        model = self.learned
        has_one_sum = model.n_scores == 1 and model.precision == 64
        return isinstance(model, Scorecard) and has_one_sum

    def check(self, target: str) -> None:
        super().check(target)
        if not (self.is_card or TARGETS[target].takes_ensembles):
            raise TreegenError(
                f"{option('target', target)} is for a single tree or a scorecard, and "
                f"this is {self.description}."
            )

    @cached_property
    def model(self) -> Ensemble:
        # Masks and walks need splits in two, which simplifying does not keep.
        if not self.is_readable:
            return self.original
        return self.original.simplified(all_columns=self.options.explain)

    @property
    def explain_note(self) -> str:
        model = self.learned
        if not self.options.explain:
            return ""
        aim = "raise the prediction"
        if model.classes:
            aim = f"favour '{spell(model.classes[model.positive_class])}'"
        return (
            "The base and the contributions add up to the raw score. The reasons are "
            f"the columns that most {aim}."
        )

    @property
    def description(self) -> str:
        article = "an" if self.model.noun == "ensemble" else "a"
        return f"{article} {self.model.noun} of {self.model.size}"

    def interpret(
        self, arrays: Sequence[Array], n_rows: int
    ) -> tuple[Answers, Indices]:
        answers = ScoreAnswers(self.learned, self.learned.interpret(arrays, n_rows))
        return answers.with_outputs(self.outputs, arrays), np.arange(n_rows)


Program = TreeProgram | EnsembleProgram


def program_for(model: Model, options: CodeOptions) -> Program:
    if isinstance(model, Ensemble):
        return EnsembleProgram(model, options)
    return TreeProgram(model, options)


def numbered(tree: Tree) -> Tree:
    """A tree of the leaves that a row can reach, each answering its segment number."""
    segments = tree.node_segments.tolist()
    return simplify(
        tree.with_leaves(
            lambda at, leaf: Leaf(NumberAnswer((segments[at],)), leaf.stats)
        )
    )


def segment(leaf: Leaf) -> int:
    """The segment number that a leaf of a `numbered` tree answers."""
    assert isinstance(leaf.answer, NumberAnswer)
    return int(leaf.answer.values[0])
