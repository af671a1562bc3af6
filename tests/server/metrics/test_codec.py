"""Stored points come back bit for bit, or are refused as damaged."""

import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towerwatch.formats.versions import FormatError
from towerwatch.wire.base import MAX_STEP
from towerwatch_server.metrics import codec, sealing, tables

_WHOLE = st.integers(-MAX_STEP, MAX_STEP)
POINTS = st.lists(st.tuples(_WHOLE, _WHOLE, st.floats()), min_size=1, max_size=20).map(
    lambda rows: np.array(rows, codec.POINT)
)
ANY_BITS = st.lists(st.binary(min_size=24, max_size=24), min_size=1, max_size=20).map(
    lambda rows: np.frombuffer(b"".join(rows), codec.POINT)
)
"""NaNs with payloads, and steps and times whose differences overflow."""

FORMS = {
    "chunk": (codec.encode_chunk, codec.decode_chunk),
    "batch": (
        lambda points: codec.encode_batch({7: points}),
        lambda data: codec.decode_batches([data])[7],
    ),
}
EACH_FORM = pytest.mark.parametrize(("encode", "decode"), FORMS.values(), ids=FORMS)


@EACH_FORM
@settings(max_examples=50)
@given(points=POINTS | ANY_BITS)
def test_every_bit_is_kept(encode, decode, points):
    assert decode(encode(points)).tobytes() == points.tobytes()


@EACH_FORM
@settings(max_examples=10)
@given(points=POINTS | ANY_BITS, extra=st.binary(min_size=1))
def test_bytes_cut_short_anywhere_or_run_on_are_refused(encode, decode, points, extra):
    data = encode(points)
    for damaged in (data + extra, *(data[:end] for end in range(len(data)))):
        with pytest.raises(FormatError):
            decode(damaged)


@EACH_FORM
@settings(max_examples=10)
@given(points=POINTS | ANY_BITS, flip=st.integers(1, 255))
def test_a_changed_byte_never_gives_other_points(encode, decode, points, flip):
    data = encode(points)
    for at in range(len(data)):
        with suppress(FormatError):  # Deflate has a few bits that mean nothing.
            read = decode(data[:at] + bytes([data[at] ^ flip]) + data[at + 1 :])
            assert read.tobytes() == points.tobytes()


@given(st.lists(st.dictionaries(st.integers(1, 3), POINTS, min_size=1), max_size=3))
def test_batches_give_each_series_its_points_in_order_of_arrival(batches):
    expected = {}
    for batch in batches:
        for series, points in batch.items():
            expected[series] = expected.get(series, b"") + points.tobytes()
    decoded = codec.decode_batches(map(codec.encode_batch, batches))
    assert {series: points.tobytes() for series, points in decoded.items()} == expected


@given(POINTS)
def test_a_chunks_row_has_its_finite_extremes(points):
    row, finite = codec.chunk_columns(points), list(filter(np.isfinite, points["value"]))
    assert (row["low"], row["high"]) == (min(finite, default=None), max(finite, default=None))


def test_a_training_curve_takes_under_half_its_raw_size():
    points = np.zeros(1024, codec.POINT)
    points["step"], points["time"] = np.arange(1024), 1_700_000_000_000 + 40 * np.arange(1024)
    points["value"] = np.random.default_rng(0).random(1024)
    assert len(codec.encode_chunk(points)) < points.nbytes / 2


def test_a_later_format_is_refused_and_not_misread():
    with pytest.raises(FormatError, match="format version 2"):
        codec.decode_chunk(b"\x02" + codec.encode_chunk(np.zeros(1, codec.POINT))[1:])


def test_a_chunk_with_part_of_a_point_is_refused():
    with pytest.raises(FormatError):
        codec.decode_chunk(b"\x01" + zlib.compress(bytes(25)))


@pytest.mark.parametrize("table", [tables.pending_batches, tables.chunks], ids=str)
def test_whoever_reads_damaged_points_is_told_so(server, api, track, table):
    run = track()
    api.log(run, "loss", [3, 2, 1])
    with server.backend.db.write() as tx:
        if table is tables.chunks:
            sealing.seal(tx, tx.one(tables.series.select()).run_id)
        tx.execute(table.update().values(data=tx.one(table.select()).data[:-8]))
    assert "points is damaged" in api.read(f"{run}/series", 500, name="loss")["detail"]
