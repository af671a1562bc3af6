"""The reference recipe: SE-ResNet, cosine head, strong augmentation and ten-crop, on towers."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.metrics import confusion_matrix

from tests.support.datasets import facts_of, noisy_patterns, resolved, resumed, store, train_job
from tests.worker.training import oracle
from tests.worker.training.runs import checkpoints, last_checkpoint, series, succeed, weights
from tests.worker.training.test_export import SCRIPT, WITHOUT_TOWERWATCH
from towerwatch.formats.confusion_cells import matrix_of
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.spec.augmentation import changes_of
from towerwatch_worker.tasks.augmentation import augment
from towerwatch_worker.training.order import epoch_order
from towerwatch_worker.training.randomness import Stream, generator

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("recipe")]

TRAIN, VALIDATION = 41, 21
PIXELS, LABELS = noisy_patterns(TRAIN + VALIDATION, classes=3, side=32)
SMALL = {
    "preset": "se-resnet-cosine",
    "model": {"blocks": [2, 1], "width": 4, "se_ratio": 4, "dropout": 0, "norm_momentum": 0.5}
    | {"head_norm_momentum": 0.5, "initial_scale": 3, "scale_penalty": 0.05},
    "input": {"size": 24, "channels": 1, "augment": "strong"},
    "optimizer": {"learning_rate": 0.02, "accumulate_steps": 2},
    "validation": {"tta": "ten_crop", "crop": 0.75},
    "watch": {"sample_images": 10},
    "checkpoints": {"every_steps": 1},
    "batch_size": 10,
    "epochs": 1,
}


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, PIXELS, LABELS, TRAIN)


@pytest.fixture(scope="module")
def order(bench, dataset):
    return epoch_order(DatasetIndex.decode(bench.path(dataset.index).read_bytes()), 0, 1)


@pytest.fixture(scope="module")
def spec(order):
    """The last step has one example, and it weighs nothing: the focal loss there is 0 / 0."""
    class_weights = [float(label != LABELS[order[-1]]) for label in range(3)]
    return SMALL | {"loss": {"name": "focal", "class_weights": class_weights}}


@pytest.fixture(scope="module")
def runs(bench, dataset, spec):
    return {towers: succeed(bench, train_job(dataset, towers=towers, **spec)) for towers in (1, 2)}


def se_resnet(w, pixels):
    """The logits of `SMALL`'s model at validation, in NumPy."""

    def convolve(x, name, stride=1):
        kernel = w[f"{name}/kernel"]
        margin = [(len(kernel) // 2,) * 2] * 2
        windows = sliding_window_view(
            np.pad(x, [(0, 0), *margin, (0, 0)]), kernel.shape[:2], (1, 2)
        )
        strided = windows[:, ::stride, ::stride]
        return np.einsum("nhwcij,ijcf->nhwf", strided, kernel) + w.get(f"{name}/bias", 0)

    def activate(x, name, epsilon=1e-5):
        x = (x - w[f"{name}/moving_mean"]) / np.sqrt(w[f"{name}/moving_variance"] + epsilon)
        return (x * w.get(f"{name}/gamma", 1) + w[f"{name}/beta"]).clip(0)

    def dense(x, name):
        return x @ w[f"{name}/kernel"] + w.get(f"{name}/bias", 0)

    x = convolve(pixels[..., None] / 127.5 - 1, "stem/conv", 2)
    x = np.pad(x, [(0, 0), (0, 1), (0, 1), (0, 0)], constant_values=-np.inf)
    x = sliding_window_view(x, (3, 3), (1, 2))[:, ::2, ::2].max((4, 5))
    for unit, stride in {"block1/unit_1": 1, "block1/unit_2": 2, "block2/unit_1": 1}.items():
        preact = activate(x, f"{unit}/preact")
        y = activate(convolve(preact, f"{unit}/conv1"), f"{unit}/norm1")
        y = activate(convolve(y, f"{unit}/conv2", stride), f"{unit}/norm2")
        y = convolve(y, f"{unit}/conv3")
        gate = dense(dense(y.mean((1, 2)), f"{unit}/se/reduce").clip(0), f"{unit}/se/expand")
        shortcut = x[:, ::2, ::2] if stride == 2 else convolve(preact, f"{unit}/shortcut")
        x = shortcut + y / (1 + np.exp(-gate))[:, None, None]
    x = activate(dense(activate(x, "postnorm").mean((1, 2)), "head/dense"), "head/norm", 1e-3)
    classes = w["head/logits/kernel"] / np.linalg.norm(w["head/logits/kernel"], axis=0)
    cosines = x / np.linalg.norm(x, axis=1, keepdims=True) @ classes
    return np.log1p(np.exp(w["head/logits/rho"])) * cosines


def ten_crop_logits(w):
    corners = [(4, 4), (0, 0), (0, 8), (8, 0), (8, 8)]
    crops = [PIXELS[TRAIN:, y : y + 24, x : x + 24] for y, x in corners]
    return np.array([se_resnet(w, view) for crop in crops for view in (crop, crop[:, :, ::-1])])


@pytest.mark.slow
def test_one_and_two_towers_agree_under_focal_loss_and_accumulation(runs):
    first = weights(runs[1], checkpoints(runs[1])[0])
    one, two = (weights(child, last_checkpoint(child)) for child in runs.values())
    # Batch norm takes away any constant, so the biases that only it reads get no gradient.
    still = [path for path in one if np.abs(one[path] - first[path]).max() < 1e-6]
    assert all(path.endswith("shortcut/bias") or path == "stem/conv/bias" for path in still)
    for path in one:
        np.testing.assert_allclose(two[path], one[path], rtol=0, atol=1e-4, err_msg=path)
    np.testing.assert_allclose(*(series(child)["train/loss"] for child in runs.values()), 1e-4)
    assert np.log1p(np.exp(first["head/logits/rho"])) == pytest.approx(3)


@pytest.mark.slow
def test_a_step_without_a_gradient_shows_what_decays_and_the_scales_penalty(runs):
    before, after = (weights(runs[2], checkpoints(runs[2])[step]) for step in (2, 3))
    rate = dict(series(runs[2])["train/learning_rate"])[3]
    rho = before["head/logits/rho"]
    assert rho - after["head/logits/rho"] == pytest.approx(rate * 2 * 0.05 * rho, 1e-3)
    decayed = {
        p for p in before if p.endswith("kernel") and not np.array_equal(before[p], after[p])
    }
    assert decayed == {p for p in before if p.endswith("kernel") and before[p].ndim == 4}


@pytest.mark.slow
def test_validation_averages_ten_crops_of_the_network_that_the_papers_describe(runs, spec):
    checkpoint = last_checkpoint(runs[2])
    logits = ten_crop_logits(weights(runs[2], checkpoint)).mean(axis=0)
    expected = oracle.focal(logits, LABELS[TRAIN:], class_weights=spec["loss"]["class_weights"])[0]
    assert checkpoint.scores.metrics["val/loss"] == pytest.approx(expected.mean(), 1e-4)


@pytest.mark.slow
def test_the_export_is_stock_keras_and_its_card_reproduces_ten_crop(bench, runs, tmp_path):
    checkpoint = last_checkpoint(runs[2])
    scores = checkpoint.scores
    (tmp_path / "model.keras").write_bytes(bench.path(scores.model).read_bytes())
    (tmp_path / "card.json").write_text(scores.card.model_dump_json())
    files = [f"{n}.png" for n in range(VALIDATION)]
    for file, pixels in zip(files, PIXELS[TRAIN:], strict=True):
        Image.fromarray(pixels).save(tmp_path / file)
    command = [sys.executable, "-c", WITHOUT_TOWERWATCH, SCRIPT, "model.keras", "card.json", *files]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    answers = [json.loads(line) for line in output.splitlines()]

    predicted = [scores.card.classes.index(answer["class"]) for answer in answers]
    assert np.array_equal(confusion_matrix(LABELS[TRAIN:], predicted), matrix_of(scores.confusion))
    assert scores.card.embedding_layer == "head.embedding"
    sigmoids = 1 / (1 + np.exp(-ten_crop_logits(weights(runs[2], checkpoint))))
    means = np.exp(np.log(sigmoids).mean(axis=0))
    expected = means.max(axis=1) / means.sum(axis=1)
    np.testing.assert_allclose([answer["probability"] for answer in answers], expected, 1e-4)


@pytest.mark.slow
def test_the_sample_shows_the_first_pictures_as_training_sees_them(bench, order, runs):
    (report,) = runs[1].reports("file")
    sheet = np.asarray(Image.open(bench.path(report.file)))
    assert (report.name, sheet.shape) == ("augmented.png", (2 * 124 - 4, 8 * 124 - 4, 4))
    tenth = order[9]
    plain = np.asarray(Image.fromarray(PIXELS[tenth]).resize((24, 24), Image.Resampling.BILINEAR))
    seen = augment(
        plain[..., None], changes_of("strong"), generator(Stream.AUGMENTATION, 0, 1, tenth)
    )
    assert np.array_equal(sheet[124::5, 124:244:5, :1], seen)


@pytest.mark.slow
def test_a_resume_between_accumulated_steps_is_exact(bench, dataset, spec, runs):
    job = resumed(train_job(dataset, towers=2, **spec), runs[2], checkpoints(runs[2])[1])
    assert last_checkpoint(succeed(bench, job)) == last_checkpoint(runs[2])


def test_the_full_preset_has_the_originals_parameters():
    from towerwatch_worker.models.building import build_model

    spec = resolved(facts_of(classes=30), preset="se-resnet-cosine")
    model = build_model(spec.model, (224, 224, 3), 30)
    assert sum(math.prod(weight.shape) for weight in model.trainable_weights) == 32_824_033
    assert model.get_layer("postnorm").output.shape == (None, 7, 7, 2048)


@pytest.mark.slow
def test_the_full_preset_trains_validates_and_exports_at_224_pixels_on_two_towers(bench, tmp_path):
    import keras

    pixels, labels = noisy_patterns(64 + 30, classes=30, side=256)
    dataset = store(bench, pixels, labels, 64)
    child = succeed(bench, train_job(dataset, preset="se-resnet-cosine", towers=2, epochs=1))
    assert "32,824,033 trainable parameters" in child.log
    assert [step for step, _ in series(child)["train/loss"]] == [1, 2]

    scores = last_checkpoint(child).scores
    (tmp_path / "model.keras").write_bytes(bench.path(scores.model).read_bytes())
    centres = pixels[64:, 16:240, 16:240, None].repeat(3, axis=3).astype("float32")
    probabilities = keras.saving.load_model(tmp_path / "model.keras").predict(centres, verbose=0)
    loss = -np.log(probabilities[np.arange(30), labels[64:]]).mean()
    assert scores.metrics["val/loss"] == pytest.approx(loss, 1e-4)
