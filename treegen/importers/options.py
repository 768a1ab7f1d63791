"""The options that give what a model does not record, such as its column names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.cells import is_null
from treegen.columns.frames import numbered_names, raw_columns
from treegen.columns.names import find_name, list_names
from treegen.errors import TreegenError
from treegen.importers.naming import as_labels
from treegen.tree.ensemble import Model
from treegen.tree.predictor import Label

_MOST_COLUMNS = 1 << 20
# The command line has no such option.
TRAINING_TABLE = "import_model the training frame, as `table=`"


@dataclass(frozen=True)
class ImportOptions:
    feature_names: Sequence[str] | None = None
    classes: Sequence[Any] | None = None
    # By column: its categories, in the order of their codes.
    categories: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    missing_number: float | None = None
    label: str = "label"
    on_note: Callable[[str], None] = lambda note: None
    # A frame such as the model was trained on.
    table: Any = None
    # Whether the model ends a pipeline, whose steps show what its missing values are.
    follows_steps: bool = False

    def __post_init__(self) -> None:
        lists = [self.feature_names, self.classes]
        if not isinstance(self.categories, Mapping) or any(
            given is not None
            and (isinstance(given, str) or not hasattr(given, "__len__"))
            for given in (*lists, *self.categories.values())
        ):
            raise TreegenError(
                "feature_names and classes each take a list, and categories a dict of "
                "lists."
            )

    @property
    def quiet(self) -> ImportOptions:
        """The same options, with no notes to the user."""
        return replace(self, on_note=lambda note: None)

    @cached_property
    def table_columns(self) -> dict[str, Any]:
        pairs = [] if self.table is None else raw_columns(self.table)[0]
        return {str(name): cells for name, cells in pairs}

    def cells(self, name: str) -> list[Any] | None:
        """The different values of one of the table's columns, if there is a table."""
        if self.table is None:
            return None
        names = list(self.table_columns)
        cells = self.table_columns[names[find_name(name, names)]]
        distinct = dict.fromkeys(np.asarray(cells, object).tolist())
        return [cell for cell in distinct if not is_null(cell)]

    def refuse(self, library: str, *names: str) -> None:
        """Raise an error if one of these options is given: the model records that."""
        for name in names:
            if (given := getattr(self, name)) is not None and (
                not isinstance(given, Mapping) or given
            ):
                raise TreegenError(
                    f"A {library} model records what {option(name)} says. Leave it out."
                )

    def column_names(self, recorded: Sequence[str], count: int) -> list[str]:
        """`recorded` is empty if the model was trained on an array."""
        if count > _MOST_COLUMNS:
            raise TreegenError(
                f"The model has {count:,} columns, and treegen takes {_MOST_COLUMNS:,}."
            )
        if self.feature_names is None and (names := list(self.table_columns)):
            if recorded:
                spaced = set(recorded).difference(names)
                names = [name for name in names if name.replace(" ", "_") in spaced]
            return replace(self, feature_names=names).column_names(recorded, count)
        if self.feature_names is None:
            if not recorded:
                self.on_note(
                    "The model has no names for its columns, so they are column_1, "
                    f"column_2 and so on. {option('feature_names')} gives others."
                )
            return list(recorded) or numbered_names(count)
        given = [str(name) for name in self.feature_names]
        if not recorded:
            if not len(given) == len(set(given)) == count:
                raise TreegenError(
                    f"{option('feature_names')} needs {count:,} different names, one "
                    "for each column that the model takes, in its order."
                )
            return given
        # LightGBM records a space as an underscore.
        spelled = {n if n in recorded else n.replace(" ", "_"): n for n in given}
        if strangers := [spelled[name] for name in spelled if name not in recorded]:
            raise TreegenError(
                f"{option('feature_names')} has {list_names(strangers)}, but the "
                f"model's columns are {list_names(recorded)}. To read one by another "
                f"name, generate the code with {option('rename')}."
            )
        return [spelled.get(name, name) for name in recorded]

    def given_categories(self, names: Sequence[str]) -> dict[int, list[Any]]:
        """The categories that the user gave, by the position of their column."""
        if strangers := [name for name in self.categories if name not in names]:
            raise TreegenError(
                f"{option('categories')} names {list_names(strangers)}, but the "
                f"model's columns are {list_names(names)}."
            )
        return {names.index(n): list(own) for n, own in self.categories.items()}

    def own_classes(
        self, count: int, recorded: Sequence[Any] | None
    ) -> tuple[Label, ...]:
        """The model's own labels. `count` is 0 if it predicts a number."""
        if count and recorded is None and self.classes is None:
            self.on_note(
                f"The model does not name its classes, so they are 0 to {count - 1}. "
                f"{option('classes')} gives others."
            )
        return as_labels(range(count) if recorded is None or not count else recorded)

    def with_given_classes(self, model: Model) -> Model:
        if self.classes is None:
            return model
        labels, count = as_labels(self.classes), len(model.classes)
        if not count:
            raise TreegenError(
                f"The model predicts a number. Leave out {option('classes')}."
            )
        if not len(labels) == len(set(labels)) == count:
            raise TreegenError(
                f"{option('classes')} needs {count:,} different labels, in the model's "
                "order."
            )
        return replace(model, classes=labels)
