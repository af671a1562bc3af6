"""Slices of scans and masks, against NumPy and SciPy."""

import io

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy import ndimage

from tests.server.http.test_bad_input import ODD_TEXTS, assert_answered
from tests.server.volumes.conftest import MOSTLY_ON_SQLITE
from tests.support.fake_segmenter import add_volumes, evaluate_cases, score_epoch
from tests.support.volumes import case_of, phantom

pytestmark = MOSTLY_ON_SQLITE


def fetch(api, path, **params):
    reply = api.get(path, params=params)
    assert reply.status_code == 200, reply.text
    return Image.open(io.BytesIO(reply.content))


def numbers(picture, colours):
    """0 where it is transparent, and elsewhere the number, from 1, of its colour."""
    pixels = np.array(picture.convert("RGBA"))
    found = np.where(pixels[..., 3] == 0, 0, -1)
    for number, colour in enumerate(colours, 1):
        found[(pixels == ImageColor.getcolor(colour, "RGBA")).all(axis=-1)] = number
    return found


def hung(volume, plane, position):
    """Rows run down from the front or the top, and columns to the patient's left or back."""
    return np.rot90(volume.take(position, ("sagittal", "coronal", "axial").index(plane)))[:, ::-1]


def test_the_layers_of_an_anisotropic_case_line_up(api, submit, worker, cases):
    image, truth = phantom(7, (40, 34, 17), channels=2)
    image[..., 1] *= -1
    case, predicted = case_of(image, truth, spacing=(1, 1, 3)), np.roll(truth, 3, axis=0)
    add_volumes(api, worker, [case, case], train=1)
    run = submit()
    score_epoch(worker.claim().start(), [predicted], [[0.5, 0.5]])
    path, palette = f"{run}/examples/1/image", api.read("/palette")
    wrong = truth != predicted
    errors = wrong * (3 - 2 * (predicted == 0) - (truth == 0))
    layers = {
        "truth": (truth, palette["classes"][1:3]),
        "prediction": (predicted, palette["classes"][1:3]),
        "errors": (errors, [palette[kind] for kind in ("missed", "extra", "confused")]),
    }
    low, high = case.ranges[1]
    shown = ((case.image()[..., 1] - low) / (high - low)).clip(0, 1) * 255
    shown = {
        "axial": ndimage.zoom(shown, (1, 1, 1 / 3), order=1, grid_mode=True, mode="nearest"),
        "": shown,
    }

    inside = np.argwhere(truth == 2)[0].tolist()
    for plane, position in (
        *zip(("sagittal", "coronal", "axial"), inside, strict=True),
        ("sagittal", 39),
    ):
        stretch = 1 if plane == "axial" else 3
        for layer, (mask, colours) in layers.items():
            found = numbers(fetch(api, path, plane=plane, position=position, layer=layer), colours)
            np.testing.assert_array_equal(found, hung(mask, plane, position).repeat(stretch, 0))
        scan = fetch(api, path, plane=plane, position=position, modality="t2")
        np.testing.assert_allclose(scan, hung(shown.get(plane, shown[""]), plane, position), atol=1)

    assert fetch(api, path) == fetch(api, path, position=17 // 3, modality="t1")
    stored, fullest = "/datasets/scans/examples/1/image", np.count_nonzero(truth, (0, 1)).argmax()
    assert fetch(api, stored) == fetch(api, path, position=fullest)
    assert fetch(api, stored, size=20).size == (20, 17)
    assert fetch(api, stored, size=17, plane="coronal", layer="truth").size == (13, 17)


def test_the_patients_left_is_on_the_right_and_the_front_on_top(api, worker):
    truth = np.zeros((4, 5, 6), np.uint8)
    truth[0, -1, -1] = 1  # Leftmost, frontmost and topmost.
    add_volumes(api, worker, [case_of(np.zeros((4, 5, 6, 1)), truth)] * 2, train=1)
    path = "/datasets/scans/examples/0/image"
    for plane, corner in (("axial", [0, 3]), ("coronal", [0, 3]), ("sagittal", [0, 0])):
        assert np.argwhere(fetch(api, path, plane=plane, layer="truth")).tolist() == [corner]
    assert not np.any(fetch(api, path))


def test_an_evaluations_truth_has_the_models_colours(api, run, worker, cases, truths):
    add_volumes(api, worker, cases, 2, "other", classes=["air", "dark", "bright"])
    created = api.write(f"{run}/checkpoints/best/evaluations", {"dataset": "other"})
    assert created["warnings"] == []
    perfect = [np.uint8([0, 2, 1])[truth] for truth in truths]
    evaluate_cases(worker.claim(), perfect, [[1, 1]] * 3).end()
    path = f"/evaluations/{created['id']}/examples/4/image"
    position = np.argwhere(truths[2] == 1)[0, 2]
    for layer in ("truth", "prediction"):
        found = fetch(api, path, layer=layer, position=position)
        np.testing.assert_array_equal(found, hung(perfect[2], "axial", position))
    assert not np.any(fetch(api, path, layer="errors", position=position))


def test_what_cannot_be_shown_says_why(api, submit, worker, truths):
    run, attempt = submit(), worker.claim().start()
    for dice in (0.2, 0.9, 0.3, 0.4):
        score_epoch(attempt, truths, [[dice, dice]] * 3)
    attempt.end()
    path = f"{run}/examples/2/image"
    assert api.column(f"{run}/checkpoints", "has_masks") == [True] * 3
    assert "theirs: 2, 3, 4" in api.read(path, 404, epoch=1, layer="errors")["detail"]
    fetch(api, path, epoch=1, layer="truth")
    trained_on = f"{run}/examples/0/image"
    assert api.get(trained_on).content == api.get("/datasets/scans/examples/0/image").content
    assert "only of its validation" in api.read(trained_on, 422, layer="errors")["detail"]
    assert "slices 0 to 9" in api.read(path, 422, position=10)["detail"]
    assert "only t1" in api.read(path, 422, modality="t2")["detail"]
    assert (
        "Ask a run" in api.read("/datasets/scans/examples/0/image", 422, layer="errors")["detail"]
    )

    api.write("/datasets/scans?force=true", method="DELETE")
    assert "has been deleted" in api.read(path, 409)["detail"]
    assert api.column(f"{run}/examples", "index") == [2, 3, 4]


def test_pictures_have_no_slices(api, worker):
    worker.add_dataset(api)
    run = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 1}})["id"]
    worker.claim().start().finish()
    assert "plane" in api.refused(f"{run}/examples/0/image?plane=axial", method="GET")
    assert "plane" in api.refused("/datasets/shapes/examples/0/image?plane=axial", method="GET")
    evaluation = "/evaluations/" + api.write(f"{run}/checkpoints/best/evaluations", {})["id"]
    worker.claim().evaluate().end()
    assert "sort" in api.refused(f"{evaluation}/examples?sort=dice", method="GET")
    assert "pictures" in api.read(f"{evaluation}/examples/100/image", 404)["detail"]


@pytest.mark.slow
def test_odd_text_is_never_a_server_error(api, run):
    fields = "plane position modality layer size epoch split sort label cursor"
    for text in ODD_TEXTS:
        for owner in (run, "/datasets/scans"):
            for path in (f"{owner}/examples", f"{owner}/examples/2/image"):
                for field in fields.split():
                    assert_answered(api.get(path, params={field: text}))
    for index in (-1, 10**30):
        api.read(f"{run}/examples/{index}/image", 404)
