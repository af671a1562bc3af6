"""A spec's defaults follow from its data set, and what cannot work is refused by name."""

import json
import re
from pathlib import Path

import pytest
from pydantic import ValidationError
from ruamel.yaml import YAML

from tests.support.datasets import facts_of, resolved
from tests.support.volumes import volume_facts
from towerwatch.spec.changes import merged
from towerwatch.spec.drafts import SpecError
from towerwatch.spec.resolve import resolve
from towerwatch.spec.schema import RunSpec
from towerwatch_server.http.validation import field_errors

ROOT = Path(__file__).parents[2]
DIGITS = facts_of(train=1437, classes=10, size=(8, 8), channels=1)
FASHION = facts_of(train=60_000, classes=10, size=(28, 28), channels=1)
PHOTOS = facts_of(train=320, classes=5, size=(240, 320), channels=3)
XCEPTION = {"name": "keras_application", "application": "Xception"}


@pytest.mark.parametrize(
    ("facts", "size", "stages", "pooling", "batch_size"),
    [
        (DIGITS, [8, 8], 1, "flatten", 32),
        (FASHION, [28, 28], 2, "flatten", 64),
        (PHOTOS, [72, 96], 4, "average", 32),
        (facts_of(train=3, size=(1, 2)), [4, 4], 1, "flatten", 3),
        (facts_of(size=(10, 512)), [4, 96], 1, "average", 32),
    ],
    ids=["digits", "fashion", "photos", "specks", "strips"],
)
def test_the_data_set_chooses_the_shape_of_the_run(facts, size, stages, pooling, batch_size):
    spec = resolved(facts)
    assert (spec.input.size, spec.input.channels) == (size, facts.channels)
    assert (spec.model.stages, spec.model.pooling) == (stages, pooling)
    assert spec.batch_size == spec.validation.batch_size == batch_size


@pytest.mark.parametrize(("towers", "batch_size"), [(2, 32), (3, 30), (48, 48)])
def test_the_default_batch_is_shared_evenly(towers, batch_size):
    assert resolved(DIGITS, towers=towers).batch_size == batch_size


def test_the_model_follows_the_size_that_was_asked_for():
    spec = resolved(PHOTOS, input={"size": 16, "channels": 1})
    assert (spec.input.size, spec.input.channels) == ([16, 16], 1)
    assert (spec.model.stages, spec.model.pooling) == (2, "flatten")


@pytest.mark.parametrize(
    ("name", "rate", "momentum"),
    [("adam", 0.002, 0.9), ("adamw", 0.002, 0.9), ("rmsprop", 0.001, 0), ("sgd", 0.05, 0.9)],
)
def test_each_optimizer_has_its_own_defaults(name, rate, momentum):
    optimizer = resolved(DIGITS, optimizer={"name": name}).optimizer
    assert (optimizer.learning_rate, optimizer.momentum) == (rate, momentum)


def test_a_zero_is_not_taken_for_a_missing_value():
    assert resolved(DIGITS, optimizer={"name": "sgd", "momentum": 0}).optimizer.momentum == 0


@pytest.mark.parametrize(
    ("checkpoints", "mode"),
    [({}, "min"), ({"metric": "val/accuracy"}, "max"), ({"mode": "max"}, "max")],
)
def test_the_mode_follows_the_metric(checkpoints, mode):
    assert resolved(DIGITS, checkpoints=checkpoints).checkpoints.mode == mode


@pytest.mark.parametrize(
    ("fields", "gpus", "deterministic"),
    [
        ({}, False, True),
        ({}, True, False),
        ({"device": "cpu"}, True, True),
        ({"device": "gpu"}, False, False),
        ({"deterministic": True}, True, True),
        ({"xla": True}, False, False),
    ],
)
def test_a_run_is_deterministic_where_that_is_free(fields, gpus, deterministic):
    spec = resolve(RunSpec(dataset="d@1", **fields), DIGITS, gpus_registered=gpus)
    assert spec.deterministic is deterministic


@pytest.mark.parametrize("length", [{}, {"max_steps": 7}])
@pytest.mark.parametrize("schedule", ["constant", "step", "poly", "cosine"])
def test_a_resolved_spec_can_be_submitted_again_and_no_default_moves(schedule, length):
    first = resolved(PHOTOS, schedule={"name": schedule, "slow_start_steps": 2}, **length)
    again = RunSpec.model_validate_json(first.model_dump_json())
    assert resolve(again, FASHION, gpus_registered=True) == first


@pytest.mark.parametrize("written", [False, None, "no", "off", "none"])
def test_augmentation_can_be_switched_off_as_yaml_spells_it(written):
    assert resolved(PHOTOS, input={"augment": written}).input.augment == "none"


@pytest.mark.parametrize("names", [["shift"], ["flip_left_right", "shift"]])
def test_changes_can_be_one_text_as_scopes_can(names):
    changes = resolved(PHOTOS, input={"augment": ", ".join(names)}).input.augment
    assert [change.name for change in changes] == names


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"towers": 4, "batch_size": 3}, ["batch_size"]),
        ({"batch_norm": "per_tower", "batch_size": 321}, ["batch_size"]),
        ({"xla": True, "deterministic": True}, ["xla"]),
        ({"xla": True, "towers": 2}, ["xla"]),
        ({"input": {"size": [7, 64]}, "model": {"stages": 3}}, ["model.stages"]),
        ({"checkpoints": {"metric": "val/top5_accuracy"}}, ["checkpoints.metric"]),
        ({"model": {"name": "resnet_v2", "width": 2, "se_ratio": 9}}, ["model.se_ratio"]),
        ({"preset": "se-resnet-cosine", "loss": {"name": "focal", "prior": 0.1}}, ["loss.prior"]),
        (
            {"model": XCEPTION, "input": {"size": 70, "channels": 1}},
            ["input.size", "input.channels"],
        ),
        ({"validation": {"tta": "ten_crop", "crop": 1}}, ["validation.crop"]),
        ({"init": {"upload": "a", "start_step": 9}, "max_steps": 9}, ["max_steps"]),
        ({"init": {"upload": "a", "start_step": 150_000}}, ["init.start_step"]),
        ({"loss": {"class_weights": [1, 2]}}, ["loss.class_weights"]),
        ({"loss": {"class_weights": [0] * 5}}, ["loss.class_weights"]),
        ({"loss": {"class_weights": {"clas1": 2}}}, ["loss.class_weights"]),
        ({"xla": True, "towers": 2, "batch_size": 1}, ["batch_size", "xla"]),
    ],
)
def test_every_conflict_is_named(fields, named):
    with pytest.raises(SpecError) as refusal:
        resolved(PHOTOS, **fields)
    assert [error.field for error in refusal.value.errors] == named


@pytest.mark.parametrize(
    "fields",
    [
        {"towers": 4, "batch_size": 4},
        {"batch_norm": "per_tower", "batch_size": 320},
        {"batch_size": 1000},
        {"optimizer": {"learning_rate": 5e-324}, "schedule": {"slow_start_steps": 3}},
        {"init": {"upload": "a", "start_step": 150_000}, "schedule": {"total_steps": 200_000}},
        {"xla": True, "towers": 2, "batch_norm": "per_tower"},
        {"input": {"size": [8, 64]}, "model": {"stages": 3}},
    ],
)
def test_what_only_just_fits_is_accepted_as_written(fields):
    spec = resolved(PHOTOS, **fields).model_dump()
    assert merged(spec, fields) == spec


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"epochs": 0}, "epochs"),
        ({"epochs": True}, "epochs"),
        ({"epochs": 2.5}, "epochs"),
        ({"epochs": 2, "max_steps": 2}, ""),
        ({"seed": -1}, "seed"),
        ({"towers": 65}, "towers"),
        ({"model": {"dropout": 1}}, "model.dropout"),
        ({"input": {"size": [8, 8, 8, 8]}}, "input.size"),
        ({"input": {"channels": 0}}, "input.channels"),
        ({"input": {"channels": True}}, "input.channels"),
        ({"optimizer": {"learning_rate": 0}}, "optimizer.learning_rate"),
        ({"optimizer": {"learning_rate": "NaN"}}, "optimizer.learning_rate"),
        ({"optimizer": {"learning_rate": 1e39}}, "optimizer.learning_rate"),
        ({"optimizer": {"lr": 0.1}}, "optimizer.lr"),
        ({"schedule": {"name": "cosine", "power": 2}}, "schedule"),
        ({"schedule": {"name": "step", "every_steps": 2, "boundaries": [3]}}, "schedule"),
        ({"schedule": {"slow_start_learning_rate": 0.1}}, "schedule"),
        ({"early_stopping": {}}, "early_stopping.patience"),
        ({"preset": "resnet"}, "preset"),
        ({"preset": ["se-resnet-cosine"]}, "preset"),
        ({"preset": "se-resnet-cosine", "model": 3}, "model"),
        ({"preset": "se-resnet-cosine", "schedule": {"name": ["step"]}}, "schedule.name"),
        ({"model": {"name": "resnetv2"}}, "model.name"),
        ({"model": {"name": "resnet_v2", "stages": 3}}, "model.stages"),
        ({"model": {"name": "resnet_v2", "depth": 50, "blocks": [1]}}, "model"),
        ({"model": {"name": "resnet_v2", "initial_scale": 3}}, "model"),
        ({"model": {"name": "plugin"}}, "model.plugin"),
        ({"loss": {"gamma": 1}}, "loss"),
        ({"loss": {"name": "focal", "alpha": 1}}, "loss.alpha"),
        ({"optimizer": {"nesterov": True}}, "optimizer"),
        ({"optimizer": {"name": "sgd", "nesterov": True, "momentum": 0}}, "optimizer"),
        ({"optimizer": {"last_layer_scopes": []}}, "optimizer.last_layer_scopes"),
        ({"optimizer": {"no_decay_scopes": ["/"]}}, "optimizer.no_decay_scopes.0"),
        ({"trainable_scopes": []}, "trainable_scopes"),
        ({"init": {"run": "a"}, "model": {"dropout": 0.5}}, ""),
        ({"init": {"hub": "timm/efficientnet_b0.ra_in1k"}}, ""),
        ({"init": {"hub": "timm/resnet18.a1_in1k"}, "preset": "se-resnet-cosine"}, ""),
        ({"init": {}}, "init"),
        ({"init": {"upload": "a", "run": "b"}}, "init"),
        ({"init": {"upload": "a", "checkpoint": "best"}}, "init"),
        ({"init": {"hub": "../x"}}, "init.hub"),
        ({"init": {"hub": "https://example.org/x"}}, "init.hub"),
    ],
)
def test_a_bad_field_is_refused_where_it_stands(fields, where):
    with pytest.raises(ValidationError) as refusal:
        RunSpec.model_validate({"dataset": "d", **fields})
    assert [error.field for error in field_errors(refusal.value.errors(), RunSpec)] == [
        where or "body"
    ]


def test_bounds_reach_the_json_schema_under_their_standard_names():
    schema = json.dumps(RunSpec.model_json_schema())
    assert "exclusiveMinimum" in schema
    assert not re.findall(r'"[gl][te]":', schema)


@pytest.mark.parametrize("file", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda f: f.name)
def test_each_example_is_a_spec_that_is_kept_as_written(file):
    fields = YAML(typ="safe").load(file)
    known = {"fashion-mnist": FASHION, "hippocampus": volume_facts(188, 45, (35, 50, 36))}
    spec = resolved(known.get(fields["dataset"], PHOTOS), **fields)
    assert (spec.dataset, spec.epochs) == (fields["dataset"], fields.get("epochs", 10))
