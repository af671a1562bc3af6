"""`fit()` is logged truly, against the same training done in NumPy. Absent backends are skipped."""

import importlib.util
import io
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).parents[3]
X, Y = np.linspace(-1, 1, 20).reshape(10, 2), np.arange(10.0) % 2


def in_numpy():
    """Each step's loss, and the kernel and bias before the first step and after each."""
    losses, weights = [], [np.array([1.0, 1.0, 0.0])]
    for step, start in enumerate([0, 4, 8] * 2):
        inputs = np.c_[X, np.ones(10)][start : start + 4]
        errors = inputs @ weights[-1] - Y[start : start + 4]
        losses.append(np.mean(errors**2))
        weights.append(weights[-1] - 0.1 * 0.5**step * 2 * errors @ inputs / len(errors))
    return np.array(losses), np.array(weights)


@pytest.fixture(params=["tensorflow", "jax", "torch"])
def fit(request, start_script, api):
    if importlib.util.find_spec(request.param) is None:
        pytest.skip(f"{request.param} is not installed")

    def run_with(**options):
        if request.param == "tensorflow":
            from tests.support import keras_fit  # Or collecting any test would load TensorFlow.

            run = f"/runs/{keras_fit.fit(**options)}"
        else:  # A process has one backend.
            source = f"sys.path.append({str(ROOT)!r}); from tests.support.keras_fit import fit\n"
            _, run = start_script(f"{source}print(fit(**{options}))", KERAS_BACKEND=request.param)
        names = api.read(run)["summary"]
        return run, {name: api.read(f"{run}/series", name=name) for name in names}

    return run_with


@pytest.mark.heavy
def test_each_steps_figures_and_the_weights_statistics(fit, api):
    run, series = fit()
    losses, weights = in_numpy()
    for name in ("loss", "accuracy", "learning_rate"):
        assert series[f"train/{name}"]["steps"] == [1, 2, 3, 4, 5, 6]
    for name in ("val/loss", "val/accuracy", "val/rmse", "train/rmse", "epoch"):
        assert series[name]["steps"] == [3, 6]
    assert series["train/examples_per_second"]["steps"][-1] == 6
    assert series["train/loss"]["values"] == pytest.approx(losses, rel=1e-4)
    assert series["train/learning_rate"]["values"] == pytest.approx(0.1 * 0.5 ** np.arange(6))
    assert series["tensor"]["values"] == [0.5]
    assert series["variable"]["values"] == pytest.approx([weights[-1, 2]], rel=1e-4)
    assert api.read(run)["params"] == {"shape": [1, 1]}

    stats, kernel, norm = api.read(f"{run}/weight-stats"), weights[:, :2], np.linalg.norm
    assert (stats["param_names"], stats["steps"]) == (["out/kernel", "out/bias"], [4, 6])
    updates = norm(kernel[[4, 6]] - kernel[[3, 5]], axis=1)
    expected = {
        "means": kernel[[4, 6]].mean(axis=1),
        "norms": norm(kernel[[4, 6]], axis=1),
        "wtdiffnorms": norm(kernel[[4, 6]] - kernel[[0, 4]], axis=1),
        "wtdiffs": updates,
        "updateratios": updates / norm(kernel[[4, 6]], axis=1),
    }
    assert stats["statistics"].keys() == expected.keys()
    for name, values in expected.items():
        assert stats["statistics"][name][0] == pytest.approx(values, rel=1e-3), name
    with h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").content)) as log:
        assert log["weight_ranges"][0, -1] == pytest.approx(np.sort(kernel[6]), rel=1e-4)


@pytest.mark.slow
def test_several_steps_an_execution_hide_single_updates(fit, api):
    run, series = fit(execution=2)
    losses, _ = in_numpy()
    assert series["train/loss"]["steps"] == [2, 3, 5, 6]
    expected = [losses[:2].mean(), losses[2], losses[3:5].mean(), losses[5]]
    assert series["train/loss"]["values"] == pytest.approx(expected, rel=1e-4)
    assert set(api.read(f"{run}/weight-stats")["statistics"]) == {"means", "norms", "wtdiffnorms"}


@pytest.mark.slow
def test_steps_count_updates_and_go_on_through_a_second_fit(fit, api):
    run, series = fit(accumulate=3, fits=2)
    assert series["train/loss"]["steps"] == series["val/loss"]["steps"] == [1, 2, 3, 4]
    assert series["epoch"]["values"] == [1, 2, 3, 4]
    assert series["train/loss"]["values"][0] == pytest.approx(np.mean((X.sum(axis=1) - Y) ** 2))
    assert api.read(f"{run}/weight-stats")["steps"] == [2, 4]


@pytest.mark.slow
def test_a_stream_under_a_strategy_and_a_train_step_of_ones_own(start_script, api):
    process, run = start_script("""
        import keras, numpy as np, tensorflow as tf
        (cpu,) = tf.config.list_physical_devices("CPU")
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, halves)
        class Own(keras.Sequential):
            def train_step(self, data):
                return {**super().train_step(data), "rows": tf.shape(data[0])[0]}
        rows = tf.data.Dataset.from_tensor_slices((np.ones((10, 2)), np.zeros((10, 1))))
        stream = rows.filter(lambda *_: True).batch(4)
        with towerwatch.track() as run:
            print(run.id)
            with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
                layers = [keras.layers.Dense(1, kernel_initializer="ones", name="out")]
                model = keras.Sequential(layers)
                model.compile(keras.optimizers.SGD(0.0), "mse")
            callback = towerwatch.keras.Callback(run, weights_every_steps=2)
            model.fit(stream, epochs=2, verbose=0, callbacks=[callback])
            model = Own([keras.layers.Dense(1, kernel_initializer="ones", name="out")])
            model.compile(keras.optimizers.SGD(0.0), "mse")
            model.fit(stream, verbose=0, callbacks=[callback])
    """)
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    loss, rows = (api.read(f"{run}/series", name=f"train/{name}") for name in ("loss", "rows"))
    assert (loss["steps"], loss["values"]) == (list(range(1, 10)), [4] * 9)
    assert (rows["steps"], rows["values"]) == ([7, 8, 9], [4, 4, 2])
    assert api.read(f"{run}/weight-stats")["steps"] == [2, 4, 6, 8]
