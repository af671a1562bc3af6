"""McNemar's exact test, and the melded interval that agrees with it. Pure functions.

The interval is Fay and Lumbard's, as R's `exact2x2::mcnemarExactDP` has it. The difference is
t * (2s - 1), where t is the share of examples that changed and s the share of those that were
fixed. Each limit is a quantile of that product over the beta distributions that give t's and s's
Clopper-Pearson limits.
"""

from bisect import bisect_left

import numpy as np
import scipy  # It loads `special` at the first use, which keeps that out of the server's start.

from towerwatch.wire.comparisons import Interval

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2

_NORMAL_SCORES = np.linspace(-5.5, 5.5, 1101)
"""Where t is sampled. Its tails matter most, and these put as many points there as elsewhere."""
_WEIGHTS = np.exp(-(_NORMAL_SCORES**2) / 2)
_STEPS = 2**24


def interval(fixed: int, broken: int, examples: int) -> Interval:
    return Interval(
        low=_lower_limit(fixed, broken, examples),
        high=-_lower_limit(broken, fixed, examples),
        confidence=CONFIDENCE,
        p_value=min(1.0, 2 * _one_sided(max(fixed, broken), min(fixed, broken))),
        method="mcnemar",
    )


def _one_sided(gains: int, losses: int) -> float:
    """The chance of so many gains or more, if each change is the toss of a coin."""
    return float(scipy.special.betainc(gains, losses + 1, 0.5)) if gains else 1.0


def _lower_limit(gains: int, losses: int, examples: int) -> float:
    changed, alike = gains + losses, examples - gains - losses
    if not gains:  # Then s may be 0, and t's upper limit is all there is to it.
        return -float(scipy.special.betaincinv(changed + 1, alike, 1 - TAIL)) if alike else -1.0
    # The cautious t is its lower one for a limit above zero, and its upper one for one below.
    is_positive = _one_sided(gains, losses) < TAIL
    shape = (changed, alike + 1) if is_positive else (changed + 1, alike)
    levels = scipy.special.ndtr(_NORMAL_SCORES)
    shares = scipy.special.betaincinv(*shape, levels) if shape[1] else np.ones_like(levels)

    def limit(step: int) -> float:
        return float(shares[-1]) * (step / _STEPS - (not is_positive))

    def chance_below(step: int) -> float:
        largest_s = np.clip((1 + limit(step) / shares) / 2, 0, 1)
        chances = scipy.special.betainc(gains, losses + 1, largest_s)
        return float(np.average(chances, weights=_WEIGHTS))

    return limit(bisect_left(range(_STEPS), TAIL, key=chance_below))
