"""Write weights files with the libraries that people write them with."""

import io
import tarfile
import zipfile

import h5py
import numpy as np

from towerwatch_worker.weights.files import open_weights


def read_all(path):
    with open_weights(path) as weights:
        return {name: stored.read() for name, stored in weights.tensors.items()}


def assert_same(found, expected):
    assert sorted(found) == sorted(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, err_msg=name, strict=True)


def write_checkpoint(prefix, arrays, *, single_file=False):
    """With the operations that `tf.train.Saver` runs for its two formats."""
    import tensorflow as tf

    names, values = list(arrays), [tf.constant(array) for array in arrays.values()]
    if single_file:
        tf.raw_ops.Save(filename=str(prefix), tensor_names=names, data=values)
    else:
        slices = [""] * len(names)
        tf.raw_ops.SaveV2(
            prefix=str(prefix), tensor_names=names, shape_and_slices=slices, tensors=values
        )
    return prefix


def write_keras_2(file, layers, top="/"):
    """`layers` maps each layer's name to its weights by their full names."""
    with h5py.File(file, "w") as root:
        model = root.require_group(top)
        model.attrs["layer_names"] = np.array([name.encode() for name in layers])
        for name, weights in layers.items():
            group = model.require_group(name)
            group.attrs["weight_names"] = np.array([name.encode() for name in weights], "S")
            for weight, array in weights.items():
                group[weight] = array
    return file


def files_in(folder):
    return {file.name: file.read_bytes() for file in sorted(folder.iterdir())}


def write_zip(file, members):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file


def write_tar(file, members, mode="w:gz"):
    with tarfile.open(file, mode) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return file
