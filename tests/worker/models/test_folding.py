"""Folded layers against the stock ones that they stand for."""

import numpy as np
import pytest

pytestmark = pytest.mark.heavy

LAYERS = {
    "plain": ("Conv3D", (3, 3), {"padding": "same", "activation": "relu"}),
    "pointwise": ("Conv3D", (2, 1), {"use_bias": False}),
    "strided": ("Conv3D", (3, 3, 2), {"padding": "same"}),
    "uneven": ("Conv3D", (2, (4, 1, 2), (3, 1, 2)), {"padding": "same"}),
    "valid": ("Conv3D", (2, (3, 2, 3), (2, 1, 1)), {}),
    "transposed": ("Conv3DTranspose", (3, 3, 2), {"padding": "same"}),
    "transposed wide": ("Conv3DTranspose", (2, 8, 4), {"padding": "same", "use_bias": False}),
    "transposed uneven": ("Conv3DTranspose", (2, (5, 2, 1), (3, 2, 1)), {"padding": "same"}),
    "group norm": ("GroupNormalization", (2,), {}),
}


@pytest.fixture(autouse=True)
def without_avx512(monkeypatch):
    monkeypatch.setattr("towerwatch_worker.models.folding.uses_avx512", lambda: False)


def model_of(name, sides):
    import keras

    kind, arguments, options = LAYERS[name]
    volume = keras.Input((*sides, 4))
    model = keras.Model(volume, getattr(keras.layers, kind)(*arguments, **options)(volume))
    random = np.random.default_rng(0)
    model.set_weights([random.normal(0, 0.3, weight.shape) for weight in model.weights])
    return model


def outputs_and_gradients(model, volumes):
    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(volumes)
        outputs = model(volumes)
        objective = tf.reduce_sum(tf.sin(outputs))
    return [outputs, *tape.gradient(objective, [volumes, *model.trainable_weights])]


def operations(function):
    return {operation.type for operation in function.graph.get_operations()}


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("shape", [(6, 5, 4), (7, 4, 5)], ids=["fixed", "of any size"])
def test_a_folded_layer_gives_the_stock_outputs_and_gradients(name, shape):
    import tensorflow as tf

    from towerwatch_worker.models.folding import folded

    sides = shape if shape[0] == 6 else (None,) * 3
    model = model_of(name, sides)
    quick = folded(model)
    graph = tf.function(lambda volumes: outputs_and_gradients(quick, volumes), autograph=False)
    graph = graph.get_concrete_function(tf.TensorSpec([None, *sides, 4]))
    volumes = tf.constant(np.random.default_rng(1).normal(3, 1, (2, *shape, 4)), tf.float32)

    assert quick is not model
    assert not any(operation.startswith("Conv3D") for operation in operations(graph))
    for found, stock in zip(graph(volumes), outputs_and_gradients(model, volumes), strict=True):
        np.testing.assert_allclose(found, stock, atol=2e-5 * np.abs(stock).max())


@pytest.mark.parametrize(("name", "left"), [("plain", True), ("transposed", False)])
def test_with_avx512_the_plain_convolutions_are_left_to_onednn(monkeypatch, name, left):
    from towerwatch_worker.models import folding

    monkeypatch.setattr(folding, "uses_avx512", lambda: True)
    model = model_of(name, (6, 5, 4))
    assert (folding.folded(model) is model) == left


def test_layers_inside_an_inner_model_are_folded_and_rare_ones_are_left():
    import keras
    import tensorflow as tf

    from towerwatch_worker.models.folding import folded

    volume = keras.Input((6, 5, 4, 4))
    dilated = keras.layers.Conv3D(2, 3, padding="same", dilation_rate=2)
    model = keras.Model(volume, dilated(model_of("plain", (6, 5, 4))(volume)))
    volumes = np.random.default_rng(1).normal(size=(1, 6, 5, 4, 4)).astype(np.float32)
    graph = tf.function(folded(model), autograph=False).get_concrete_function(volumes)
    assert {"Conv2D", "Conv3D"} <= operations(graph)
    np.testing.assert_allclose(graph(volumes), model(volumes), atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"scale": False, "center": False, "epsilon": 1e-6}])
@pytest.mark.parametrize("shape", [(3, 2, 2, 4), (1, 1, 1, 4)])
def test_a_fused_batch_norm_trains_as_the_stock_one(shape, options):
    import keras
    import tensorflow as tf

    from towerwatch_worker.models.folding import folded

    def one_step(way):
        picture = keras.Input(shape[1:])
        norm = keras.layers.BatchNormalization(momentum=0.5, **options)
        held = keras.layers.BatchNormalization()(norm(picture), training=False)
        model = keras.Model(picture, held)
        model.set_weights([np.linspace(0.5, 2, 4)] * len(model.weights))
        quick = way(model)
        pixels = tf.constant(np.random.default_rng(1).normal(3, 2, shape), tf.float32)

        @tf.function(autograph=False)
        def step():
            with tf.GradientTape() as tape:
                tape.watch(pixels)
                objective = tf.reduce_sum(tf.sin(outputs := quick(pixels, training=True)))
            return [outputs, *tape.gradient(objective, [pixels, *model.trainable_weights])]

        return [*step(), *model.get_weights()], operations(step.get_concrete_function())

    found, kinds = one_step(lambda model: folded(model, to_train=True))
    assert "FusedBatchNormV3" in kinds
    for ours, stock in zip(found, one_step(lambda model: model)[0], strict=True):
        np.testing.assert_allclose(ours, stock, atol=1e-3 if shape[0] == 1 else 1e-5)
