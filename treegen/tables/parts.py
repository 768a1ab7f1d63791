"""What one block of a column becomes, and how the blocks are joined."""

from dataclasses import dataclass, field, replace

import numpy as np

from treegen.columns.arrays import Floats
from treegen.columns.schema import Column, Kind
from treegen.tables.kinds.texts import Texts


@dataclass(frozen=True)
class Guess:
    """The number format that a sample of a text column suggests."""

    column: Column
    # The sample had no decimal or thousands mark.
    whole: bool
    # The decimal mark, if the sample can be read with only one of the two.
    decimal: str | None


class Unusable:
    """Lists, bytes, durations and the like, which a tree cannot test."""


@dataclass(frozen=True, eq=False)
class Numbers:
    kind: Kind
    values: Floats
    markers: frozenset[str] = frozenset()
    from_text: bool = False
    # The text has a point, which might separate thousands as far as the sample shows.
    unproven: bool = False
    signs: tuple[str, ...] = ()


Part = Numbers | Texts | Unusable


@dataclass
class Gathered:
    """The blocks of one column. Numbers are joined as they arrive, text at the end."""

    guess: Guess | None = None
    parts: list[Part] = field(default_factory=list)
    # If there are several, the blocks disagree about the column's kind.
    part_types: set[object] = field(default_factory=set)
    markers: set[str] = field(default_factory=set)
    signs: set[str] = field(default_factory=set)
    unproven: bool = False
    # Grows in place. Joining a list of arrays would need twice the memory.
    buffer: bytearray = field(default_factory=bytearray)

    def add(self, part: Part) -> None:
        if not isinstance(part, Numbers):
            self.part_types.add(type(part))
            self.parts.append(part)
            return
        self.part_types.add((part.kind, part.from_text))
        self.markers |= part.markers
        self.signs.update(part.signs)
        self.unproven |= part.unproven
        first = self.parts[0] if self.parts else None
        if not isinstance(first, Numbers):
            self.parts.append(part)
            return
        for piece in (part,) if self.buffer else (first, part):
            self.buffer += np.ascontiguousarray(piece.values).view(np.uint8).data

    def joined(self) -> Part:
        first = self.parts[0]
        if isinstance(first, Numbers):
            values = np.frombuffer(self.buffer) if self.buffer else first.values
            markers, signs = frozenset(self.markers), tuple(sorted(self.signs))
            return replace(first, values=values, markers=markers, signs=signs)
        if Unusable in self.part_types:
            return Unusable()
        return Texts.join([part for part in self.parts if isinstance(part, Texts)])
