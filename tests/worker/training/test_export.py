"""The download stands alone: stock Keras, Pillow and the card give the reported scores."""

import json
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import ExifTags, Image
from sklearn.metrics import confusion_matrix

from tests.support.datasets import train_job
from tests.worker.training.runs import last_checkpoint, succeed
from towerwatch.formats.confusion_cells import matrix_of
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.shards import decode_record
from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.protocol import DatasetFiles, ImportJob
from towerwatch_worker.tasks.preprocessing import preprocess
from towerwatch_worker.training.records import Records

pytestmark = pytest.mark.heavy

SCRIPT = Path(__file__).parents[3] / "examples" / "predict_with_card.py"
WITHOUT_TOWERWATCH = """
import runpy, sys
sys.modules.update(towerwatch=None, towerwatch_worker=None)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def write_picture(stem, number, random):
    """Every size, depth and orientation that preprocessing has a step for. The class is noise."""
    height, width = random.integers(10, 90, 2)
    blotches = Image.fromarray(random.integers(0, 256, (3, 3, 4), np.uint8))
    picture = blotches.resize((width, height), Image.Resampling.NEAREST)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = number % 8 + 1
    match number % 5:
        case 0:
            picture.convert("RGB").save(f"{stem}.jpg", exif=exif)
        case 1:
            picture.save(f"{stem}.png")
        case 2:
            Image.fromarray(np.asarray(picture)[..., 0] * np.uint16(257)).save(f"{stem}.png")
        case 3:
            picture.convert("RGB").quantize(4).save(f"{stem}.gif", transparency=0)
        case 4:
            picture.convert("L").save(f"{stem}.png", exif=exif)


def import_pictures(bench, folder):
    random = np.random.default_rng(0)
    for number in range(90):
        split, label = ("train", "validation")[number % 2], "abü"[number % 3]
        stem = folder / split / label / str(number)
        stem.parent.mkdir(parents=True, exist_ok=True)
        write_picture(stem, number, random)
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for file in folder.glob("*/*/*"):
            archive.write(file, file.relative_to(folder))
    upload = bench.put((folder / "all.zip").read_bytes())
    options = ImportOptions(max_side=40)
    job = ImportJob(dataset="mixed", filename="all.zip", upload=upload, options=options)
    (imported,) = succeed(bench, job).reports("imported")
    return DatasetFiles(facts=imported.facts, index=imported.index, shards=imported.shards)


@pytest.mark.slow
@pytest.mark.parametrize("channels", [3, 1])
def test_the_model_and_its_card_reproduce_validation_from_the_files(bench, tmp_path, channels):
    dataset = import_pictures(bench, tmp_path)
    shape = {"size": [12, 18], "channels": channels}
    job = train_job(dataset, input=shape, towers=2, batch_size=8, epochs=4, model={"width": 8})
    checkpoint = last_checkpoint(succeed(bench, job))
    scores, card = checkpoint.scores, checkpoint.scores.card
    (tmp_path / "model.keras").write_bytes(bench.path(scores.model).read_bytes())
    (tmp_path / "card.json").write_text(card.model_dump_json(), encoding="utf-8")

    index = DatasetIndex.decode(bench.path(dataset.index).read_bytes())
    files = [index.row(example).source for example in index.members("validation")]
    command = [sys.executable, "-c", WITHOUT_TOWERWATCH, SCRIPT, "model.keras", "card.json"]
    output = subprocess.check_output([*command, *files], cwd=tmp_path, text=True)
    answers = [json.loads(line) for line in output.splitlines()]

    assert [answer["file"] for answer in answers] == files
    truth = [Path(file).parent.name for file in files]
    predicted = [answer["class"] for answer in answers]
    assert (len(truth), len(set(predicted))) == (45, 3)
    matrix = matrix_of(scores.confusion)
    assert np.array_equal(matrix, confusion_matrix(truth, predicted, labels=card.classes))
    assert np.mean(np.equal(truth, predicted)) == card.metrics["val/accuracy"]
    assert (card.input.shape, card.output.shape) == ([None, 12, 18, channels], [None, 3])
    assert (card.origin.run, card.origin.step, card.origin.epoch) == (job.run, 24, 4)
    assert card.origin.fingerprint == dataset.facts.fingerprint

    # Equal predictions could hide a small slip in the card, so compare the pixels as well.
    with mock.patch.dict(sys.modules, keras=mock.Mock()):  # Spares this process TensorFlow.
        prepare = runpy.run_path(str(SCRIPT))["prepare"]
    records = Records(dataset, bench.context()).read(index.members("validation"))
    for file, record in zip(files, records, strict=True):
        trained_on = preprocess(decode_record(record), job.spec.input)
        assert np.array_equal(prepare(tmp_path / file, card.model_dump()), trained_on), file
