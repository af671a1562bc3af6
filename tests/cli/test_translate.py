"""`towerwatch translate`: what it prints is submitted, and the server's resolved spec is judged."""

import json
import math
import re

import pytest
from ruamel.yaml import YAML

from tests.support.datasets import facts_of, resolved
from towerwatch.connection import TowerwatchError
from towerwatch.spec.changes import value_at
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import Position, learning_rate
from towerwatch_cli.translation.classifier import translate_classifier
from towerwatch_cli.translation.solver import translate_solver

SOLVER = """\
# Trained on two GPUs
net: "models/a#b.prototxt"
base_lr: 0.01  # lowered later
lr_policy: "multistep"
gamma: 0.5
stepvalue: 10
stepvalue: 30
power: 2
momentum: 0.95
weight_decay: 5e-4
max_iter: 50
iter_size: 4
clip_gradients: 10
snapshot: 20
solver_type: NESTEROV
solver_mode: GPU
test_state { stage: 'val' }
"""


@pytest.fixture
def resolve(cli, worker, tmp_path):
    def run(text):
        (tmp_path / "spec.yaml").write_text(text)
        reply = cli("submit", "spec.yaml", "--set=dataset=shapes", "--dry-run")
        return json.loads(reply.out)["spec"]

    return run


def solver(content):
    data = content.encode() if isinstance(content, str) else content
    return translate_solver(data, "solver.prototxt").as_yaml()


def rate(spec, step):
    return learning_rate(ResolvedSpec.model_validate(spec), Position(step=step))


def assert_has(spec, expected):
    assert {path: value_at(spec, path) for path in expected} == expected


def test_the_default_command_line_is_the_preset_on_four_towers(cli, resolve):
    spec = resolve(cli("translate", "classifier").out)
    preset = resolve("{preset: se-resnet-cosine, towers: 4}")
    assert {key for key in spec if spec[key] != preset[key]} == {"watch", "checkpoints"}
    assert rate(spec, 150_000) == pytest.approx(8 * 1.60766e-4, rel=1e-5)


def test_each_flag_reaches_its_field(cli, resolve, tmp_path):
    (tmp_path / "net.ckpt").write_bytes(b"\x89HDF\r\n\x1a\n")
    command = """--num_gpu=2 --batch_size 6 -height=64 -width 48 --val_batch_size=10
        --learning_policy step --base_learning_rate=.001 --learning_rate_decay_factor=0.5
        --learning_rate_decay_step=100 --slow_start_step=5 --slow_start_learning_rate=1e-5
        --momentum=0.8 --last_layer_gradient_multiplier=10 --last_layers_contain_logits_only
        --noinitialize_last_layer --ignore_missing_vars=True --pre_trained_checkpoint=net.ckpt
        --checkpoint_exclude_scopes=resnet_v2_101/conv1,resnet_v2_101/SpatialSqueeze
        --trainable_scopes=tower0/resnet_v2_101/block4/unit_1/bottleneck_v2/conv1,fc1,ball
        --checkpoint_model_scope=tower0/ --model_name=resnet_v2_101 --log_steps=7
        --how_many_training_epochs=3 --save_interval_secs=60 --nosave_summaries_images
        --dataset_dir=/data/seed(ling)s --labels=a,b --ckpt_name_to_save=mine --learning_power=2
        --train_logdir=out --summaries_dir=logs --training_number_of_steps=3e5"""
    text = cli("translate", "classifier", *command.split()).out
    spec = resolve(text)
    assert_has(
        spec,
        {
            "towers": 2,
            "batch_size": 6,
            "epochs": 3,
            "input.size": [64, 48],
            "model.depth": 101,
            "validation.batch_size": 10,
            "optimizer.momentum": 0.8,
            "optimizer.weight_decay": pytest.approx(1e-4 / 3),
            "optimizer.last_layer_multiplier": 10,
            "optimizer.last_layer_scopes": ["head/logits"],
            "init.exclude_scopes": ["stem/conv", "head/logits"],
            "init.checkpoint_scope": "tower0",
            "init.ignore_missing": True,
            "trainable_scopes": [
                *("block4/unit_1/conv1", "block4/unit_1/norm1"),
                *("head/dense", "head/norm", "head/logits"),
            ],
            "watch.every_steps": 7,
            "watch.sample_images": 0,
            "checkpoints.every_seconds": 60,
        },
    )
    assert [rate(spec, step) for step in (4, 5, 250)] == pytest.approx([3e-5, 3e-3, 7.5e-4])
    for words in (
        "dataset add seed-ling-s '/data/seed(ling)s' --classes a,b",
        "--name mine",
        "--train_logdir, --summaries_dir",
        "--learning_power, --training_number_of_steps",
        "resnet_v2_101/SpatialSqueeze",
    ):
        assert any(line.startswith("#") and words in line for line in text.splitlines())


def test_a_saved_checkpoint_is_loaded_whole_in_place_of_a_pretrained_one(cli):
    flags = ["--saved_checkpoint_dir=a", "--pre_trained_checkpoint=b", "--noinitialize_last_layer"]
    assert "\ninit: {file: a}\n" in cli("translate", "classifier", *flags).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--bach_size=8", "Did you mean --batch_size?"),
        ("--batch_size", "--batch_size needs a value"),
        ("--num_gpu=0", "--num_gpu takes a whole number above 0"),
        ("--batch_size=2", "at least --num_gpu"),
        ("--momentum=1.5", "--momentum gives no valid `optimizer.momentum`"),
        ("--ignore_missing_vars false", "'false' is not a flag"),
        ("--trainable_scopes=InceptionV4/Logits", "InceptionV4/Logits, which is no scope"),
        ("--learning_policy=step --learning_rate_decay_step=.5", "--learning_rate_decay_step"),
    ],
)
def test_a_wrong_flag_is_named(flags, message):
    with pytest.raises(TowerwatchError, match=re.escape(message)):
        translate_classifier(flags.split()).as_yaml()


def test_each_solver_field_reaches_its_field_or_is_named(cli, resolve, tmp_path):
    (tmp_path / "solver.prototxt").write_text(SOLVER)
    text = cli("translate", "solver", "solver.prototxt").out
    spec = resolve(text)
    assert_has(
        spec,
        {
            "optimizer.name": "sgd",
            "optimizer.nesterov": True,
            "optimizer.momentum": 0.95,
            "optimizer.weight_decay": 5e-4,
            "optimizer.accumulate_steps": 4,
            "optimizer.clip_norm": 2.5,
            "max_steps": 50,
            "checkpoints.keep_every_steps": 20,
        },
    )
    assert [rate(spec, step) for step in (9, 10, 30)] == pytest.approx([0.01, 0.005, 0.0025])
    assert "does not use them: power\n" in text
    assert "no counterpart: net, test_state\n" in text


@pytest.mark.parametrize(
    ("policy", "factor_at_25"),
    [
        ("fixed", 1),
        ("multistep", 1),
        ("step", 0.9**2),
        ("exp", 0.9**25),
        ("inv", math.pow(1 + 0.9 * 25, -2)),
        ("poly", (1 - 25 / 100) ** 2),
    ],
)
def test_each_policy_gives_caffe_s_rate(policy, factor_at_25):
    fields = f"base_lr: 0.1 lr_policy: '{policy}' gamma: 0.9 power: 2 stepsize: 10 max_iter: 100"
    spec = resolved(facts_of(), **YAML(typ="safe").load(solver(fields))).model_dump()
    assert rate(spec, 25) == pytest.approx(0.1 * factor_at_25)
    assert_has(spec, {"optimizer.name": "sgd", "optimizer.momentum": 0})


@pytest.mark.parametrize(
    "saved",
    [
        SOLVER.replace("\n", "\r\n").encode("utf-8-sig"),
        SOLVER.replace("\n", "\r").encode("utf-16"),
        SOLVER.replace("GPUs", "GPUs, caf\xe9").encode("latin-1"),
        SOLVER.replace('"multistep"', "\u201cmultistep\u201d").replace(": ", " :\xa0"),
        SOLVER.replace("10\nstepvalue: 30", "[10, 30];").replace("0.95", ".95f,"),
        SOLVER.replace("solver_type: NESTEROV", 'type: "Nesterov"'),
    ],
    ids=["notepad", "utf-16", "latin-1", "pasted", "terse", "type"],
)
def test_a_solver_means_the_same_however_it_was_saved(saved):
    assert solver(saved) == solver(SOLVER)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.01", "0,01", "line 3: expected `field: value`"),
        ("base_lr", "base_rl", "needs a base_lr. Is base_rl meant?"),
        ("NESTEROV", "ADAGRAD", "line 15: solver_type can be translated if it is SGD"),
        ("multistep", "sigmoid", "line 4: lr_policy"),
        ("power: 2", "gamma: 2", "line 8: gamma is given twice"),
        ("power: 2", 'regularization_type: "L1"', "line 8: regularization_type"),
        ("gamma: 0.5", "gamma: 2", "gamma gives no valid `schedule.factor`"),
    ],
)
def test_a_solver_that_cannot_be_followed_says_where(old, new, message):
    with pytest.raises(TowerwatchError, match=re.escape(message)):
        solver(SOLVER.replace(old, new))
