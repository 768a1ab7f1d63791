"""A threshold for 32-bit floats is the last 64-bit float that passes their test."""

import numpy as np
import pytest

from treegen.importers.building import thresholds_for_32_bits


@pytest.mark.parametrize(
    ("strict", "passes"), [(True, np.less), (False, np.less_equal)]
)
def test_each_threshold_passes_and_the_next_float_fails(strict, passes):
    bits = np.random.default_rng(0).integers(2**32, size=10_000, dtype=np.uint32)
    limits = bits.view(np.float32)
    largest = np.finfo(np.float32).max
    limits = np.float32([*limits[np.isfinite(limits)], 0, 1e-45, 1, largest, -largest])
    found = thresholds_for_32_bits(limits, strict=strict)
    with np.errstate(over="ignore"):
        assert passes(np.float32(found), limits).all()
        assert not passes(np.float32(np.nextafter(found, np.inf)), limits).any()
