"""A segmenter's predictions: their items and masks."""

import pytest

from tests.server.volumes.conftest import MOSTLY_ON_SQLITE
from tests.support.fake_segmenter import segment
from tests.support.server import checked

pytestmark = MOSTLY_ON_SQLITE


@pytest.fixture
def upload(api):
    return checked(api.post("/uploads", content=b"scans"))["id"]


def test_each_item_has_a_mask_or_says_why_not(server, api, run, upload, worker):
    size = api.read(run)["size_bytes"]
    created = api.write(f"{run}/checkpoints/best/predictions", {"upload": upload})
    items, attempt = f"/predictions/{created['id']}/items", worker.claim()
    mask = bytes(range(256)) * 40
    segment(attempt, 0, 'in/../a "b"\r\n猫.NII.gz', mask)
    segment(attempt, 1, "notes.txt")
    assert "has not made item 2" in api.read(f"{items}/2/mask.nii.gz", 409)["detail"]
    segment(attempt, 2, "猫", b"another")
    attempt.end()

    first, second, _ = api.items(items, limit=2)
    assert (first["shape"], first["structures"][0]["name"]) == ([4, 5, 6], "bright")
    assert (second["index"], second["error"], second["structures"]) == (1, "It is text.", [])
    assert "It is text." in api.read(f"{items}/1/mask.nii.gz", 404)["detail"]
    assert "0 to 2" in api.read(f"{items}/3/mask.nii.gz", 404)["detail"]
    api.read(f"{items}/{2**70}/mask.nii.gz", 422)

    path = f"{items}/0/mask.nii.gz"
    whole = api.get(path)
    assert whole.content == mask
    assert whole.headers["Content-Disposition"] == 'attachment; filename="a_b_mask.nii.gz"'
    assert api.get(path, headers={"Range": "bytes=300-"}).content == mask[300:]
    assert api.get(path, headers={"If-None-Match": whole.headers["ETag"]}).status_code == 304
    assert '"mask.nii.gz"' in api.get(f"{items}/2/mask.nii.gz").headers["Content-Disposition"]

    assert api.read(run)["size_bytes"] > size + len(mask)
    api.write(items.removesuffix("/items"), method="DELETE")
    server.clean()
    assert mask not in server.stored_files()


def test_a_classifiers_options_are_refused(api, run, upload):
    path = f"{run}/checkpoints/best"
    asked = {"upload": upload, "top": 5, "embedding": True}
    assert set(api.refused(f"{path}/predictions", asked)) == {"top", "embedding"}
    assert "tta" in api.refused(f"{path}/predictions", {"upload": upload, "tta": "ten_crop"})
    assert "tta" in api.refused(f"{path}/evaluations", {"tta": "ten_crop"})
    api.write(f"{path}/predictions", {"upload": upload, "tta": "flips", "embedding": False}, 202)
