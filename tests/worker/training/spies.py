"""Run a real child with something planted in it: `spies.py SPY [PYTHON'S ARGUMENTS] FOLDER`."""

import itertools
import json
import os
import signal
import sys
from pathlib import Path


def towers(folder):
    """Have each replica write down, as it runs, the examples it counts and its dropout masks."""
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.config import is_op_determinism_enabled

    from towerwatch_worker.training.records import Records
    from towerwatch_worker.training.towers import Towers

    def noting_read(self, indices, read=Records.read):
        with Path(folder, "read").open("a") as file:
            file.write("".join(f"{index} " for index in indices))
        return read(self, indices)

    def note(topic, values):
        replica = tf.distribute.get_replica_context()
        device = tf.DeviceSpec.from_string(values.device).device_index
        file = f"file://{folder}/{topic}-on-device-{device}"
        place = (replica.replica_id_in_sync_group, replica.num_replicas_in_sync)
        tf.print(*place, tf.cast(values, tf.int32), output_stream=file, summarize=-1)

    def noting_run(self, function, arguments, run=Towers.run):
        def on_tower(*given):
            pixels, _, own, *_ = tf.nest.flatten(given)
            note(
                "examples",
                tf.boolean_mask(tf.reshape(pixels, [tf.shape(pixels)[0], -1])[:, 0], own),
            )
            return function(*given)

        Path(folder, "determinism").write_text(str(is_op_determinism_enabled()))
        return run(self, on_tower, arguments)

    def noting_dropout(self, inputs, training=False, call=keras.layers.Dropout.call):
        scaled_mask = call(self, tf.ones_like(inputs), training)
        if training and self.rate:
            note("masks", scaled_mask[0] > 0)
        return inputs * scaled_mask

    Records.read = noting_read
    Towers.run = noting_run
    keras.layers.Dropout.call = noting_dropout


def sigterm_in_step_7(folder):
    from towerwatch_worker.training.step import Step

    def signalling(self, batch, step, *arguments, call=Step.__call__, **options):
        if step == 7:
            signal.raise_signal(signal.SIGTERM)
        return call(self, batch, step, *arguments, **options)

    Step.__call__ = signalling


def sigterm_in_step_7_of_the_last_machine(folder):
    order = json.loads(Path(folder, "order.json").read_bytes())
    if order["place"]["rank"] == len(order["place"]["peers"]) - 1:
        sigterm_in_step_7(folder)


def other_keras_on_the_last_machine(folder):
    import keras

    if json.loads(Path(folder, "order.json").read_bytes())["place"]["rank"]:
        keras.__version__ = "3.0.0"


def sigterm_in_second_validation(folder):
    """Also leaves a mark for each validation batch that is taken."""
    from towerwatch_worker.tasks.classification import Classification

    marks = Path(folder, "validation-batches")

    def signalling(self, judge, *arguments, score=Classification.score):
        second, numbers = marks.exists(), itertools.count()

        def marking(examples):
            with marks.open("a") as file:
                file.write(str(number := next(numbers)))
            if second and number == 1:
                signal.raise_signal(signal.SIGTERM)
            return judge(examples)

        return score(self, marking, *arguments)

    Classification.score = signalling


def impossible_allocation(folder):
    import tensorflow as tf

    from towerwatch_worker.training.network import Probe

    def greedy(self, inputs, forward=Probe.forward):
        petabytes = tf.random.uniform([tf.shape(inputs)[0], 2**24, 2**24])
        return forward(self, tf.cast(inputs, tf.float32) + tf.reduce_sum(petabytes))

    Probe.forward = greedy


def gradient_of_nan(folder):
    import tensorflow as tf

    from towerwatch_worker.training.network import Probe

    def kinked(self, inputs, forward=Probe.forward):
        outputs, activations = forward(self, inputs)
        return outputs + tf.sqrt(outputs - tf.stop_gradient(outputs)), activations

    Probe.forward = kinked


def unusual_model(folder):
    import keras
    from keras import layers

    from towerwatch_worker.models.registry import MODELS

    def build(spec, shape, classes):
        pixels = keras.Input(shape)
        x = layers.Flatten()(layers.Rescaling(1 / 255)(pixels))
        x = keras.ops.stop_gradient(layers.Dense(8, use_bias=False, name="stopped")(x))
        x = layers.Pipeline([layers.Dense(8, use_bias=False), layers.BatchNormalization()])(x)
        return keras.Model(
            pixels, layers.Dense(classes, kernel_constraint="unit_norm", name="head")(x)
        )

    MODELS["convnet"] = build


if __name__ == "__main__":
    # A spy loads TensorFlow before the job has had its say.
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"

    from towerwatch_worker.child.__main__ import main
    from towerwatch_worker.child.order import AttemptFolder

    globals()[sys.argv[1]](sys.argv[-1])
    main(AttemptFolder(Path(sys.argv[-1])))
