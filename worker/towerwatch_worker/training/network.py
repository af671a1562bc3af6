"""The model being trained, and the paths by which its variables and activations are known."""

from typing import Any

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.checkpoints import Variable
from towerwatch.wire.weight_stats import WatchedLayers
from towerwatch_worker.child.context import JobError
from towerwatch_worker.models.building import (
    all_layers,
    build_model,
    tapped,
    weights_by_path,
)
from towerwatch_worker.models.folding import folded
from towerwatch_worker.models.twin import Twin
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.scoping import select


class Network:
    """Make it in the strategy's scope."""

    def __init__(self, spec: ResolvedSpec, task: Task, *, on_cpu: bool) -> None:
        keras.utils.set_random_seed(spec.seed)
        self.model = build_model(spec.model, task.input_shape, len(task.classes), spec.precision)
        task.prepare(self.model)
        self.weights = weights_by_path(self.model)
        self.trainable = self._freeze_the_rest(spec)
        for layer in all_layers(self.model):
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.synchronized = spec.batch_norm == "synchronized" and spec.towers > 1
        self.seeds = [
            state for state in self.model.variables if state.name == "seed_generator_state"
        ]
        self._activation_names, self._probe = tapped(
            folded(self.model) if on_cpu else self.model, _activates
        )
        self.twin = Twin(spec.model, task.input_shape, len(task.classes))
        """Is validated and exported, so that a download gives the score shown beside it."""
        self.judged = folded(self.twin.model) if on_cpu else self.twin.model

    def forward(self, inputs: Any) -> tuple[Any, list[tf.Tensor]]:
        """The float32 outputs in training mode, and the watched activations."""
        given = [tf.cast(one, tf.float32) for one in tf.nest.flatten(inputs)]
        activations = tf.nest.flatten(self._probe(given if given[1:] else given[0], training=True))
        outputs = [tf.cast(one, tf.float32) for one in activations[-len(self.model.outputs) :]]
        return outputs if outputs[1:] else outputs[0], activations

    def refresh_twin(self) -> None:
        """Where the towers' moving statistics differ, those of the first count."""
        self.twin.load({path: weight.numpy() for path, weight in self.weights.items()})

    def watched_layers(self) -> WatchedLayers:
        return WatchedLayers(
            param_names=list(self.trainable),
            param_shapes=[list(weight.shape) for weight in self.trainable.values()],
            activation_names=self._activation_names,
        )

    def variables(self) -> list[Variable]:
        return [
            Variable(name=path, shape=list(weight.shape), trainable=path in self.trainable)
            for path, weight in self.weights.items()
        ]

    def _freeze_the_rest(self, spec: ResolvedSpec) -> dict[str, keras.Variable]:
        """The variables to train. A frozen batch norm uses and keeps its moving statistics."""
        chosen = set(self.weights)
        if spec.trainable_scopes != "all":
            chosen = select(self.weights, spec.trainable_scopes, "trainable_scopes")
        wanted = {id(self.weights[path]) for path in chosen}
        for layer in all_layers(self.model):
            if layer.weights and wanted.isdisjoint(map(id, layer.weights)):
                layer.trainable = False
        wanted &= set(map(id, self.model.trainable_weights))
        if not wanted:
            raise JobError("The model has no variable to train within `trainable_scopes`.")
        return {path: weight for path, weight in self.weights.items() if id(weight) in wanted}


def _activates(layer: keras.Layer) -> bool:
    if isinstance(layer, keras.layers.ReLU | keras.layers.LeakyReLU | keras.layers.PReLU):
        return True
    return getattr(layer, "activation", None) not in (None, keras.activations.linear)
