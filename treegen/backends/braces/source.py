"""A tree or an ensemble as one source file of a language with braces."""

from collections.abc import Callable
from typing import Any

from treegen.backends.braces.ensemble import Arithmetic, write_ensemble
from treegen.backends.braces.writer import Returns, Writer
from treegen.backends.program import EnsembleProgram, Program
from treegen.backends.rendering import render
from treegen.tree.predictor import Prediction


def write_source(
    program: Program,
    template: str,
    writer: Writer,
    arithmetic: Arithmetic,
    literal: Callable[[Prediction], str],
    returns: tuple[Returns, Returns, Returns],
    /,
    **values: Any,
) -> str:
    """`returns` is for labels, probabilities and segments. Beside a tree's `template`,
    such as go.go.j2, lies that of an ensemble: go_ensemble.go.j2."""
    if isinstance(program, EnsembleProgram):
        body = write_ensemble(program, writer, arithmetic, literal)
        return render(template.replace(".", "_ensemble.", 1), **values, **body)
    return render(template, **values, **writer.write(program, literal, *returns))
