"""A small tracked `fit()`, on whichever backend Keras has in this process."""

import keras
import numpy as np

import towerwatch


def fit(fits=1, accumulate=None, execution=1):
    x, y = np.linspace(-1, 1, 20).reshape(10, 2), np.arange(10.0).reshape(10, 1) % 2
    dense = keras.layers.Dense(1, name="out", kernel_initializer="ones")
    model = keras.Sequential([keras.Input([2]), dense])
    with towerwatch.track() as run:
        for _ in range(fits):
            rate = keras.optimizers.schedules.ExponentialDecay(0.1, 1, 0.5)
            model.compile(
                keras.optimizers.SGD(rate, gradient_accumulation_steps=accumulate),
                "mse",
                metrics=["binary_accuracy", keras.metrics.RootMeanSquaredError(name="rmse")],
                steps_per_execution=execution,
            )
            callbacks = [towerwatch.keras.Callback(run, weights_every_steps=4)]
            model.fit(x, y, 4, 2, 0, callbacks, validation_data=(x, y), shuffle=False)
        run.log({"tensor": keras.ops.cast(keras.ops.sum(dense.kernel * 0 + 0.25), "bfloat16")})
        run.log({"variable": dense.bias}, step=model.optimizer.iterations)
        run.log_params({"shape": keras.ops.ones([2])})
    return run.id
