"""Imports of files that other programs wrote."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.worker.importers.uploads import zip_of

pytestmark = pytest.mark.realdata


@pytest.fixture
def data():
    if not os.environ.get("TOWERWATCH_TEST_DATA"):
        pytest.skip("TOWERWATCH_TEST_DATA is not set")
    return Path(os.environ["TOWERWATCH_TEST_DATA"])


@pytest.fixture
def formats(data):
    folders = [data / "formats" / name for name in ("exif", "images", "png")]
    return {f"{f.parent.name}/{f.name}": f.read_bytes() for d in folders for f in d.iterdir()}


def test_the_flowers_import_alike_from_zip_and_tar(imported, data, tmp_path):
    zipped, tarred = (
        imported(Path(shutil.make_archive(tmp_path / "a", kind, data, "flowers")).read_bytes())
        for kind in ("zip", "gztar")
    )
    assert zipped.imported == tarred.imported
    assert zipped.facts.classes == ["daisy", "dandelion", "roses", "sunflowers", "tulips"]
    assert len(zipped.rows) == 400
    assert zipped.facts.splits["validation"] == pytest.approx(80, abs=20)
    for source in zipped.rows:
        with Image.open(data / "flowers" / source) as original:
            if max(original.size) <= 512:
                np.testing.assert_array_equal(zipped.pixels(source), np.asarray(original))


def test_every_format_is_read_upright_and_unclipped(imported, formats):
    result = imported(zip_of(formats), max_side=300)
    assert set(result.rows) == {name for name in formats if not name.endswith("LICENSE")}

    upright = result.pixels("exif/Landscape_1.jpg").astype(int)
    assert upright.shape == (200, 300, 3)
    for orientation in range(2, 9):
        # The photos differ in the number printed on them.
        assert np.abs(result.pixels(f"exif/Landscape_{orientation}.jpg") - upright).mean() < 3

    assert (result.pixels("png/basn0g16.png") == 255).mean() < 0.05
    cmyk, rgb = (result.pixels(f"images/pil_sample_{mode}.jpg") for mode in ("cmyk", "rgb"))
    assert np.abs(cmyk.astype(int) - rgb).mean() < 30
    assert result.pixels("images/transparent.webp")[0, 0].tolist() == [255, 255, 255]


def files_in(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_a_manifest_whose_paths_have_a_lost_prefix_is_read(imported, data):
    result = imported(zip_of(files_in(data / "formats/manifest")))
    assert (result.facts.layout, result.problems) == ("manifest", [])
    assert result.facts.class_counts == {"train": [1, 1], "validation": [1, 1], "test": [1, 1]}
    assert result.label("images/TEST/goat/goat-640x427-3.jpg") == "goat"


def test_imagenet_style_shards_are_read(imported, data):
    result = imported(zip_of(files_in(data / "formats/tfrecord")))
    assert (result.facts.layout, result.facts.splits) == (
        "records",
        {"train": 512, "validation": 128},
    )
    assert "train_0" in result.sources("train")
    assert (result.facts.classes[1:4], result.problems) == (["one", "two", "three"], [])
