"""A spec is read as the person meant it, however the file was saved."""

import json

import pytest

from towerwatch.connection import TowerwatchError
from towerwatch_cli.spec_files import read_changes, read_spec

TEXT = "# 花\ndataset: no\noptimizer:\n  learning_rate: 1e-3\ninput: {size: [8, 8]}\nxla: false\n"
MEANT = {
    "dataset": "no",
    "optimizer": {"learning_rate": 0.001},
    "input": {"size": [8, 8]},
    "xla": False,
}


@pytest.fixture
def read(tmp_path):
    def read_bytes(data):
        (tmp_path / "spec.yaml").write_bytes(data)
        return read_spec(str(tmp_path / "spec.yaml"))

    return read_bytes


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        TEXT.replace(" ", "\xa0").encode(),
        f"---\n{TEXT}---\n".encode(),
        json.dumps(MEANT, indent="\t").encode(),
    ],
)
def test_every_way_of_saving_gives_the_same_spec(read, data):
    assert read(data) == MEANT


@pytest.mark.parametrize("name", ["007", "1.10", "2026-01-01", "true", "1e3"])
def test_a_data_sets_name_stays_as_typed(read, name):
    assert (
        read(f"dataset: {name}".encode()) == read_changes([f"dataset={name}"]) == {"dataset": name}
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"epochs: 1\nseed: 2\nepochs: 3", "line 3 .* duplicate key"),
        (b"model:\n\twidth: 3", "line 2 .* a tab"),
        (b"- epochs", "should hold `field: value`"),
        (b"epochs: 1\n---\nepochs: 2", "2 documents"),
        ("epochs: 1\ndataset: é".encode("cp1252"), "line 2: this is not UTF-8"),
        (b"epochs: !!python/object/apply:os.getpid []", "not valid YAML"),
        (b"model: &a {model: *a}", "refers to itself"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(read, data, message):
    with pytest.raises(TowerwatchError, match=message):
        read(data)


def test_changes_are_typed_and_merged():
    changes = ["optimizer.name=sgd", "optimizer.momentum=9e-1", "input.size=[8, 9]", "epochs=null"]
    assert read_changes(changes) == {
        "optimizer": {"name": "sgd", "momentum": 0.9},
        "input": {"size": [8, 9]},
        "epochs": None,
    }


def test_ids_scopes_and_class_names_stay_as_typed_though_they_read_as_numbers(read):
    text = (
        "init: {run: 0123, checkpoint: 12e45678, upload: null, exclude_scopes: [1, head]}\n"
        "loss: {<<: {gamma: 1}, class_weights: {01: 2, 1: 3, 1.10: 4, true: 5}}\n"
    )
    init = {
        "run": "0123",
        "checkpoint": "12e45678",
        "upload": None,
        "exclude_scopes": ["1", "head"],
    }
    loss = {"gamma": 1, "class_weights": {"01": 2, "1": 3, "1.10": 4, "true": 5}}
    assert read(text.encode()) == {"init": init, "loss": loss}
    changes = ["init.run=2940", "trainable_scopes=*/*/se,head", "loss={class_weights: {01: 2}}"]
    assert read_changes([*changes, "init.exclude_scopes=[1, head]"]) == {
        "init": {"run": "2940", "exclude_scopes": ["1", "head"]},
        "trainable_scopes": "*/*/se,head",
        "loss": {"class_weights": {"01": 2}},
    }
