"""The two segmenters as they are built."""

import math

import numpy as np
import pytest

from tests.support.datasets import resolved
from tests.support.volumes import volume_facts

pytestmark = pytest.mark.heavy


def built(classes=3, channels=1, **fields):
    import keras

    from towerwatch_worker.models.building import build_model

    keras.utils.set_random_seed(0)
    spec = resolved(volume_facts(channels=channels), **fields)
    return build_model(spec.model, (*spec.input.size, channels), classes)


def parameters(model):
    return sum(math.prod(weight.shape) for weight in model.trainable_weights)


def test_the_full_size_u_net_has_the_parameters_that_its_description_adds_up_to():
    model = built(preset="vae-unet3d", channels=2, classes=1 + 3)
    assert parameters(model) == 35_637_557
    assert [tuple(output.shape[1:]) for output in model.outputs] == [
        (128, 128, 128, 3), (128, 128, 128, 2), (128,), (128,),
    ]  # fmt: skip


def test_the_fcn_has_its_four_convolutions_and_no_bias():
    kernels = 27 * (1 * 10 + 10 * 100 + 100 * 200 + 200 * 200) + 200 * 3 + 8**3 * 3 * 3
    assert parameters(built(preset="fcn3d")) == kernels


@pytest.mark.parametrize("stride", [2, 8])
def test_the_fcn_starts_by_interpolating_and_so_reaches_every_voxel(stride):
    model = built(model={"name": "fcn3d", "filters": [2, 2], "stride": stride}, input={"size": 24})
    assert model.get_layer("head.scores").output.shape[1] == 24 // stride
    enlarged = model.get_layer("head.logits")(np.ones((1, 3, 3, 3, 3), np.float32)).numpy()
    assert enlarged.min() > 0
    np.testing.assert_allclose(enlarged[0, stride:-stride, stride:-stride, stride:-stride], 1)


@pytest.mark.parametrize(("down", "up"), [("max", "linear"), ("avg", "conv")])
def test_other_steps_between_levels_fold_alike_and_leave_no_tensor_without_a_gradient(down, up):
    import tensorflow as tf

    from towerwatch_worker.models.folding import folded

    section = {"base_filters": 4, "depth": 2, "groups": 2, "downsampling": down, "upsampling": up}
    model = built(model={**section, "vae": False}, input={"size": 4})
    kinds = {type(layer).__name__ for layer in model.layers}
    assert ("MaxPooling3D" in kinds, "UpSampling3D" in kinds) == (down == "max", up == "linear")
    assert ("AveragePooling3D" in kinds) == (down == "avg")
    volumes = np.random.default_rng(0).normal(size=(1, 4, 4, 4, 1)).astype(np.float32)
    with tf.GradientTape() as tape:
        logits = folded(model)(volumes)
    np.testing.assert_allclose(logits, model(volumes), atol=1e-4)
    gradients = tape.gradient(logits, model.trainable_weights)
    assert min(np.abs(gradient).max() for gradient in gradients) > 1e-5
