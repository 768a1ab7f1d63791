"""C where `double` has 32 bits, as on an ATmega328P."""

import math

import numpy as np

from treegen.backends.program import EnsembleProgram, Program
from treegen.columns.schema import Kind
from treegen.tree.answers import as_numbers
from treegen.tree.ensemble import Ensemble
from treegen.tree.nodes import Leaf, ThresholdSplit

_LARGEST = float(np.finfo(np.float32).max)


def threshold_literal(macro: str, threshold: float) -> str:
    """`macro(wide, narrow)`, where the literal would round to the wrong side."""
    if not _moves(threshold):
        return repr(threshold)
    below = np.float32(_narrowed(threshold))
    if float(below) > threshold:
        with np.errstate(over="ignore"):
            below = np.nextafter(below, np.float32(-math.inf))
    return f"{macro}({threshold!r}, {str(below).replace('inf', 'INFINITY')})"


def has_moving_threshold(program: Program) -> bool:
    splits = (n for n in program.model.nodes if isinstance(n, ThresholdSplit))
    return any(_moves(split.threshold) for split in splits)


def narrow_fault(program: Program) -> str:
    """Why the code would be wrong with a 32-bit double. Empty if it would be right."""
    model = program.model
    if isinstance(program, EnsembleProgram):
        if not program.is_card:
            return "an ensemble needs 64 to add up its scores"
        if _may_change_a_label(program.model):
            return "that could round a score across the cutoff"
    if any(column.kind is Kind.DATE for column in model.columns):
        return "that rounds a date's seconds by up to two minutes"
    for marker in (n for column in model.columns for n in column.missing_numbers):
        if _narrowed(marker) != marker:
            return f"that cannot hold {marker!r}, which means missing"
    for node in () if model.classes else program.original.for_labels.nodes:
        if isinstance(node, Leaf) and abs(as_numbers(node.answer)[0]) > _LARGEST:
            return "that cannot hold the predictions"
    if has_moving_threshold(program) and not program.options.enums:
        return "that moves thresholds. Generate the header again with --enums"
    return ""


def _may_change_a_label(card: Ensemble) -> bool:
    """A score is the base and a whole number of steps, give or take its rounding."""
    if card.cutoff is None:
        return False
    if card.decimals is None:
        return True
    step, reach = 10.0**-card.decimals, float(card.reach()[0])
    if step == 1 and card.start[0] % 1 == card.cutoff.value % 1 == 0:
        return reach >= 2**24
    gap = abs(math.remainder(card.cutoff.value - card.start[0], step))
    return gap <= (len(card.members) + 2) * reach * 2.0**-23


def _moves(threshold: float) -> bool:
    """Whether 32 bits put some value on the other side of the threshold.

    Rounding down is harmless, since no 32-bit number lies in between.
    """
    # The literal's digits may be a little above the 64-bit number, and break a tie.
    highest = math.nextafter(threshold, math.inf)
    return math.isfinite(threshold) and not (
        -_LARGEST <= _narrowed(highest) <= threshold
        and (_narrowed(threshold) != 0 or threshold == 0)
    )


def _narrowed(number: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(number))
