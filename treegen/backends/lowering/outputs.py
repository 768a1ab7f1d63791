"""The public functions of generated code, which give the model's outputs.

Writers, templates and the drivers of `verify` walk this list. They know the five
shapes that a function can return, and not which outputs there are.
"""

from collections import Counter
from typing import Literal, NamedTuple

from treegen.backends.lowering.comments import Notes, leaf_notes, rows_note
from treegen.backends.program import Program, TreeProgram
from treegen.tree.model import Tree

# A label or number; a probability for each class; a segment and its rule; a base, each
# column's contribution and the reasons; or an array.
Shape = Literal["label", "shares", "explanation", "attribution", "numbers"]


class PublicFunction(NamedTuple):
    # The kind of its first output. An ensemble's templates fill an array of numbers
    # by calling a private function of this name.
    kind: str
    # What its name adds to that of the main function, as in predict_proba.
    suffix: str
    returns: Shape
    # What it gives, for its documentation. It follows "the".
    summary: str
    # How many outputs of that kind it gives.
    size: int

    @property
    def explains(self) -> bool:
        return self.suffix == "explain"

    def snake_name(self, main: str) -> str:
        """Its name in Python and Rust, where the main function is called `main`."""
        if self.explains:
            return self.suffix
        return f"{main}_{self.suffix}" if self.suffix else main


_BY_KIND: dict[str, tuple[str, Shape, str]] = {
    "probability": ("proba", "shares", "probability of each class"),
    "segment": ("explain", "explanation", "row's segment and its rule"),
    "contribution": (
        "explain",
        "attribution",
        "contribution of each column, and the main reasons",
    ),
    "score": ("raw", "numbers", "scores that come before the link"),
}
_FOR_ONE_SCORE: dict[str, tuple[str, Shape, str]] = {
    **_BY_KIND,
    "score": ("raw", "numbers", "raw score, in a list of one"),
}


def public_functions(program: Program) -> list[PublicFunction]:
    """Together they give `program.outputs` and then `program.scores`, in order."""
    subject = "label of" if program.learned.classes else "prediction for"
    sizes = Counter(output.kind for output in [*program.outputs, *program.scores])
    kinds = _FOR_ONE_SCORE if sizes["score"] == 1 else _BY_KIND
    return [
        PublicFunction("prediction", "", "label", f"{subject} one row", 1),
        *(
            PublicFunction(kind, *kinds[kind], size)
            for kind, size in sizes.items()
            if kind in kinds
        ),
    ]


def tree_for(
    program: TreeProgram, function: PublicFunction, *, ascii_only: bool = False
) -> tuple[Tree, Notes]:
    """The smallest tree that gives a function's answers, and its leaves' comments."""
    if function.returns == "label":
        return program.label_tree, leaf_notes(program.label_tree, ascii_only=ascii_only)
    is_shares = function.returns == "shares"
    return program.proba_tree if is_shares else program.segment_tree, rows_note
