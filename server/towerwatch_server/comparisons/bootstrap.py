"""A mean difference's interval and p-value, by drawing whole subjects again. Pure functions.

The plain percentile interval is too narrow for the ten or twenty cases that often validate a
segmenter. So its percentiles move outwards, to where they would give Student's interval for normal
data: Hesterberg's expanded percentile interval. The p-value is the level at which it reaches zero.
"""

import math

import numpy as np
import scipy
from numpy.typing import NDArray

from towerwatch.wire.comparisons import Interval
from towerwatch_server.comparisons.mcnemar import CONFIDENCE, TAIL

FEWEST_SUBJECTS = 6
"""Five all fall on one side by chance once in 16 times, so fewer can show nothing at 95%."""

_RESAMPLES = 9999
_BATCHES = 99
_MOST_RESAMPLED = 1000
"""With more subjects the resampled means are as good as normal, and their spread has a formula."""


def interval(sums: NDArray[np.float64], sizes: NDArray[np.int64]) -> Interval | None:
    """From each subject's sum of differences and number of examples. Examples weigh alike."""
    if len(sums) < FEWEST_SUBJECTS:
        return None
    degrees = len(sums) - 1
    widening = math.sqrt(len(sums) / degrees)
    score = widening * float(scipy.special.stdtrit(degrees, TAIL))
    limits = _resampled if len(sums) <= _MOST_RESAMPLED else _in_the_limit
    low, high, score_of_zero = limits(sums, sizes, score)
    p_value = min(1.0, 2 * float(scipy.special.stdtr(degrees, score_of_zero / widening)))
    if (changed := int(np.count_nonzero(sums))) < FEWEST_SUBJECTS:
        # No resample can have a sign that none of so few has, however many others stayed alike.
        low, high = min(low, 0.0), max(high, 0.0)
        p_value = max(p_value, min(1.0, 2 * 0.5**changed))
    return Interval(low=low, high=high, confidence=CONFIDENCE, p_value=p_value, method="bootstrap")


def _resampled(
    sums: NDArray[np.float64], sizes: NDArray[np.int64], score: float
) -> tuple[float, float, float]:
    """The limits at a negative normal score and at its opposite, and the score that gives zero."""
    random, shape = np.random.default_rng(0), (_RESAMPLES // _BATCHES, len(sums))
    draws = (random.integers(len(sums), size=shape) for _ in range(_BATCHES))
    means = np.sort(np.concatenate([sums[one].sum(1) / sizes[one].sum(1) for one in draws]))
    # Limits and p-value count the same ranks, with no interpolation, so they cannot disagree.
    rank = int(scipy.special.ndtr(score) * (_RESAMPLES + 1))
    beyond_zero = min(np.count_nonzero(means <= 0), np.count_nonzero(means >= 0))
    score_of_zero = scipy.special.ndtri((beyond_zero + 1) / (_RESAMPLES + 1))
    return float(means[rank - 1]), float(means[-rank]), float(score_of_zero)


def _in_the_limit(
    sums: NDArray[np.float64], sizes: NDArray[np.int64], score: float
) -> tuple[float, float, float]:
    mean = float(sums.sum() / sizes.sum())
    spread = math.sqrt(np.square(sums - mean * sizes).sum()) / float(sizes.sum())
    if not spread:
        return mean, mean, -math.inf if mean else 0.0
    return mean + score * spread, mean - score * spread, -abs(mean) / spread
