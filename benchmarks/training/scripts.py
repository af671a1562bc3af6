"""What a person would write without Towerwatch: `scripts.py fit|loop FOLDER BATCH_SIZE`.

Both have the examples in memory and record nothing. They print when each step ended, and go on
until they are killed.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf


def dice_loss(labels: tf.Tensor, probabilities: tf.Tensor) -> tf.Tensor:
    truth = tf.one_hot(tf.cast(labels, tf.int64) - 1, probabilities.shape[-1])
    shared = tf.reduce_sum(probabilities * truth, axis=[1, 2, 3])
    sizes = tf.reduce_sum(tf.square(probabilities) + truth, axis=[1, 2, 3])
    return tf.reduce_mean(1 - (2 * shared + 1) / (sizes + 1), axis=1)


def load(folder: Path) -> tuple[keras.Model, Any, Any, Any]:
    model = keras.models.model_from_json((folder / "config.json").read_text())
    inputs, labels = np.load(folder / "inputs.npy"), np.load(folder / "labels.npy")
    loss = dice_loss if labels.ndim > 1 else keras.losses.sparse_categorical_crossentropy
    return model, loss, inputs, labels


def note(*_: Any, **__: Any) -> None:
    print(f"Step ended at {time.time()}\n", end="", flush=True)  # In one piece, from any thread.


def fit(folder: Path, batch_size: int) -> None:
    """Keras and TensorFlow as they come."""
    model, loss, inputs, labels = load(folder)
    model.compile(keras.optimizers.Adam(0.001), loss)
    callback = keras.callbacks.LambdaCallback(on_train_batch_end=note)
    callback.async_safe = True  # Or Keras would wait for each loss, which otherwise it does not.
    model.fit(inputs, labels, batch_size, epochs=sys.maxsize, verbose=0, callbacks=[callback])


def loop(folder: Path, batch_size: int) -> None:
    """With the service's threads, determinism, Adam and, on a CPU, oneDNN and quicker layers."""
    from towerwatch_worker.models.folding import folded

    environment = json.loads(os.environ["ENVIRONMENT"])
    tf.config.threading.set_intra_op_parallelism_threads(environment["intra_op_threads"])
    tf.config.threading.set_inter_op_parallelism_threads(environment["inter_op_threads"])
    tf.config.experimental.enable_tensor_float_32_execution(False)
    if environment["deterministic"]:
        keras.utils.set_random_seed(0)
        tf.config.experimental.enable_op_determinism()
    model, loss, inputs, labels = load(folder)
    model = folded(model, to_train=True) if environment["device"] == "cpu" else model
    weights, count = model.trainable_weights, tf.Variable(0.0)
    slots = [[tf.Variable(tf.zeros(weight.shape)) for _ in range(2)] for weight in weights]

    def step(batch: tf.Tensor, truth: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            outputs = model(tf.cast(batch, tf.float32), training=True)
            objective = tf.reduce_mean(loss(truth, outputs))
        gradients, number = tape.gradient(objective, weights), count.assign_add(1)
        adam = {"lr": 0.001, "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-7}
        adam |= {"beta1_power": 0.9**number, "beta2_power": 0.999**number}
        for weight, (m, v), gradient in zip(weights, slots, gradients, strict=True):
            penalty = weight.regularizer
            grad = gradient + 2 * penalty.l2 * weight.value if penalty else gradient
            handles = {"var": weight.value.handle, "m": m.handle, "v": v.handle}
            tf.raw_ops.ResourceApplyAdam(**handles, grad=grad, **adam)

    traced, random = tf.function(step), np.random.default_rng(0)
    while True:
        rows = random.integers(len(inputs), size=batch_size)
        traced(inputs[rows], labels[rows])
        note()


if __name__ == "__main__":
    script, folder, batch_size = sys.argv[1:]
    {"fit": fit, "loop": loop}[script](Path(folder), int(batch_size))
