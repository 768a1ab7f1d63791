"""Curves that turn a model's own number into a calibrated probability."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from treegen.columns.arrays import Floats
from treegen.tree.links import Link


@dataclass(frozen=True)
class Sigmoid:
    """Platt's `1 / (1 + exp(a * x + b))`."""

    a: float
    b: float

    def apply(self, x: Floats) -> Floats:
        return Link.SIGMOID.apply(-(self.a * x + self.b))

    @property
    def steepest(self) -> float:
        return abs(self.a) / 4

    @property
    def is_sound(self) -> bool:
        return math.isfinite(self.a) and math.isfinite(self.b)


@dataclass(frozen=True)
class Curve:
    """Straight lines between rising points, and level beyond both ends."""

    inputs: tuple[float, ...]
    outputs: tuple[float, ...]

    def apply(self, x: Floats) -> Floats:
        shares: Floats = np.interp(x, self.inputs, self.outputs)
        return shares

    @property
    def slopes(self) -> list[float]:
        """Of each line between two points."""
        return list((np.diff(self.outputs) / np.diff(self.inputs)).tolist())

    @property
    def steepest(self) -> float:
        return max(self.slopes, default=0.0)

    @property
    def is_sound(self) -> bool:
        return (
            0 < len(self.inputs) == len(self.outputs)
            and all(map(math.isfinite, self.inputs))
            and all(low < high for low, high in pairwise(self.inputs))
            and all(low <= high for low, high in pairwise((0, *self.outputs, 1)))
        )


Calibration = Sigmoid | Curve
