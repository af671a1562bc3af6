"""Listing a data set's examples and showing their pictures."""

import io

import numpy as np
from PIL import Image

from tests.support import datasets
from tests.support.server import checked
from towerwatch.wire.reports import Imported


def pixels_of(reply):
    return np.asarray(Image.open(io.BytesIO(reply.raise_for_status().content), formats=["PNG"]))


def test_examples_are_listed_by_split_and_label(api, worker):
    worker.add_dataset(api, count=20, classes=3, train=12)
    path = "/datasets/shapes/examples"
    assert api.column(path, "index", limit=7) == list(range(20))
    assert list(api.items(path, split="validation", label="class1", limit=2)) == [
        {"index": n, "source": f"{n}.png", "split": "validation", "label": "class1"}
        for n in (13, 16, 19)
    ]
    assert "Did you mean" in api.refused(f"{path}?label=clas1", method="GET")["label"]


def test_a_picture_has_the_stored_pixels_or_is_a_thumbnail(api, worker):
    worker.add_dataset(api)
    pixels, _ = datasets.noisy_patterns(160, 3)
    for index in (0, 79, 80, 159):
        shown = pixels_of(api.get(f"/datasets/shapes/examples/{index}/image"))
        np.testing.assert_array_equal(shown, pixels[index])
    assert pixels_of(api.get("/datasets/shapes/examples/0/image?size=4")).shape == (4, 4)
    for index in (-1, 160, 2**70):
        assert "0 to 159" in api.read(f"/datasets/shapes/examples/{index}/image", 404)["detail"]


def test_a_cached_picture_is_not_confirmed_for_a_version_in_another_order(api, worker):
    def import_version(pixels):
        """Renamed files are shuffled differently, and the fingerprint ignores names."""
        upload = checked(api.post("/uploads", content=b"zip"))
        api.write("/datasets", {"name": "shapes", "upload": upload["id"]})
        attempt = worker.claim()
        files = datasets.store(attempt, pixels, np.array([0, 1, 1, 0]), train=2)
        facts = files.facts.model_copy(update={"fingerprint": "the same"})
        attempt.report(Imported(facts=facts, index=files.index, shards=files.shards))
        attempt.end()

    path, (pixels, _) = "/datasets/shapes/examples/0/image", datasets.noisy_patterns(4, 2)
    import_version(pixels)
    cached = {"If-None-Match": api.get(path).headers["ETag"]}
    assert api.get(path, headers=cached).status_code == 304
    assert api.get(f"{path}?size=4", headers=cached).status_code == 200
    import_version(pixels[::-1])
    np.testing.assert_array_equal(pixels_of(api.get(path, headers=cached)), pixels[3])
