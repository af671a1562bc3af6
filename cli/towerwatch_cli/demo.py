"""Fill a server with something to look at: scikit-learn's digits, and runs that teach a little."""

import io
import logging
import time
import zipfile
from typing import Any

from PIL import Image

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.datasets import Dataset
from towerwatch.wire.runs import Run, RunBrief

log = logging.getLogger(__name__)

DATASET = "digits"
PROJECT = "demo"

_RUNS: list[tuple[str, dict[str, Any], str]] = [
    ("baseline", {}, "Every setting is a default. The others each change one."),
    (
        "rate-too-high",
        {"optimizer": {"learning_rate": 3.0}},
        "This one goes wrong on purpose. Its findings name the layer, and offer a fork that works.",
    ),
    (
        "rate-too-low",
        {"optimizer": {"learning_rate": 1e-5}},
        "The loss is still falling when the run ends, and the layers' updates are tiny.",
    ),
    (
        "upside-down",
        {"input": {"augment": ["flip_up_down", "flip_left_right"]}},
        "Flips suit flowers and not digits: look at 2 and 5, and 6 and 9, in the confusion matrix.",
    ),
    (
        "two-towers",
        {"towers": 2, "device": "cpu"},
        "Each batch is split between two devices. Only dropout's noise differs from the baseline.",
    ),
]


def seed_demo(server: str, token: str) -> None:
    """What an earlier start has already added is left as it is."""
    api = Api(server, token)
    try:
        _import_digits(api)
        present = {run.name for run in api.items("/runs", RunBrief, project=PROJECT)}
        for name, changes, notes in _RUNS:
            if name not in present:
                spec = {"dataset": DATASET, **changes}
                run = {"name": name, "project": PROJECT, "notes": notes, "spec": spec}
                api.create("/runs", Run, run)
    except TowerwatchError as error:
        log.error("The demo could not be set up: %s", error)
    else:
        log.info("The demo's %d runs are at %s", len(_RUNS), server)


def digits_archive() -> bytes:
    """The UCI set of handwritten digits (Alpaydin and Kaynak), as a zip of class folders."""
    from sklearn.datasets import load_digits

    digits, archive = load_digits(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as folders:
        for number, (pixels, label) in enumerate(zip(digits.images, digits.target, strict=True)):
            with folders.open(f"{label}/{number:04d}.png", "w") as file:
                Image.fromarray((pixels * 255 / 16).round().astype("uint8")).save(file, "PNG")
    return archive.getvalue()


def _import_digits(api: Api) -> None:
    dataset = next((one for one in api.items("/datasets", Dataset) if one.name == DATASET), None)
    if dataset is None or dataset.state == "failed":
        archive = digits_archive()
        upload = api.upload("digits.zip", [archive], len(archive))
        dataset = api.create("/datasets", Dataset, {"name": DATASET, "upload": upload.id})
    while dataset.state == "importing":
        time.sleep(0.2)
        dataset = api.get(route("datasets", DATASET), Dataset)
    if dataset.error:
        raise TowerwatchError(dataset.error)
