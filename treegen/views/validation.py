"""What the views say about a model on test rows. `evaluation` measures it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from treegen.views.grid import Grid


class Tested(NamedTuple):
    """The test rows in a segment or bin. Without any, they have no rate or mean."""

    rows: float
    share: float
    predicted: float | None
    observed: float | None
    low: float | None
    high: float | None
    psi: float | None


class Validation(NamedTuple):
    headline: str
    grids: list[Grid]
    # Draws the plots, each as an SVG element.
    plots: Callable[[], list[str]]
    # What `drift` says: its verdict, then a sentence for each shift and check.
    drift: list[str]
    # By tree and node, for each segment or bin, and for the first root.
    tested: Mapping[tuple[int, int], Tested]
