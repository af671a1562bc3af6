"""Specs for data sets of volumes: their defaults, presets and refusals."""

import pytest

from tests.support.datasets import facts_of, resolved
from tests.support.volumes import volume_facts
from towerwatch.spec.drafts import SpecError
from towerwatch.spec.resolve import resolve
from towerwatch.spec.schema import RunSpec
from towerwatch.spec.timeline import Position, learning_rate

HIPPOCAMPUS = volume_facts(train=186, size=(35, 50, 36))
BRATS = volume_facts(train=400, size=(240, 240, 155), channels=4)


def test_the_data_set_alone_gives_a_u_net_that_suits_it_and_the_device():
    small = resolved(HIPPOCAMPUS)
    assert (small.model.base_filters, small.model.depth, small.model.vae) == (8, 3, True)
    assert small.input.size == small.validation.window == [32, 48, 32]
    assert (small.checkpoints.metric, small.checkpoints.mode) == ("val/macro_dice", "max")
    large = resolve(RunSpec(dataset="brats@1"), BRATS, gpus_registered=True)
    assert (large.model.base_filters, large.model.depth, large.input.channels) == (32, 4, 4)
    assert large.input.size == [128, 128, 128]


@pytest.mark.parametrize("fields", [{}, {"preset": "fcn3d"}, {"preset": "vae-unet3d"}])
def test_a_resolved_spec_can_be_submitted_as_it_is(fields):
    spec = resolved(BRATS, validation={"regions": {"core": ["bright", 4]}}, **fields)
    assert spec.validation.regions == {"core": ["bright", "dark"]}
    assert resolved(BRATS, **spec.model_dump(mode="json")) == spec


def test_the_u_nets_preset_sets_its_rate_once_an_epoch_for_any_number_of_epochs():
    spec = resolved(BRATS, preset="vae-unet3d", epochs=50)
    at = Position(step=10 * 400 + 123, epoch=11, offset=123)
    assert learning_rate(spec, at) == pytest.approx(1e-4 * (1 - 10 / 50) ** 0.9)


@pytest.mark.parametrize(
    ("size", "fields", "epochs"),
    [
        ((35, 50, 36), {}, 1),
        ((240, 240, 155), {"input": {"size": 128}}, 2),
        ((35, 50, 36), {"validation": {"tta": "flips"}}, 6),
        ((512, 512, 400), {"input": {"size": 128}}, 10),
        ((512, 512, 400), {"epochs": 12}, 3),
        ((512, 512, 400), {"epochs": None, "max_steps": 400}, 2),
        ((512, 512, 400), {"preset": "vae-unet3d"}, 1),
    ],
)
def test_validation_that_would_outlast_the_epoch_comes_less_often(size, fields, epochs):
    spec = resolved(volume_facts(100, 25, size), **{"epochs": 100, **fields})
    assert spec.validation.every_epochs == epochs


def test_sides_and_label_values_can_be_text_as_a_command_line_gives_them():
    spec = resolved(BRATS, input={"size": "32,48,32"}, validation={"regions": {"a": ["1", "4"]}})
    assert (spec.input.size, spec.validation.regions) == ([32, 48, 32], {"a": ["bright", "dark"]})


@pytest.mark.parametrize(
    ("model", "words"),
    [({"depth": 3}, "resnet or vae_unet3d"), ({"filters": [8, 8]}, "to fcn3d"), ("fcn3d", "name:")],
)
def test_a_model_without_a_name_is_told_which_to_give(model, words):
    with pytest.raises(ValueError, match=words):
        RunSpec(dataset="d", model=model)


def test_a_case_of_few_slices_gets_a_crop_that_is_allowed():
    spec = resolved(volume_facts(size=(40, 40, 3)), model={"name": "fcn3d", "stride": 2})
    assert spec.input.size == [40, 40, 4]


def test_xla_suits_several_towers_since_there_is_no_batch_norm():
    assert resolved(BRATS, xla=True, towers=2).batch_norm == "synchronized"


def test_the_vae_and_its_loss_follow_each_other():
    assert resolved(BRATS, preset="vae-unet3d", loss={"name": "dice"}).model.vae is False
    assert resolved(BRATS, model={"vae": False}).loss.name == "dice"


def test_balanced_weights_count_voxels():
    loss = {"name": "cross_entropy", "class_weights": "balanced"}
    weights = resolved(BRATS, loss=loss).loss.class_weights
    assert weights == pytest.approx([1000 / 2700, 1000 / 180, 1000 / 120])


@pytest.mark.parametrize(
    ("facts", "fields", "field", "words"),
    [
        (BRATS, {"preset": "se-resnet-cosine"}, "preset", "is for pictures"),
        (BRATS, {"model": {"name": "convnet"}}, "model.name", "is for pictures"),
        (BRATS, {"model": {"dropout": 0}}, "model.name", "one of fcn3d, vae_unet3d"),
        (BRATS, {"input": {"augment": ["hue"]}}, "input.augment.0", "is for pictures"),
        (BRATS, {"validation": {"tta": "ten_crop"}}, "validation.tta", "is for pictures"),
        (BRATS, {"input": {"size": [64, 64]}}, "input.size", "[x, y, z]"),
        (BRATS, {"input": {"size": [64, 70, 64]}}, "input.size", "[64, 64, 64]"),
        (BRATS, {"validation": {"window": 100}}, "validation.window", "multiples of 16"),
        (BRATS, {"input": {"size": 1024}}, "input.size", "are the most"),
        (BRATS, {"init": {"hub": "timm/resnet18.a1_in1k"}}, "init.hub", "is for pictures"),
        (BRATS, {"input": {"channels": 3}}, "input.channels", "has 4"),
        (BRATS, {"validation": {"regions": {"a": [2]}}}, "validation.regions.a", "dark (4)"),
        (BRATS, {"preset": "fcn3d", "loss": {"name": "dice_vae"}}, "loss.name", "vae_unet3d"),
        (BRATS, {"loss": {"label_smoothing": 0.1}}, "loss.label_smoothing", "not to dice_vae"),
        (facts_of(), {"model": {"name": "fcn3d"}}, "model.name", "is for volumes"),
        (facts_of(), {"loss": {"name": "dice"}}, "loss.name", "is for volumes"),
        (facts_of(), {"input": {"foreground_share": 0}}, "input.foreground_share", "volumes"),
        (facts_of(), {"input": {"size": [8, 8, 8]}}, "input.size", "[height, width]"),
        (facts_of(), {"input": {"channels": 2}}, "input.channels", "1 or 3"),
    ],
)
def test_what_does_not_suit_the_data_set_is_refused_by_field(facts, fields, field, words):
    with pytest.raises(SpecError) as refusal:
        resolved(facts, **fields)
    (error,) = refusal.value.errors
    assert error.field == field
    assert words in error.message
