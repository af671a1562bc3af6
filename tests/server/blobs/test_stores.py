"""A folder and a bucket keep the same promises."""

import random

import pytest

from towerwatch_server.backend import open_store
from towerwatch_server.blobs import s3
from towerwatch_server.blobs.store import BLOCK, put
from towerwatch_server.errors import TooLargeError
from towerwatch_server.settings import ServerSettings

KEY, OTHER = "ab" + "0" * 30, "cd" + "1" * 30


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    if request.param == "folder":
        return open_store(ServerSettings(tmp_path, blobs=(tmp_path / "my files").as_uri()))
    return open_store(ServerSettings(tmp_path, **request.getfixturevalue("bucket").settings))


@pytest.mark.parametrize("data", [b"", b"0123456789"])
def test_every_range_reads_as_a_slice(store, data):
    put(store, KEY, len(data), [data[:3], b"", data[3:]])
    for start, end in [(0, 10), (0, 1), (9, 10), (2, 7), (4, 4), (8, 99), (10, 12), (50, 60)]:
        assert store.read_at_once(KEY, len(data), start, end) == data[start:end]
        assert b"".join(store.read(KEY, len(data), start, end)) == data[start:end]


def test_a_file_of_several_parts_streams_back_in_blocks(store):
    data = random.Random(0).randbytes(s3.PART_BYTES + 12345)
    put(store, KEY, len(data), (data[at : at + 999_999] for at in range(0, len(data), 999_999)))
    blocks = list(store.read(KEY, len(data), 5, len(data) - 5))
    assert b"".join(blocks) == data[5:-5]
    assert max(map(len, blocks)) <= 2 * BLOCK


@pytest.mark.parametrize(
    ("key", "size", "start", "end"),
    [(OTHER, 4, 0, 4), (OTHER, 0, 0, 0), (KEY, 3, 0, 3), (KEY, 9, 0, 9), (KEY, 9, 6, 9)],
)
def test_a_file_that_is_missing_or_of_another_size_is_refused_before_any_block(
    store, key, size, start, end
):
    put(store, KEY, 4, [b"four"])
    for read in (store.read, store.read_at_once):
        with pytest.raises(FileNotFoundError):
            read(key, size, start, end)


def test_files_are_listed_until_deleted_and_the_label_is_not_among_them(store):
    assert store.read_label() is None
    for label in (b"first", b"second"):
        store.write_label(label)
        assert store.read_label() == label
    for key in (KEY, OTHER):
        put(store, key, 1, [b"x"])
    assert sorted(store.all_keys()) == [KEY, OTHER]
    store.delete(KEY)
    store.delete(KEY)
    assert list(store.all_keys()) == [OTHER]


@pytest.mark.parametrize("size", [10, s3.PART_BYTES + 1])
def test_an_aborted_file_is_not_there(store, size):
    writer = store.create(KEY, size + 1)
    writer.write(bytes(size))
    writer.abort()
    assert list(store.all_keys()) == []


@pytest.mark.parametrize("size", [1, 80_000 << 20, (80_000 << 20) + 1, 1 << 40, 5 << 40])
def test_parts_are_within_the_limits_of_s3(size):
    part = s3.part_bytes(size)
    assert 5 << 20 <= part <= 5 << 30
    assert part * 10_000 >= size
    assert part <= max(8 << 20, size / 10_000 + BLOCK)


def test_a_file_of_unknown_size_is_refused_before_it_runs_out_of_parts(
    tmp_path, bucket, monkeypatch
):
    monkeypatch.setattr(s3, "MOST_PARTS", 1)
    writer = open_store(ServerSettings(tmp_path, **bucket.settings)).create(KEY)
    writer.write(bytes(s3.UNSIZED_PART_BYTES))
    with pytest.raises(TooLargeError, match="Content-Length"):
        writer.write(b"x")
    assert bucket.unfinished_uploads() == [f"ab/{KEY}"]
    writer.abort()
    assert bucket.unfinished_uploads() == []
