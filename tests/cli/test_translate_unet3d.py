"""`towerwatch translate unet3d`: what it prints is resolved for a data set of volumes."""

import re

import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from tests.support.datasets import resolved
from tests.support.volumes import volume_facts
from towerwatch.connection import TowerwatchError
from towerwatch.spec.changes import value_at
from towerwatch_cli.commands.translating import app
from towerwatch_cli.translation.unet3d import translate_unet3d


def translated(command):
    return translate_unet3d(command.split()).as_yaml()


def spec_of(text):
    return resolved(volume_facts(), **YAML(typ="safe").load(text)).model_dump()


def test_the_default_command_line_is_the_preset():
    expected = spec_of("{dataset: my-data, preset: vae-unet3d, device: cpu}")
    assert spec_of(translated("")) == spec_of(translated("--patience -1")) == expected


def test_each_flag_reaches_its_field_or_is_explained():
    command = """--train_loc brats(19)/train/ --val_loc=./brats(19)/val --prepro_loc side.npy
        --save_folder out/first --load_folder old --lr 3e-4 --batch_size 2 --patience 7 --gpu
        --n_epochs 40 --crop_size 96,64,32 --data_format channels_first --out_ch 2 --depth 3
        --base_filters 16 --groups 4 --reduction 2 --dropout 0 --l2_scale 1e-6
        --downsampling max --upsampling linear"""
    text = CliRunner().invoke(app, ["unet3d", *command.split()]).stdout
    spec = spec_of(text)
    assert list(spec["model"].values()) == [
        *("vae_unet3d", 16, 3, 4, 2, 0, 1e-6, "max", "linear", True)
    ]
    expected = {
        "optimizer.learning_rate": 3e-4,
        "batch_size": 2,
        "early_stopping.patience": 7,
        "device": "gpu",
        "epochs": 40,
        "schedule.total_steps": 40 * 8 // 2,
        "input.size": [96, 64, 32],
    }
    assert {path: value_at(spec, path) for path in expected} == expected
    for words in (
        "dataset add brats-19 'brats(19)' --shape H,W,D",
        "side.npy. That file is a pickle",
        *("--name first", "--load_folder is not loaded", "--out_ch", "--data_format"),
    ):
        assert any(line.startswith("#") and words in line for line in text.splitlines())


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("--train_loc a/train", "dataset add a a/train --shape"),
        ("--train_loc a/train --val_loc b/val", "link train to a/train and val to b/val"),
        ("--patience 0", "early_stopping: {patience: 1}"),
    ],
)
def test_what_has_no_direct_counterpart(command, words):
    assert words in translated(command)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("--epochs 3", "Did you mean --n_epochs?"),
        ("--crop_size 128,128", "--crop_size takes three whole numbers"),
        ("--depth 9", "--depth gives no valid `model.depth`"),
        ("--lr 0", "--lr gives no valid `optimizer.learning_rate`"),
        ("--upsampling cubic", "--upsampling takes conv or linear"),
    ],
)
def test_a_wrong_flag_is_named(command, message):
    with pytest.raises(TowerwatchError, match=re.escape(message)):
        translated(command)
