"""The order of a list of examples."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from towerwatch_server.insights.choice import worst_first

FIGURES = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0]) | st.floats(width=32)


@given(st.lists(FIGURES, max_size=30), st.integers(0, 32), st.integers(1, 32))
def test_a_window_is_that_part_of_a_whole_stable_sort(values, start, length):
    def rank(row):
        return (0, 0) if math.isnan(values[row]) else (1, -values[row])

    expected, window = sorted(range(len(values)), key=rank), slice(start, start + length)
    assert worst_first(np.float32(values)).tolist() == expected
    assert worst_first(np.float32(values), window).tolist() == expected[window]
