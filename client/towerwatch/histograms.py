"""Count a tensor's values in equal bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.weight_stats import HISTOGRAM_BINS, Histogram

_AT_ONCE = 1 << 16
"""Few enough for their doubles to stay in the processor's cache."""


def histogram(tensor: NDArray[Any]) -> Histogram:
    """`np.histogram` is several times slower, and refuses a range of few float32 values."""
    values = tensor.reshape(-1)
    if not (finite := np.isfinite(values)).all():
        values = values[finite]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    counts = np.zeros(HISTOGRAM_BINS + 1, np.int64)
    if low == high:
        counts[HISTOGRAM_BINS // 2] = len(values)
    else:
        for start in range(0, len(values), _AT_ONCE):
            places = np.subtract(values[start : start + _AT_ONCE], low, dtype=np.float64)
            places *= HISTOGRAM_BINS / (high - low)
            counts += np.bincount(places.astype(np.intp), minlength=len(counts))
        counts[-2] += counts[-1]  # The last bin has its upper edge too.
    return Histogram(low=low, high=high, counts=counts[:-1].tolist())
