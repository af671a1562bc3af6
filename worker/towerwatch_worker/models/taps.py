"""Rewire a model so that it also returns what its layers give on the way."""

from collections.abc import Callable
from typing import Any

import keras

from towerwatch_worker.models.building import path_of

Wanted = Callable[[str, keras.Operation], bool]
"""Takes a layer's path and the layer."""


def tapped(model: keras.Model, wanted: Wanted) -> tuple[list[str], keras.Model]:
    """The wanted layers' paths, and a model that returns their outputs. Its own come last.

    No layer comes before one that it reads from.
    """
    taps, rewired = _rewired(model, wanted, scope="")
    names = model.output_names if model.outputs[1:] else [model.layers[-1].name]
    for path, output in zip(map(path_of, names), rewired.outputs, strict=True):
        taps.pop(path, None)
        taps[path] = output
    return list(taps), keras.Model(rewired.input, list(taps.values()))


def _rewired(
    model: keras.Model, wanted: Wanted, scope: str
) -> tuple[dict[str, keras.KerasTensor], keras.Model]:
    taps: dict[str, keras.KerasTensor] = {}

    def call(layer: keras.Operation, *arguments: Any, **options: Any) -> Any:
        path, output = scope + path_of(layer.name), layer(*arguments, **options)
        if isinstance(layer, keras.Sequential):
            layer = keras.Model(layer.inputs[0], layer.outputs, name=layer.name)
        if isinstance(layer, keras.Function):  # A model inside the model.
            inner, rewired = _rewired(layer, wanted, f"{path}/")
            if inner:
                both = keras.Model(rewired.input, [*inner.values(), *rewired.outputs])
                results = both(*arguments, **options)
                for inner_path, result in zip(inner, results, strict=False):
                    taps.setdefault(inner_path, result)
                output = keras.tree.pack_sequence_as(output, results[len(inner) :])
        first = keras.tree.flatten(output)[0]
        if getattr(first, "shape", ())[:1] == (None,) and wanted(path, layer):
            taps.setdefault(path, first)
        return output

    # Wired afresh, because `layer.output` may belong to another model that shares the layer.
    return taps, keras.models.clone_model(
        model, clone_function=lambda layer: layer, call_function=call
    )
