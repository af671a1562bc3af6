"""Files that need no TensorFlow to write: what is read, and what is refused and why."""

import pickle
import subprocess
import sys
import tarfile

import h5py
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from tests.worker.weights.samples import (
    assert_same,
    read_all,
    write_keras_2,
    write_tar,
    write_zip,
)
from towerwatch.formats.arrays import write_arrays
from towerwatch_worker.weights.files import open_weights
from towerwatch_worker.weights.stored import WeightsError

KERNEL = np.arange(6, dtype=np.float32).reshape(2, 3)
BIAS = np.array([0.5, -1, 2], np.float32)
SAFETENSORS = safetensors.numpy.save({"fc.weight": KERNEL})


@pytest.fixture
def upload(tmp_path):
    """A name that says nothing, as an upload's does."""
    return tmp_path / "3f9a"


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int64])
def test_safetensors_keep_their_values_and_types(upload, dtype):
    arrays = {"fc.weight": KERNEL.astype(dtype), "steps": np.array(7, dtype)}
    safetensors.numpy.save_file(arrays, upload)
    assert_same(read_all(upload), arrays)


def test_a_state_file_gives_its_model_alone(upload):
    arrays = {"model/head/logits/kernel": KERNEL, "optimizer/momentum/head/logits/kernel": -KERNEL}
    write_arrays(upload, "training state", 1, arrays, {})
    assert_same(read_all(upload), {"head/logits/kernel": KERNEL})


@pytest.mark.parametrize("top", ["/", "model_weights"])
def test_keras_2_weights_are_named_for_their_layers_in_the_file_s_order(upload, top):
    layers = {
        "zeta": {"zeta_1/kernel:0": KERNEL, "zeta_1/bias:0": BIAS},
        "relu": {},
        "conv1/bn": {"conv1/bn/beta:0": BIAS},
        "base": {"b/kernel:0": KERNEL, "a/kernel:0": KERNEL + 1, "b/moving_mean:0": BIAS},
    }
    found = read_all(write_keras_2(upload, layers, top))
    assert list(found) == [
        *("zeta/kernel", "zeta/bias", "conv1/bn/beta"),
        *("base/b/kernel", "base/b/moving_mean", "base/a/kernel"),
    ]
    np.testing.assert_array_equal(found["base/a/kernel"], KERNEL + 1)


def _virtual(root, other):
    layout = h5py.VirtualLayout(KERNEL.shape, KERNEL.dtype)
    layout[:] = h5py.VirtualSource(other, "kernel", KERNEL.shape)
    root.create_virtual_dataset("dense/x", layout)


@pytest.mark.parametrize(
    "point",
    [
        lambda root, _: root.update({"dense/x": h5py.SoftLink("/dense/kernel:0")}),
        lambda root, other: root.update({"dense/x": h5py.ExternalLink(other, "kernel")}),
        lambda root, other: root.create_dataset("dense/x", (4,), "u1", external=[(other, 0, 4)]),
        _virtual,
    ],
    ids=["soft link", "external link", "external storage", "virtual storage"],
)
def test_hdf5_that_points_elsewhere_is_refused(upload, tmp_path, point):
    with h5py.File(other := str(tmp_path / "other.h5"), "w") as root:
        root["kernel"] = KERNEL
    with h5py.File(write_keras_2(upload, {"dense": {"kernel:0": KERNEL}}), "a") as root:
        point(root, other)
    with pytest.raises(WeightsError, match="refused: dense/x"):
        read_all(upload)


def test_an_hdf5_group_that_holds_itself_is_walked_once(upload):
    with h5py.File(upload, "w") as root:
        root["group/kernel"] = KERNEL
        root["group/again"] = root["group"]
    assert_same(read_all(upload), {"group/kernel": KERNEL})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty.*Keras HDF5"),
        (b"<!DOCTYPE html>", "failed download"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x89PNG\r\n\x1a\n", "starts with .*PNG.*safetensors"),
        (pickle.dumps({"fc.weight": [1.0]}, 2), "pickle.*Convert it to safetensors"),
        (SAFETENSORS[:-5], "safetensors file is damaged or cut short"),
        (safetensors.numpy.save({}), "holds no tensors"),
    ],
    ids=["empty", "html", "lfs", "png", "pickle", "cut", "no tensors"],
)
def test_other_content_is_named(upload, content, message):
    upload.write_bytes(content)
    with pytest.raises(WeightsError, match=message):
        read_all(upload)


def test_pytorch_s_zip_is_known_for_a_pickle(upload):
    write_zip(upload, {"model/data.pkl": pickle.dumps({}), "model/data/0": KERNEL.tobytes()})
    with pytest.raises(WeightsError, match="Convert it to safetensors"):
        read_all(upload)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: write_keras_2(file, {"dense": {"kernel:0": KERNEL}}),
        lambda file: write_zip(file, {"model.safetensors": SAFETENSORS}),
        lambda file: write_tar(file, {"model.safetensors": SAFETENSORS}),
    ],
    ids=["hdf5", "zip", "tar.gz"],
)
def test_a_file_cut_anywhere_gets_a_plain_error(upload, write):
    whole = write(upload).read_bytes()
    for share in (0.1, 0.3, 0.5, 0.7):
        upload.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(WeightsError, match="Copy it again"):
            read_all(upload)


@pytest.mark.parametrize("write", [write_zip, write_tar])
def test_a_member_s_name_cannot_lead_out_of_the_scratch_folder(upload, tmp_path, write):
    (scratch := tmp_path / "scratch").mkdir()
    for name in ("../../../escaped", str(tmp_path / "escaped")):
        with open_weights(write(upload, {name: SAFETENSORS}), scratch) as weights:
            assert list(weights.tensors) == ["fc.weight"]
    assert sorted(tmp_path.rglob("*")) == [upload, scratch]


def test_a_link_in_a_tar_is_not_followed(upload, tmp_path):
    (tmp_path / "private").write_bytes(SAFETENSORS)
    link = tarfile.TarInfo("model.safetensors")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private")
    with tarfile.open(upload, "w") as archive:
        archive.addfile(link)
    with pytest.raises(WeightsError, match="no weights in it"):
        read_all(upload)


def test_several_files_with_nothing_to_choose_by_are_listed(upload):
    write_zip(upload, {"a.safetensors": SAFETENSORS, "b.safetensors": SAFETENSORS})
    with pytest.raises(WeightsError, match=r"several .*: a\.safetensors, b\.safetensors"):
        read_all(upload)


@pytest.mark.heavy
def test_tensorflow_is_not_loaded_for_other_formats(upload):
    write_keras_2(upload, {"dense": {"kernel:0": KERNEL}})
    command = [sys.executable, "-X", "importtime", "-m", "towerwatch_cli", "inspect", upload]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "h5py" in imported
    assert not imported & {"tensorflow", "keras"}


@pytest.mark.realdata
def test_a_real_keras_2_model_is_read_without_its_optimiser(real_checkpoints):
    arrays = read_all(real_checkpoints / "keras_h5")
    assert (len(arrays), sum(array.size for array in arrays.values())) == (80, 58_423)
    assert arrays["conv2d_1/kernel"].shape == (3, 3, 1, 8)
