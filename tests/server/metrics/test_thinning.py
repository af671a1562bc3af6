"""A thinned series has real points only, and hides neither a spike nor a non-finite value."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from towerwatch.wire.base import MAX_STEP
from towerwatch_server.metrics.codec import POINT
from towerwatch_server.metrics.thinning import thin

_STEPS = st.integers(0, 3) | st.integers(0, 100) | st.integers(-MAX_STEP, MAX_STEP)


def series_of(steps, values):
    """Each point's time is its index, which tells the points apart."""
    return np.array(list(zip(steps, range(len(steps)), values, strict=True)), POINT)


SERIES = st.lists(st.tuples(_STEPS, st.floats()), min_size=12, max_size=60).map(
    lambda rows: series_of(sorted(step for step, _ in rows), [value for _, value in rows])
)


@settings(max_examples=60)
@given(SERIES, st.integers(1, 30))
def test_the_result_is_a_bounded_subsequence_that_ends_with_the_last_point(points, most):
    kept = thin(points, most)
    assert len(kept) <= most
    assert (np.diff(kept["time"]) > 0).all()
    assert kept.tobytes() == points[kept["time"]].tobytes()
    assert kept["time"][-1] == len(points) - 1


@settings(max_examples=60)
@given(SERIES, st.integers(7, 30))
def test_seven_points_are_enough_for_the_extremes_and_each_sort_of_non_finite(points, most):
    def landmarks(values):
        finite = values[np.isfinite(values)].tolist()
        sorts = set(map(str, values[~np.isfinite(values)]))
        return min(finite, default=None), max(finite, default=None), sorts

    assert landmarks(thin(points, most)["value"]) == landmarks(points["value"])


def test_lesser_spikes_and_later_gaps_show_too():
    values = np.zeros(50_000)
    spikes, gaps = np.arange(1000, 50_000, 5000), np.arange(3000, 50_000, 5000)
    values[spikes], values[gaps] = np.arange(10) - 4.5, np.nan
    kept = thin(series_of(range(50_000), values), 200)
    assert {*spikes, *gaps} <= set(kept["step"])
