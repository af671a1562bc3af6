"""Stored points come back bit for bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from towerwatch.wire.base import MAX_STEP
from towerwatch_server.metrics import codec

_WHOLE = st.integers(-MAX_STEP, MAX_STEP)
POINTS = st.lists(st.tuples(_WHOLE, _WHOLE, st.floats()), min_size=1, max_size=20).map(
    lambda rows: np.array(rows, codec.POINT)
)


@given(POINTS)
def test_a_chunk_keeps_every_bit(points):
    assert codec.decode_chunk(codec.encode_chunk(points)).tobytes() == points.tobytes()


@given(st.lists(st.dictionaries(st.integers(1, 3), POINTS, min_size=1), max_size=3))
def test_batches_give_each_series_its_points_in_order_of_arrival(batches):
    expected = {}
    for batch in batches:
        for series, points in batch.items():
            expected[series] = expected.get(series, b"") + points.tobytes()
    decoded = codec.decode_batches(map(codec.encode_batch, batches))
    assert {series: points.tobytes() for series, points in decoded.items()} == expected


@given(POINTS)
def test_a_chunks_outline_names_its_finite_extremes(points):
    outline, rows = codec.chunk_columns(points), points.tolist()
    finite = [row for row in rows if np.isfinite(row[2])]
    assert outline["non_finite"] == len(rows) - len(finite)
    for name, pick in (("low", min), ("high", max)):
        extreme = pick(finite, key=lambda row: row[2], default=(None, None, None))
        assert (outline[f"{name}_step"], outline[f"{name}_time"], outline[name]) == extreme


def test_a_training_curve_takes_under_half_its_raw_size():
    points = np.zeros(1024, codec.POINT)
    points["step"], points["time"] = np.arange(1024), 1_700_000_000_000 + 40 * np.arange(1024)
    points["value"] = np.random.default_rng(0).random(1024)
    assert len(codec.encode_chunk(points)) < points.nbytes / 2


def test_a_later_format_is_refused_and_not_misread():
    with pytest.raises(ValueError, match="unknown format"):
        codec.decode_chunk(b"\x02" + codec.encode_chunk(np.zeros(1, codec.POINT))[1:])
