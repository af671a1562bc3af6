"""The model being trained, and the paths by which its variables and layers are known."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.checkpoints import Variable
from towerwatch_worker.child.context import JobError
from towerwatch_worker.models.building import (
    all_layers,
    build_model,
    weights_by_path,
)
from towerwatch_worker.models.folding import folded
from towerwatch_worker.models.taps import Wanted, tapped
from towerwatch_worker.models.twin import Twin
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.randomness import Stream, generator
from towerwatch_worker.training.scoping import select


class Probe:
    """The model in training mode, with some of its layers tapped."""

    def __init__(self, model: keras.Model, wanted: Wanted) -> None:
        paths, self._model = tapped(model, wanted)
        self.shapes = {
            path: list(output.shape[1:])
            for path, output in zip(paths, self._model.outputs, strict=True)
        }
        """Of each tapped layer's output for one example."""
        self.output_paths = paths[-len(model.outputs) :]

    def forward(self, inputs: Any) -> tuple[Any, dict[str, tf.Tensor]]:
        """The model's outputs in float32, and those of the tapped layers by path."""
        given = [tf.cast(one, tf.float32) for one in tf.nest.flatten(inputs)]
        results = tf.nest.flatten(self._model(given if given[1:] else given[0], training=True))
        taps = dict(zip(self.shapes, results, strict=True))
        outputs = [tf.cast(taps[path], tf.float32) for path in self.output_paths]
        return outputs if outputs[1:] else outputs[0], taps


class Network:
    """Make it in the strategy's scope."""

    def __init__(self, spec: ResolvedSpec, task: Task, *, on_cpu: bool) -> None:
        self._spec = spec
        keras.utils.set_random_seed(spec.seed)
        self.model = build_model(spec.model, task.input_shape, len(task.classes), spec.precision)
        task.prepare(self.model)
        self.weights = weights_by_path(self.model)
        self.trainable = self._freeze_the_rest(spec)
        for layer in all_layers(self.model):
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.synchronized = spec.batch_norm == "synchronized" and spec.all_towers > 1
        self._seeds = [
            state for state in self.model.variables if state.name == "seed_generator_state"
        ]
        self.seeds_signature = tf.TensorSpec([spec.towers, len(self._seeds), 2], tf.int64)
        self.trained = folded(self.model, to_train=True) if on_cpu else self.model
        """What a step runs. It shares the variables of `model`."""
        self.twin = Twin(spec.model, task.input_shape, len(task.classes))
        """Is validated and exported, so that a download gives the score shown beside it."""
        self.judged = folded(self.twin.model) if on_cpu else self.twin.model

    def seeds(self, step: int, batch: int) -> NDArray[np.int64]:
        """For each tower of the run. Left to themselves, all would draw the same dropout mask."""
        random = generator(Stream.LAYERS, self._spec.seed, step, batch)
        return random.integers(2**30, size=(self._spec.all_towers, len(self._seeds), 2))

    def reseed(self, seeds: tf.Tensor) -> None:
        """Call on a tower, with its row of `seeds`."""
        for n, state in enumerate(self._seeds):
            state.assign(seeds[n])

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Where the towers' moving statistics differ, those of the first count."""
        return {path: weight.numpy() for path, weight in self.weights.items()}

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
