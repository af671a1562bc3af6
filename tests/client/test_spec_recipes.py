"""Presets, fine-tuning's defaults, class weights and scopes."""

import numpy as np
import pytest
from sklearn.utils.class_weight import compute_class_weight

from tests.support.datasets import facts_of, resolved
from towerwatch.spec.changes import changed_spec
from towerwatch.spec.resolve import resolve
from towerwatch.spec.schema import RunSpec
from towerwatch.spec.scopes import in_scope
from towerwatch.spec.timeline import Position, learning_rate

PHOTOS = facts_of(train=320, classes=5, size=(240, 320), channels=3)
MANY_PHOTOS = facts_of(train=5000, classes=5, size=(240, 320), channels=3)
PRESET = {"preset": "se-resnet-cosine"}
HUB = {"init": {"hub": "timm/resnet50.a1_in1k"}}


def test_the_preset_makes_the_updates_of_the_original_under_a_mean_loss():
    spec = resolved(PHOTOS, **PRESET)
    assert learning_rate(spec, Position(step=150_000)) == pytest.approx(8 * 1.60766e-4, 1e-5)
    assert (spec.optimizer.weight_decay, spec.optimizer.momentum) == (1e-4 / 8, 0)
    assert spec.optimizer.no_decay_scopes == ["*/*/se", "head"]
    assert (spec.model.norm_momentum, spec.model.head_norm_momentum) == (0.997, 0.999)
    assert (spec.input.size, spec.validation.crop, spec.batch_size) == ([224, 224], 0.875, 32)


def test_a_field_overrides_the_preset_and_leaves_its_neighbours():
    spec = resolved(PHOTOS, **PRESET, model={"blocks": [1, 1]}, max_steps=5, input={"size": 64})
    assert (spec.model.depth, spec.model.units, spec.model.se_ratio) == (None, [1, 1], 8)
    assert (spec.epochs, spec.input.size, spec.input.augment) == (None, [64, 64], "standard")


def test_another_kind_of_section_sheds_what_belonged_to_the_presets():
    changes = {"schedule": {"name": "step"}, "optimizer": {"name": "adam"}}
    spec = resolved(PHOTOS, **PRESET, **changes, model={"head": "linear"})
    assert (spec.schedule.power, spec.model.head_norm_momentum) == (None, None)
    assert (spec.optimizer.learning_rate, spec.optimizer.momentum) == (0.002, 0.9)
    assert resolved(PHOTOS, **PRESET, model={"name": "convnet"}).model.stages == 5


def test_a_timm_resnet_names_its_own_model_and_a_small_set_trains_only_the_head():
    few, many = resolved(PHOTOS, **HUB), resolved(MANY_PHOTOS, **HUB)
    assert (few.model.name, few.model.depth, few.trainable_scopes) == ("resnet", 50, ["head"])
    assert (many.trainable_scopes, many.input.size) == ("all", [224, 224])
    assert (many.optimizer.learning_rate, many.optimizer.last_layer_multiplier) == (2e-4, 10)


@pytest.mark.parametrize(
    ("init", "scopes"),
    [
        ({"exclude_scopes": ["head/logits"]}, ["head"]),
        ({"exclude_scopes": ["layer4"]}, "all"),
        ({"ignore_missing": True}, "all"),
    ],
)
def test_layers_that_start_afresh_are_not_frozen_by_default(init, scopes):
    assert resolved(PHOTOS, init=HUB["init"] | init).trainable_scopes == scopes


@pytest.mark.parametrize(("scopes", "rate"), [(["head/logits"], 0.01), (["layer4", "head"], 2e-4)])
def test_loaded_layers_learn_slowly_however_few_are_trained(scopes, rate):
    assert resolved(PHOTOS, **HUB, trainable_scopes=scopes).optimizer.learning_rate == rate


def test_a_rate_that_was_asked_for_is_every_layers_rate():
    optimizer = resolved(MANY_PHOTOS, **HUB, optimizer={"learning_rate": 0.01}).optimizer
    assert (optimizer.learning_rate, optimizer.last_layer_multiplier) == (0.01, 1)


@pytest.mark.parametrize(
    "fields",
    [
        PRESET | {"max_steps": 3, "model": {"blocks": [1]}, "schedule": {"name": "inverse"}},
        HUB | {"loss": {"name": "focal", "class_weights": {"class1": 3}}},
        {"input": {"augment": ["rotate", {"name": "blur", "probability": 0.1}]}},
        {"validation": {"tta": "ten_crop"}, "trainable_scopes": "head, stage1/"},
    ],
)
def test_a_resolved_recipe_can_be_submitted_again_and_no_default_moves(fields):
    first = resolved(PHOTOS, **fields)
    again = RunSpec.model_validate_json(first.model_dump_json())
    assert resolve(again, MANY_PHOTOS, gpus_registered=True) == first


def test_a_fork_may_change_the_loss_and_the_views():
    submitted = {"loss": {"name": "focal", "label_smoothing": 0.1}}
    parent = resolved(PHOTOS, **submitted).model_dump()
    changes = {"loss": {"name": "cross_entropy"}, "validation": {"tta": "ten_crop"}}
    fork = resolved(PHOTOS, **changed_spec(parent, submitted, changes))
    assert (fork.loss.gamma, fork.loss.label_smoothing) == (None, 0.1)
    assert (fork.validation.crop, fork.validation.batch_size) == (0.875, 3)


def test_balanced_weights_are_scikit_learns_and_a_class_without_examples_gets_1():
    facts = PHOTOS.model_copy(update={"class_counts": {"train": [200, 0, 100, 15, 5]}})
    labels = [0] * 200 + [2] * 100 + [3] * 15 + [4] * 5
    first, *rest = compute_class_weight("balanced", classes=np.unique(labels), y=labels)
    weights = resolved(facts, loss={"class_weights": "balanced"}).loss.class_weights
    assert weights == pytest.approx([first, 1, *rest])


def test_weights_by_name_follow_the_data_sets_order():
    loss = resolved(PHOTOS, loss={"class_weights": {"class3": 0, "class0": 2.5}}).loss
    assert loss.class_weights == [2.5, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("scope", "held"),
    [
        ("block1", ["block1/unit_1/se/bias"]),
        ("block1/unit_1/se/bias", ["block1/unit_1/se/bias"]),
        ("block1/unit_1/se/bias/more", []),
        ("unit_1", []),
        ("block1*", ["block1/unit_1/se/bias", "block10/kernel"]),
        ("*/*/se", ["block1/unit_1/se/bias"]),
        ("*/bias", []),
    ],
)
def test_a_scope_matches_whole_parts_from_the_start(scope, held):
    paths = ["block1/unit_1/se/bias", "block10/kernel"]
    assert [path for path in paths if in_scope(path, scope)] == held
