"""What a leaf answers."""

from typing import NamedTuple

from treegen.tree.per_class import PerClass


class ClassAnswer(NamedTuple):
    # A position in the tree's classes.
    label: int
    # One for each class. Empty in a tree that was simplified for its labels.
    probabilities: PerClass = ()


class NumberAnswer(NamedTuple):
    # One, or in a member of an ensemble, one for each score.
    values: tuple[float, ...]


Answer = ClassAnswer | NumberAnswer


def as_class(answer: Answer) -> ClassAnswer:
    """For code that only classification trees reach."""
    assert isinstance(answer, ClassAnswer)
    return answer


def as_numbers(answer: Answer) -> tuple[float, ...]:
    """For code that only trees of numbers reach."""
    assert isinstance(answer, NumberAnswer)
    return answer.values


def without_probabilities(answer: Answer) -> Answer:
    return ClassAnswer(answer.label) if isinstance(answer, ClassAnswer) else answer
