"""The stored formats give back what went in, and refuse what they cannot read."""

import io

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

from towerwatch.formats.arrays import read_arrays, reader_of, write_arrays
from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.formats.shards import decode_record, encode_record, raw_pixels
from towerwatch.formats.versions import FormatError
from towerwatch.wire.datasets import SPLITS

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
rows = st.builds(
    IndexRow,
    source=st.text(),
    split=st.sampled_from(SPLITS),
    label=st.integers(0, 2**31 - 1),
    shard=st.integers(0, 2**31 - 1),
    offset=st.integers(0, 2**40),
    length=st.integers(0, 2**40),
    content=st.integers(0, 2**64 - 1),
    subject=st.integers(0, 2**64 - 1),
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "file"


@seeded
@given(
    array=arrays.arrays(
        st.sampled_from([np.uint8, np.int64, np.float32]), arrays.array_shapes(min_dims=0)
    )
)
def test_arrays_keep_their_values_shape_and_type_even_as_views(path, array):
    write_arrays(path, "state", 1, {"a/b": array.T}, {"step": 3})
    read, header = read_arrays(path.read_bytes(), "state", 2)
    np.testing.assert_array_equal(read["a/b"], array.T, strict=True)
    assert header == {"step": 3}


def test_equal_content_gives_equal_bytes(path):
    write_arrays(path, "state", 1, {"a": np.ones(2), "b": np.zeros(2)}, {"x": 1, "y": 2})
    first = path.read_bytes()
    write_arrays(path, "state", 1, {"b": np.zeros(2), "a": np.ones(2)}, {"y": 2, "x": 1})
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    ("kind", "version", "reason"),
    [
        ("data set index", 3, "version 3, and this Towerwatch reads up to 2: upgrade"),
        ("state", 1, "expected a data set index file, but this is a state file"),
    ],
)
def test_a_newer_version_or_another_kind_is_refused(path, kind, version, reason):
    write_arrays(path, kind, version, {"a": np.ones(1)}, None)
    with pytest.raises(FormatError, match=reason):
        DatasetIndex.decode(path.read_bytes())


@pytest.mark.parametrize(
    "data",
    [b"", b"not safetensors", safetensors.numpy.save({"a": np.ones(1)})],
    ids=["empty", "text", "plain safetensors"],
)
def test_a_foreign_file_is_refused(data):
    with pytest.raises(FormatError, match="not a Towerwatch state file"):
        read_arrays(data, "state", 1)


@seeded
@given(rows=st.lists(rows, max_size=8))
def test_an_index_gives_back_its_rows(path, rows):
    DatasetIndex.of(rows).write(path)
    index = DatasetIndex.load(reader_of(path.read_bytes()))
    assert [index.row(number) for number in range(len(index))] == rows
    for split in SPLITS:
        assert index.members(split).tolist() == [n for n, r in enumerate(rows) if r.split == split]


@seeded
@given(st.integers(1, 160), st.integers(1, 160), st.sampled_from([(), (3,)]))
def test_a_record_gives_back_its_pixels(height, width, channels):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, *channels), np.uint8)
    record = encode_record(Image.fromarray(pixels))
    np.testing.assert_array_equal(np.asarray(decode_record(record)), pixels, strict=True)


def test_raw_records_of_the_shape_asked_for_are_read_at_once():
    pixels = np.random.default_rng(0).integers(0, 256, (3, 4, 6, 3), np.uint8)
    records = [encode_record(Image.fromarray(one)) for one in pixels]
    np.testing.assert_array_equal(raw_pixels(records, (4, 6, 3)), pixels, strict=True)
    turned = encode_record(Image.new("RGB", (4, 6)))
    assert raw_pixels([*records, turned], (4, 6, 3)) is None
    assert raw_pixels(records, (4, 6, 1)) is None
    assert raw_pixels(records, (70_000, 1, 1)) is None


def test_a_record_carries_none_of_the_sources_metadata():
    picture = Image.new("RGB", (100, 100))
    picture.info["transparency"] = (0, 0, 0)
    assert not decode_record(encode_record(picture)).has_transparency_data


def test_a_jpeg_is_stored_as_it_is():
    file = io.BytesIO()
    Image.linear_gradient("L").save(file, "JPEG")
    picture = Image.open(file)
    record = encode_record(picture, file.getvalue())
    assert record[1:] == file.getvalue()
    assert decode_record(record).tobytes() == picture.tobytes()


def test_a_record_of_an_unknown_kind_is_refused():
    with pytest.raises(FormatError, match="later Towerwatch"):
        decode_record(b"V123")
