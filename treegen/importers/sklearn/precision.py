"""Telling whether a pipeline was fitted on float32, where that changes its answers.

XGBoost cuts exactly at training values, so a step's last bit decides those rows' side.
A fitted step does not record whether it computed in 32 bits, but the cuts show it.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from treegen.advice import Placeholder, option
from treegen.columns.arrays import Floats
from treegen.errors import TreegenError
from treegen.importers.sklearn.probing import Prober

# After a fit in 32 bits, such arithmetic gives every cut, and otherwise about half.
_LEAST_SHARE = 0.98


def require_64_bits(prober: Prober, thresholds: Mapping[int, Floats]) -> None:
    """`thresholds` are by feature, each just below one of XGBoost's cuts."""
    features = prober.features
    thresholds = {f: t for f, t in thresholds.items() if not features[f].is_discrete}
    sources = {features[at].source for at in thresholds}
    inputs = [
        replace(own, is_32_bit=at in sources) for at, own in enumerate(prober.inputs)
    ]
    narrow = replace(prober, inputs=inputs)
    with np.errstate(over="ignore"):
        # The 32-bit numbers on both sides of each cut.
        beside = {
            at: np.hstack([ends[:-1], np.nextafter(ends[:-1], np.inf)])
            .astype(np.float32)
            .tolist()
            for at, ends in narrow.pieces(thresholds).items()
        }
        in_32, in_64 = (own.outcomes(beside, thresholds) for own in (narrow, prober))
        reached = []
        for at, own in thresholds.items():
            if (
                np.searchsorted(own, in_32[at]) != np.searchsorted(own, in_64[at])
            ).any():
                cuts = np.float32(np.nextafter(own, np.inf))
                reached += np.isin(cuts, np.float32(in_32[at])).tolist()
    if reached and np.mean(reached) >= _LEAST_SHARE:
        raise TreegenError(
            "This pipeline may have been fitted on float32 columns, which its steps "
            "round differently, and that would change some answers. Give the training "
            f"frame with {option('table', Placeholder('X'))}."
        )
