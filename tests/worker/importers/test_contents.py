"""What an import stores, and what it says about it."""

import io
import tracemalloc
from functools import partial

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.worker.importers.uploads import Import, encoded, noise, pictures, tar_of, zip_of
from towerwatch_worker.importers import packing
from towerwatch_worker.importers.job import run_import

PETS = pictures("cat", "dog")


def test_every_example_has_its_own_pixels_and_label_across_many_shards(imported, monkeypatch):
    monkeypatch.setattr(packing, "plan_shards", partial(packing.plan_shards, most_bytes=1500))
    files = pictures("cat", "dog", each=300)
    result = imported(tar_of(files))

    for source in files:
        np.testing.assert_array_equal(result.pixels(source), noise(source))
        assert result.label(source) == source[:3]
    assert [report.file for report in result.reports("shard")] == result.imported.shards
    assert max(shard.size for shard in result.imported.shards) <= 1500
    for number in range(len(result.imported.shards)):
        rows = [row for row in result.rows.values() if row.shard == number]
        assert len({row.split for row in rows}) == 1
        assert len(rows) < 20 or {row.label for row in rows} == {0, 1}


def test_files_are_judged_by_content_and_broken_ones_listed_by_name(imported):
    jpeg = encoded(noise("photo", (64, 64, 3)), "JPEG")
    good = {"cat/png.jpg": encoded(noise("a")), "cat/GIF.JPG": encoded(noise("b"), "GIF")}
    good["dog/no extension"] = jpeg
    bad = {"dog/cut.jpg": jpeg[:-500], "dog/empty.png": b"", "cat/notes.txt": b"meow"}
    result = imported(zip_of(PETS | good | bad))
    assert set(result.rows) == {*PETS, *good}
    assert result.listed == {
        ("dog/cut.jpg", "unreadable"),
        ("dog/empty.png", "not_a_picture"),
        ("cat/notes.txt", "not_a_picture"),
    }


def test_the_same_pixels_in_two_splits_or_under_two_labels_are_listed(imported):
    files = pictures("train/cat", "train/dog", "val/cat", "val/dog")
    files["val/cat/seen.bmp"] = encoded(noise("train/cat/0.png"), "BMP")
    files["train/dog/cat.png"] = files["train/cat/1.png"]
    files["train/dog/harmless copy.png"] = files["train/dog/0.png"]
    files["val/dog/other shape.png"] = encoded(noise("train/dog/1.png").reshape(8, 6))
    result = imported(zip_of(files))

    leak, conflict = sorted(result.problems, key=lambda problem: problem.file, reverse=True)
    assert (leak.file, leak.kind) == ("val/cat/seen.bmp", "duplicate_across_splits")
    assert "train/cat/0.png" in leak.message
    assert (conflict.file, conflict.kind) == ("train/dog/cat.png", "conflicting_labels")
    assert "train/cat/1.png" in conflict.message
    assert set(result.rows) == set(files)


def test_a_jpeg_is_kept_as_it_is_only_when_nothing_had_to_change(imported):
    photo = noise("photo", (80, 100, 3))
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 3
    files = {
        "cat/plain.jpg": encoded(photo, "JPEG"),
        "cat/turned.jpg": encoded(photo, "JPEG", exif=turned),
        "cat/large.jpg": encoded(noise("large", (200, 300, 3)), "JPEG"),
        "cat/with video.jpg": encoded(photo, "JPEG") + bytes(100_000),
    }
    result = imported(zip_of(PETS | files), max_side=150)

    assert {name for name, data in files.items() if data in result.record(name)} == {
        "cat/plain.jpg"
    }
    decoded = np.asarray(Image.open(io.BytesIO(files["cat/plain.jpg"])))
    np.testing.assert_array_equal(result.pixels("cat/plain.jpg"), decoded)
    np.testing.assert_array_equal(result.pixels("cat/turned.jpg"), decoded[::-1, ::-1])
    assert result.pixels("cat/large.jpg").shape == (100, 150, 3)


def test_one_colour_picture_makes_three_channels(imported):
    grey = imported(zip_of(PETS)).facts
    mixed = imported(zip_of(PETS | {"cat/red.png": encoded(noise("red", (50, 50, 3)))})).facts
    assert (grey.channels, grey.median_size) == (1, [6, 8])
    assert (mixed.channels, mixed.median_size) == (3, [6, 8])


@pytest.mark.parametrize(
    ("name", "data", "same"),
    [
        ("val/cat/renamed.bmp", encoded(noise("x"), "BMP"), True),
        ("val/cat/x.png", encoded(noise("x") ^ 1), False),
        ("val/dog/x.png", encoded(noise("x")), False),
        ("test/cat/x.png", encoded(noise("x")), False),
    ],
    ids=["name and format", "pixels", "label", "split"],
)
def test_the_fingerprint_follows_pixels_labels_and_splits(imported, name, data, same):
    files = pictures("train/cat", "train/dog", "val/cat", "val/dog")
    before = imported(zip_of(files | {"val/cat/x.png": encoded(noise("x"))}))
    after = imported(zip_of(files | {name: data}))
    assert (before.facts.fingerprint == after.facts.fingerprint) == same


def test_many_problems_arrive_in_batches(imported):
    result = imported(zip_of(PETS | {f"cat/{number}.txt": b"" for number in range(1200)}))
    assert [len(report.problems) for report in result.reports("problems")] == [500, 500, 200]


@pytest.mark.heavy
def test_memory_holds_only_a_few_files_at_a_time(tmp_path):
    files = {f"{n % 2}/{n}.bmp": encoded(noise(str(n), (64, 64, 3)), "BMP") for n in range(3000)}
    upload = tar_of(files)
    run = Import(tmp_path, upload, threads=1)
    tracemalloc.start()
    try:
        run_import(run.job, run.context)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(upload) / 3
