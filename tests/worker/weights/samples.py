"""Write weights files with the libraries that people write them with."""

import importlib
import io
import tarfile
import zipfile

import h5py
import numpy as np

from tests.support.datasets import facts_of, resolved
from towerwatch.spec.parts import Init
from towerwatch_worker.weights.files import open_weights
from towerwatch_worker.weights.plan import Classes
from towerwatch_worker.weights.warm_start import load

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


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


def start_from(file, variables, classes, theirs=None, **init):
    """Warm-start `variables` from a file. `classes` is their names, or their count."""
    ours = [f"class{n}" for n in range(classes)] if isinstance(classes, int) else classes
    with open_weights(file) as weights:
        return load(weights, variables, Init(upload="id", **init), Classes(ours, theirs), "a file")


def causes(report):
    return {fresh.name: fresh.cause for fresh in report.fresh}


def build(classes, side, channels=3, **model):
    """A built-in model, and its variables by path."""
    from towerwatch_worker.models.building import build_model, weights_by_path

    spec = resolved(facts_of(classes=classes), model=model, input={"size": side})
    built = build_model(spec.model, (side, side, channels), classes)
    return built, weights_by_path(built)


def plausible(name, shape, random):
    """Values that keep activations in range, and that make every mix-up show."""
    if len(shape) > 1:
        inputs = np.prod(shape[:2] if shape[-1] == 1 else shape[:-1])
        return random.standard_normal(shape, np.float32) / np.float32(np.sqrt(inputs))
    low, high = (0.7, 1.3) if name.endswith(("gamma", "variance")) else (-0.2, 0.2)
    return np.float32(random.uniform(low, high, shape))


def scramble(model):
    random = np.random.default_rng(0)
    for weight in model.weights:
        if weight.dtype == "float32":
            weight.assign(plausible(weight.name, tuple(weight.shape), random))
    return model


def stock_model(application, side, **options):
    """One of Keras's applications with random weights, and `pictures` prepared for it."""
    import keras

    make = getattr(keras.applications, application)
    model = make(weights=None, input_shape=(side, side, 3), **options)
    preprocess = importlib.import_module(make.__module__).preprocess_input
    for layer in scramble(model).layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
        elif isinstance(layer, keras.layers.Normalization) and layer.weights:
            layer.set_weights([MEAN, DEVIATION**2, np.array(0)])
            layer.finalize_state()
    # Without true statistics, nothing of a picture reaches the end of a deep random model.
    model(preprocess(pictures(side, count=16)), training=True)
    return model, preprocess(pictures(side))


def pictures(side, channels=3, count=2):
    return np.float32(np.random.default_rng(1).uniform(0, 255, (count, side, side, channels)))


def embeddings(model, pixels):
    import keras

    return keras.Model(model.input, model.get_layer("head.embedding").output)(pixels).numpy()


def assert_close(found, expected, share=1e-3):
    """To a share of how much the two pictures' results differ, so constants cannot pass."""
    found, expected = np.asarray(found), np.asarray(expected)
    spread = np.abs(expected[0] - expected[1]).max()
    assert spread > 0
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=share * spread)
