"""`towerwatch inspect`."""

import json

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy


@pytest.fixture(autouse=True)
def weights(tmp_path, monkeypatch):
    for name in ("CUDA_VISIBLE_DEVICES", "NO_GCE_CHECK", "TF_CPP_MIN_LOG_LEVEL"):
        monkeypatch.setenv(name, "2")  # The command sets them, and later tests share the process.
    arrays = {
        "fc.weight": np.array([[1, 2, 3], [4, 5, np.inf]], ml_dtypes.bfloat16),
        "fc.bias": np.array([0.5, 1.5], np.float32),
        "steps": np.array(7),
    }
    safetensors.numpy.save_file(arrays, tmp_path / "net")


def test_it_lists_names_shapes_and_types(cli):
    result = cli("inspect", "net")
    assert [line.split() for line in result.out.splitlines()] == [
        ["NAME", "SHAPE", "DTYPE"],
        ["fc.bias", "2", "float32"],
        ["fc.weight", "2x3", "bfloat16"],
        ["steps", "scalar", "int64"],
    ]
    assert result.err == "3 tensors, 9 values.\n"
    listed = json.loads(cli("inspect", "net", "--json").out)
    assert listed[1] == {"name": "fc.weight", "shape": [2, 3], "dtype": "bfloat16"}


def test_it_prints_one_tensor(cli):
    lines = cli("inspect", "net", "--tensor", "fc.bias").out.splitlines()
    assert (lines[-3].split(), lines[-1]) == (["mean", "1"], "[0.5 1.5]")
    printed = json.loads(cli("inspect", "net", "--tensor", "fc.weight", "--json").out)
    assert printed["values"] == [[1, 2, 3], [4, 5, "Infinity"]]


@pytest.mark.parametrize("name", ["fc.wieght", "WEIGHT"])
def test_a_wrong_name_gets_the_nearest(cli, name):
    assert "Did you mean fc.weight" in cli("inspect", "net", "--tensor", name, status=1).err


def test_a_file_that_cannot_be_read_is_named(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    assert cli("inspect", "notes.txt", status=1).err.startswith("notes.txt: This is not a weights")
    assert cli("inspect", "absent", status=1).err == "absent: No such file or directory.\n"
