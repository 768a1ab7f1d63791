"""`show`, which can first test the model on a table."""

from dataclasses import fields
from functools import partial
from typing import Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.files import FilePath
from treegen.tree.ensemble import Model
from treegen.views.show import show as show_view


def show(
    tree: Model, output: FilePath | None = None, *, test: Any = None, **options: Any
) -> Any:
    """Write a view of a model to `output`, or else return it: text, or bytes.

    The keywords are the options of `treegen show`. `test` is a table on which to
    validate the model. It takes `label`, `weight`, `count` and the reading options.
    """
    from treegen.tables.options import ReadingOptions

    names = ["label", "weight", "count", "no_header"]
    names += [field.name for field in fields(ReadingOptions)]
    for_test = {name: options.pop(name) for name in names if name in options}
    if test is None:
        for name in for_test:
            raise TreegenError(f"{option(name)} is for the table of {option('test')}.")
        return show_view(tree, output, **options)
    from treegen.evaluation.validation.validate import validate

    judge = partial(validate, source=test, **for_test)
    return show_view(tree, output, validate=judge, **options)
