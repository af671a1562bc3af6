"""Segmenters in the loop: gradients, towers, resuming, and what validation reports."""

import numpy as np
import pytest

from tests.support.children import Bench
from tests.support.datasets import resumed, train_job
from tests.support.volumes import case_of, phantom, store_cases
from tests.worker.training.runs import (
    assert_same_figures,
    checkpoints,
    last_checkpoint,
    series,
    steps,
    succeed,
    succeeded,
    weights,
)
from towerwatch.formats.confusion_cells import matrix_of
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.formats.volumes import decode_mask

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("segmenters")]

TRAIN = 7
CASES = [case_of(*phantom(seed, channels=2)) for seed in range(TRAIN + 1)]
CASES.append(case_of(*phantom(9, (7, 14, 20), channels=2), spacing=(2.5, 1, 0.6)))
UNET = {"name": "vae_unet3d", "base_filters": 4, "depth": 2, "groups": 2, "dropout": 0}
FCN = {"name": "fcn3d", "filters": [4, 6, 6]}
SPEC = {
    "input": {"size": 8, "augment": ["tilt", "flip_y", "intensity_shift"]},
    "optimizer": {"name": "sgd", "learning_rate": 0.05},
    "batch_size": 3,  # Uneven on two towers, and an epoch ends with one example.
    "epochs": 2,
    "validation": {"regions": {"both": [1, 4]}},
    "watch": {"every_steps": 1},
    "checkpoints": {"every_steps": 2},
}
MODELS = {
    "vae_unet3d": {**SPEC, "model": UNET},
    "fcn3d": {
        **SPEC,
        "model": FCN,
        "loss": {"name": "dice"},
        "epochs": 3,
        "validation": {**SPEC["validation"], "every_epochs": 2},
    },
}
slow = pytest.mark.slow
both_models = pytest.mark.parametrize("model", MODELS)
long_for_the_unet = pytest.mark.parametrize(
    "model", [pytest.param("vae_unet3d", marks=slow), "fcn3d"]
)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("bench"))


@pytest.fixture(scope="module")
def job(bench):
    dataset = store_cases(bench.put, CASES, TRAIN)
    return lambda model, **changes: train_job(dataset, **(MODELS[model] | changes))


@pytest.fixture(scope="module")
def trained(bench, job):
    runs = {}

    def run(model, towers=1):
        if (model, towers) not in runs:
            runs[model, towers] = succeed(bench, job(model, towers=towers))
        return runs[model, towers]

    return run


@long_for_the_unet
def test_every_tensor_gets_a_gradient_from_the_data_from_the_first_step_on(trained, model):
    """`gradnorms` are taken before any penalty is added."""
    child = trained(model)
    (started,) = child.reports("started")
    assert started.layers.param_names == [variable.name for variable in started.variables]
    for point in child.reports("log_point"):
        norms = dict(zip(started.layers.param_names, point.statistics["gradnorms"], strict=True))
        assert [name for name, norm in norms.items() if not norm > 1e-7] == []


@long_for_the_unet
def test_two_towers_end_with_the_weights_and_scores_of_one(trained, model):
    one, two = trained(model), trained(model, towers=2)
    first, expected = weights(one, checkpoints(one)[0]), weights(one, last_checkpoint(one))
    assert max(np.abs(expected[path] - first[path]).max() for path in first) > 1e-2
    for path, array in weights(two, last_checkpoint(two)).items():
        np.testing.assert_allclose(array, expected[path], rtol=0, atol=1e-4, err_msg=path)
    for name in ("train/loss", "val/loss"):
        np.testing.assert_allclose(series(two)[name], series(one)[name], atol=1e-4)


@pytest.mark.parametrize("model", [pytest.param(model, marks=slow) for model in MODELS])
def test_a_resumed_run_writes_the_same_bytes(bench, job, trained, model):
    unbroken = trained(model, towers=2)
    again = succeed(bench, resumed(job(model, towers=2), unbroken, checkpoints(unbroken)[2]))
    assert checkpoints(again) == {n: saved for n, saved in checkpoints(unbroken).items() if n > 2}


@both_models
def test_validation_scores_whole_cases_on_their_own_grids(bench, trained, model):
    scores = last_checkpoint(trained(model)).scores
    table, masks = (
        ScoredCases.decode(bench.path(scores.cases).read_bytes()),
        bench.path(scores.masks),
    )
    dice, confusion = [], np.zeros((3, 3), int)
    for row, case in enumerate(CASES[TRAIN:]):
        mask = decode_mask(masks.read_bytes()[slice(*table.mask_range(row))]).read()
        truth = case.truth.read()
        np.add.at(confusion, (truth, mask), 1)
        pairs = [(truth == 1, mask == 1), (truth == 2, mask == 2), (truth > 0, mask > 0)]
        dice.append([2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs])
    assert table.shapes.tolist() == [[12, 14, 10], [7, 14, 20]]
    assert np.array_equal(matrix_of(scores.confusion), confusion)
    names = ("val/dice/bright", "val/dice/dark", "val/region_dice/both")
    np.testing.assert_allclose([scores.metrics[name] for name in names], np.mean(dice, axis=0))
    assert scores.metrics["val/macro_dice"] == pytest.approx(np.mean(np.array(dice)[:, :2]))
    assert scores.metrics["val/macro_dice"] > 0


def test_validation_comes_on_its_cadence_and_at_the_end(trained):
    assert steps(trained("fcn3d"), "val/loss") == [6, 9]


def test_the_loss_is_dice_and_a_tenth_of_each_of_the_vaes_terms(trained):
    figures = last_checkpoint(trained("vae_unet3d")).scores.metrics
    of_vae = figures["train/reconstruction_loss"] + figures["train/kl_loss"]
    assert figures["train/loss"] == pytest.approx(figures["train/dice_loss"] + 0.1 * of_vae)


def test_the_download_has_no_vae_and_takes_any_size(bench, trained, tmp_path):
    import keras

    child = trained("vae_unet3d")
    assert any(path.startswith("vae/") for path in weights(child, last_checkpoint(child)))
    (tmp_path / "model.keras").hardlink_to(bench.path(last_checkpoint(child).scores.model))
    model = keras.saving.load_model(tmp_path / "model.keras")
    assert all(type(layer).__module__.startswith("keras.") for layer in model.layers)
    assert not any(layer.name.startswith("vae") for layer in model.layers)
    assert model(np.zeros((1, 4, 12, 8, 2), np.float32)).shape == (1, 4, 12, 8, 2)


@slow
@pytest.mark.parametrize(
    "changes",
    [
        {"precision": "mixed_bfloat16"},
        {"precision": "mixed_float16"},
        {"xla": True, "towers": 2},
        {"optimizer": {"name": "adam", "accumulate_steps": 2}, "towers": 2},
        {"validation": {"window": 16, "tta": "flips"}, "loss": {"name": "focal"}},
        {"trainable_scopes": ["head", "decoder"], "loss": {"name": "cross_entropy"}},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_the_loops_other_settings_work_for_the_u_net(bench, job, changes):
    child = succeeded(bench.run(job("vae_unet3d", **changes)))
    first, last = (value for _, value in series(child)["val/loss"])
    assert last < first


@slow
@pytest.mark.parametrize("machines", [2, 3], ids=["two", "more than validation cases"])
def test_machines_give_the_figures_and_masks_of_one(bench, job, trained, machines):
    one, many = trained("vae_unet3d"), succeed(bench, job("vae_unet3d", machines=machines))
    assert_same_figures(many, one, atol=1e-3)
    expected, found = (last_checkpoint(child).scores for child in (one, many))
    assert found.masks == expected.masks
