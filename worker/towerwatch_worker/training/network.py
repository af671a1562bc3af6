"""The model being trained, and the paths by which its variables and activations are known."""

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.checkpoints import Variable
from towerwatch.wire.weight_stats import WatchedLayers
from towerwatch_worker.models.registry import MODELS
from towerwatch_worker.tasks.task import Task


class Network:
    """Make it in the strategy's scope."""

    def __init__(self, spec: ResolvedSpec, task: Task) -> None:
        keras.utils.set_random_seed(spec.seed)
        model = _build(spec, task, spec.precision)
        for layer in model.layers:
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.synchronized = spec.batch_norm == "synchronized" and spec.towers > 1
        self.weights = _by_path(model.weights)
        self.trainable = _by_path(model.trainable_weights)
        self.seeds = [state for state in model.variables if state.name == "seed_generator_state"]

        self._activations = [
            layer
            for layer in model.layers
            if isinstance(layer, keras.layers.ReLU | keras.layers.Activation)
            or layer.output is model.output
        ]
        self._probe = keras.Model(
            model.input, (model.output, [layer.output for layer in self._activations])
        )
        self.twin = _build(spec, task, "float32")
        """Is validated and exported, so that a download gives the score shown beside it."""

    def forward(self, inputs: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """The float32 outputs in training mode, and the watched activations."""
        outputs, activations = self._probe(tf.cast(inputs, tf.float32), training=True)
        return tf.cast(outputs, tf.float32), activations

    def refresh_twin(self) -> None:
        """Where the towers' moving statistics differ, those of the first count."""
        self.twin.set_weights([weight.numpy() for weight in self.weights.values()])

    def watched_layers(self) -> WatchedLayers:
        return WatchedLayers(
            param_names=list(self.trainable),
            param_shapes=[list(weight.shape) for weight in self.trainable.values()],
            activation_names=[_path(layer.name) for layer in self._activations],
        )

    def variables(self) -> list[Variable]:
        return [
            Variable(name=path, shape=list(weight.shape), trainable=path in self.trainable)
            for path, weight in self.weights.items()
        ]


def _build(spec: ResolvedSpec, task: Task, precision: str) -> keras.Model:
    keras.config.set_dtype_policy(precision)
    try:
        return MODELS[spec.model.name](spec.model, task.input_shape, len(task.classes))
    finally:
        keras.config.set_dtype_policy("float32")


def _by_path(weights: list[keras.Variable]) -> dict[str, keras.Variable]:
    return {_path(weight.path): weight for weight in weights}


def _path(name: str) -> str:
    return name.replace(".", "/")
