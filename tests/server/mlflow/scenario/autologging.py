"""A fit() that `mlflow.keras.autolog()` records."""

import keras
import mlflow
import numpy as np
from observing import (
    aliases,
    client,
    model_view,
    run_view,
    see,
)


def keras_autolog():
    mlflow.set_experiment("keras")
    mlflow.keras.autolog()
    x = np.linspace(0, 1, 16, dtype="float32").reshape(8, 2)
    net = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
    net.compile("sgd", "mse")
    with mlflow.start_run(run_name="fit") as started:
        fitted = net.fit(
            x, x[:, 0], epochs=3, batch_size=4, validation_data=(x / 2, x[:, 1]), verbose=0
        )
    run, model = started.info.run_id, mlflow.last_logged_model().model_id
    aliases.update({run: "<fit>", model: "<keras model>"})
    shown, logged = run_view(run), model_view(model)
    for view in (shown, logged):  # The values depend on the processor.
        view["metrics"] = [metric[:2] for metric in view["metrics"]]
    shown["params"] = {name: shown["params"][name] for name in ("epochs", "optimizer_name")}
    see("an autologged run", lambda: shown)
    see("its model", lambda: logged)
    losses = [
        metric.value
        for metric in sorted(client.get_metric_history(run, "loss"), key=lambda m: m.step)
    ]
    see("its losses are Keras's", lambda: losses == fitted.history["loss"])
    see("its artifacts", lambda: [file.path for file in client.list_artifacts(run)])
    loaded = mlflow.keras.load_model(f"runs:/{run}/model")
    see("its model predicts the same", lambda: np.array_equal(loaded(x), net(x)))
