"""A real worker's predictions and evaluations, against validation, Keras and scikit-learn."""

import csv
import io
import json
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, log_loss

from tests.support.cluster import Cluster
from tests.support.datasets import noisy_patterns
from tests.support.server import checked
from tests.support.waiting import wait_for

pytestmark = pytest.mark.heavy

CLASSES = ["=a", "b", "猫"]
SPEC = {
    "dataset": "patterns",
    "epochs": 1,
    "batch_size": 8,
    "input": {"size": 16, "augment": "none"},
    # The cosine head is the one whose export is not the model that trained.
    "model": {
        "name": "resnet_v2",
        "blocks": [1],
        "width": 2,
        "head": "cosine",
        "norm_momentum": 0.1,
    },
    "validation": {"batch_size": 7, "crop": 0.9},
}
JUNK = [".DS_Store", "__MACOSX/a/._1.jpg", "Thumbs.db", ".ipynb_checkpoints/1.jpg"]
STOCK_KERAS = """
import sys, keras, numpy
model = keras.saving.load_model(sys.argv[1])
both = keras.Model(model.inputs[0], [model.outputs[0], model.get_layer("head.embedding").output])
numpy.savez(sys.argv[2], *[output.numpy() for output in both(numpy.load(sys.argv[2])["pixels"])])
"""


def encoded(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def odd_file(number, pixels):
    """Each is named .jpg, and most are larger than the data set's `max_side`."""
    picture = Image.fromarray(pixels).resize((30 + 9 * number % 90, 100))
    colour = ImageOps.colorize(picture, "navy", "orange")
    exif = Image.Exif()
    exif[0x0112] = 2 + number % 7
    translucent = Image.merge("RGBA", [*colour.split(), ImageOps.mirror(picture)])
    deep = Image.fromarray(np.asarray(picture).astype(np.uint16) * 257)
    return [
        encoded(colour, "JPEG", exif=exif),
        encoded(translucent, "PNG"),
        encoded(deep, "PNG"),
        encoded(colour.convert("CMYK"), "JPEG"),
        encoded(colour.convert("P"), "GIF"),
        encoded(colour.resize((70, 72)), "JPEG"),
        encoded(colour.resize((9, 12)), "PNG"),
    ][number // 3 % 7]


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return archive.getvalue()


@pytest.fixture(scope="module")
def files():
    examples = enumerate(zip(*noisy_patterns(48 + 24, classes=3), strict=True))
    return {
        f"{'train' if n < 48 else 'val'}/{CLASSES[label]}/{n}.jpg": odd_file(n, pixels)
        for n, (pixels, label) in examples
    }


@pytest.fixture(scope="module")
def validation(files):
    return {name: data for name, data in files.items() if name.startswith("val/")}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, files):
    with Cluster(tmp_path_factory.mktemp("inference")) as started:
        started.worker = started.start_worker()
        started.add_dataset("patterns", zipped(files), max_side=80)
        started.run = started.submit(SPEC)
        started.reaches(started.run, "succeeded")
        yield started


def start_prediction(cluster, data, **fields):
    upload = checked(cluster.api.post("/uploads", content=data, params={"filename": "mine"}))
    path = f"{cluster.run}/checkpoints/best/predictions"
    return "/predictions/" + cluster.api.write(path, {"upload": upload["id"], **fields})["id"]


def ended(cluster, job):
    wait_for(lambda: cluster.api.read(job)["ended_at"], "the job to end", 300)
    return cluster.api.read(job)


def succeeded(cluster, job):
    found = ended(cluster, job)
    assert found["state"] == "succeeded", found["error"]
    return found


def evaluated(cluster, **fields):
    created = cluster.api.write(f"{cluster.run}/checkpoints/best/evaluations", fields)
    job = f"/evaluations/{created['id']}"
    return job, succeeded(cluster, job)["metrics"]


def probabilities_of(item):
    by_label = {one["label"]: one["probability"] for one in item["top"]}
    return [by_label[name] for name in CLASSES]


def label_of(source):
    return CLASSES.index(source.split("/")[-2])


@pytest.fixture(scope="module")
def prediction(cluster, validation):
    """Of the validation files, many times over to fill more than a segment, amid junk."""
    copies = {f"{n}/{name}": data for n in range(22) for name, data in validation.items()}
    whole = next(data for data in validation.values() if data.startswith(b"\xff\xd8"))
    faulty = {"cut.jpg": whole[: len(whole) * 3 // 4], "notes.txt": b"mine"}
    archive = zipped(dict.fromkeys(JUNK, whole) | faulty | copies)
    job = start_prediction(cluster, archive, embedding=True)
    succeeded(cluster, job)
    return job, list(cluster.api.items(f"{job}/items", limit=1000))


@pytest.fixture(scope="module")
def answers(prediction):
    """The item of each validation file's last copy."""
    return {item["source"].partition("/")[2]: item for item in prediction[1][2:]}


def test_junk_is_skipped_and_a_broken_file_fails_only_its_own_item(cluster, prediction):
    job, items = prediction
    assert [item["index"] for item in items] == list(range(2 + 22 * 24))
    assert [item["source"] for item in items if item["error"]] == ["cut.jpg", "notes.txt"]
    assert "cut short" in items[0]["error"]

    rows = list(csv.DictReader(io.StringIO(cluster.api.get(f"{job}/items.csv").text)))
    assert [row["source"] for row in rows] == [item["source"] for item in items]
    assert np.float32(rows[-1]["probability"]) == items[-1]["probability"]
    assert np.float32(rows[-1]["embedding_7"]) == items[-1]["embedding"][7]


def test_the_validation_files_give_validations_own_result(cluster, answers):
    labels = list(map(label_of, answers))
    predictions = [CLASSES.index(item["prediction"]) for item in answers.values()]
    matrix = cluster.api.read(f"{cluster.run}/confusion")["matrix"]
    assert confusion_matrix(labels, predictions).tolist() == matrix
    loss = log_loss(labels, np.float32(list(map(probabilities_of, answers.values()))))
    assert loss == pytest.approx(cluster.api.read(cluster.run)["best"]["value"], rel=1e-5)


@pytest.mark.slow
def test_stock_keras_agrees_on_the_pictures_as_the_import_stored_them(cluster, answers, tmp_path):
    def pixels(example):
        reply = cluster.api.get(f"/datasets/patterns/examples/{example['index']}/image")
        picture = Image.open(io.BytesIO(reply.content))
        x, y = (int(side * (1 - 0.9) / 2) for side in picture.size)
        picture = picture.crop((x, y, picture.width - x, picture.height - y))
        return np.float32(picture.convert("RGB").resize((16, 16), Image.Resampling.BILINEAR))

    examples = list(cluster.api.items("/datasets/patterns/examples", split="validation"))
    model, arrays = tmp_path / "model.keras", tmp_path / "arrays.npz"
    np.savez(arrays, pixels=list(map(pixels, examples)))
    model.write_bytes(cluster.api.get(f"{cluster.run}/checkpoints/best/model.keras").content)
    subprocess.run([sys.executable, "-c", STOCK_KERAS, model, arrays], check=True)

    probabilities, embeddings = np.load(arrays).values()
    items = [answers[example["source"]] for example in examples]
    assert len(np.unique(probabilities.round(4), axis=0)) == len(items) == 24
    np.testing.assert_allclose(list(map(probabilities_of, items)), probabilities, atol=1e-5)
    np.testing.assert_allclose([item["embedding"] for item in items], embeddings, atol=1e-5)


@pytest.mark.parametrize("dataset", [pytest.param("patterns", marks=pytest.mark.slow), "again"])
def test_an_evaluation_of_the_validation_files_repeats_the_checkpoints_scores(
    cluster, files, dataset
):
    if dataset == "again":  # with other numbers for the classes, and the pictures left larger
        first_class = {"train/0/0.png": encoded(Image.new("L", (8, 8)), "PNG")}
        assert cluster.add_dataset("again", zipped(files | first_class))["classes"][0] == "0"
    job, metrics = evaluated(cluster, dataset=dataset)
    best = cluster.api.read(cluster.run)["best"]["metrics"]
    own = {name.removeprefix("val/"): best[name] for name in best if name.startswith("val/")}
    assert metrics == pytest.approx(own, rel=1e-6)
    assert cluster.api.read(f"{job}/confusion") == cluster.api.read(f"{cluster.run}/confusion")


@pytest.mark.slow
def test_a_data_set_that_lacks_a_class_gives_each_example_its_own_result(cluster, files, answers):
    fewer = {name: data for name, data in files.items() if label_of(name) != 0}
    cluster.add_dataset("fewer", zipped(fewer), max_side=512)
    job, _ = evaluated(cluster, dataset="fewer")

    examples = list(cluster.api.items(f"{job}/examples", sort="loss"))
    assert len(examples) == 16
    for example in examples:
        answer, label = answers[example["source"]], label_of(example["source"])
        assert (example["label"], example["prediction"]) == (CLASSES[label], answer["prediction"])
        assert example["probability"] == pytest.approx(answer["probability"], abs=1e-5)
        assert example["loss"] == pytest.approx(-np.log(probabilities_of(answer)[label]), abs=1e-5)
    assert [sum(row) for row in cluster.api.read(f"{job}/confusion")["matrix"]] == [0, 8, 8]


@pytest.mark.slow
def test_flips_average_the_logarithms_of_a_picture_and_its_mirror_image(cluster, files, tmp_path):
    picture = Image.open(io.BytesIO(files["train/b/1.jpg"])).resize((16, 16))
    picture.save(tmp_path / "a.png")
    ImageOps.mirror(picture).save(tmp_path / "b.png")

    def predict(*arguments):
        done = cluster.cli("predict", cluster.run[6:], *arguments, "--json", cwd=tmp_path)
        return json.loads(done.stdout)

    mean = np.sqrt(np.prod(list(map(probabilities_of, predict("a.png", "b.png"))), axis=0))
    (item,) = predict("a.png", "--tta=flips")
    assert item["source"] == "a.png"
    np.testing.assert_allclose(probabilities_of(item), mean / mean.sum(), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html>", "mine: It is not a picture in a known format"),
        (zipped(dict.fromkeys(JUNK, b"")), "'mine' holds no files"),
        (zipped({"a.png": b"x" * 99})[:-30], "damaged or cut short"),
    ],
    ids=["text", "junk", "cut"],
)
def test_an_upload_with_nothing_to_classify_fails_and_says_why(cluster, data, cause):
    found = ended(cluster, start_prediction(cluster, data))
    assert (found["state"], len(found["attempts"])) == ("failed", 1)
    assert cause in found["error"]


@pytest.mark.slow
def test_a_killed_prediction_goes_on_and_has_each_item_once(cluster, validation, answers):
    names = [f"{n}/{name}" for n in range(400) for name in validation]
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for name in names:
            header, data = tarfile.TarInfo(name), validation[name.partition("/")[2]]
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))
    job = start_prediction(cluster, archive.getvalue())
    wait_for(lambda: cluster.api.read(job)["item_count"], "the first items", 300)
    cluster.worker.child().kill()

    found = ended(cluster, job)
    assert [attempt["outcome"] for attempt in found["attempts"]] == ["crashed", "succeeded"]
    items = list(cluster.api.items(f"{job}/items", limit=1000))
    assert [item["source"] for item in items] == names
    expected = [answers[name.partition("/")[2]]["probability"] for name in names]
    np.testing.assert_allclose([item["probability"] for item in items], expected, atol=1e-5)
    assert cluster.api.get(f"{job}/items.csv").text.count("\n") == len(names) + 1


@pytest.mark.slow
def test_two_runs_are_paired_on_the_same_validation_pictures_under_other_names(cluster, files):
    renamed = {name.replace(".jpg", "b.jpg"): data for name, data in list(files.items())[6:]}
    cluster.add_dataset("fewer", zipped(renamed), max_side=80)
    longer = {"dataset": "fewer", "epochs": 4, "model": {"name": "convnet"}}
    runs = cluster.run, cluster.submit(SPEC | longer)
    bests = [cluster.reaches(run, "succeeded")["best"] for run in runs]
    a, b = (
        {
            one["source"].replace("b.jpg", ".jpg"): one["label"] == one["prediction"]
            for one in cluster.api.items(f"{run}/examples", split="validation", epoch=best["epoch"])
        }
        for run, best in zip(runs, bests, strict=True)
    )
    fixed, broken = {n for n in a if b[n] > a[n]}, {n for n in a if b[n] < a[n]}

    ids = {side: run.removeprefix("/runs/") for side, run in zip("ab", runs, strict=True)}
    paired = cluster.api.read("/comparisons", **ids, limit=24)["paired"]
    assert {one["source"] for one in paired["fixed"]["items"]} == fixed
    assert {one["source"] for one in paired["broken"]["items"]} == broken
    shown = [best["metrics"]["val/accuracy"] for best in bests]
    assert [paired["a"], paired["b"]] == pytest.approx(shown)
    expected = binomtest(len(fixed), len(fixed | broken)).pvalue
    assert paired["interval"]["p_value"] == pytest.approx(expected)


@pytest.mark.slow
def test_a_plug_in_scored_on_ten_crops_and_two_towers_is_scored_alike(cluster):
    cluster.start_worker("--models", Path(__file__).parents[2] / "examples/models", name="lab")
    model = {"name": "plugin", "plugin": "separable", "options": {"width": 4, "blocks": 1}}
    recipe = {"towers": 2, "loss": {"name": "focal"}, "validation": {"tta": "ten_crop"}}
    run = cluster.submit(SPEC | recipe | {"model": model})
    best = cluster.reaches(run, "succeeded")["best"]

    created = cluster.api.write(f"{run}/checkpoints/best/evaluations", {})
    found = succeeded(cluster, f"/evaluations/{created['id']}")
    assert (found["tta"], found["attempts"][0]["worker"]) == ("ten_crop", "lab")
    assert found["metrics"]["loss"] == pytest.approx(best["value"], rel=1e-5)
