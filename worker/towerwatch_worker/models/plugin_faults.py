"""Find what would make a user's model train wrongly, or its export fail to load in stock Keras."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import layers

from towerwatch_worker.models.heads import EMBEDDING_LAYER

_AXES_OF_A_PICTURE = 3
_SQUASHING = ("softmax", "sigmoid")
_KEEPING_VALUES = (
    layers.Activation, layers.Dropout, layers.Flatten, layers.Identity, layers.Reshape,
)  # fmt: skip
_NOT_SELF_CONTAINED = ("Lambda", "TFSMLayer", "__lambda__")


def fault_of(model: object, input_shape: tuple[int, ...], classes: int) -> str | None:
    """The rest of a sentence that begins with the model's name."""
    if not (isinstance(model, keras.Model) and _is_graph(model)):
        return (
            "must be a functional or Sequential Keras model, and its function returned "
            f"{'None' if model is None else f'an object of the class {type(model).__name__}'}"
        )
    return (
        _fault_of_ends(model, input_shape, classes)
        or next(filter(None, map(_fault_of_part, _parts(model))), None)
        or _fault_of_head(model)
    )


def _fault_of_ends(model: keras.Model, input_shape: tuple[int, ...], classes: int) -> str | None:
    for kind, end in (("input", model.input), ("output", model.output)):
        if not isinstance(end, keras.KerasTensor):
            return f"must have one tensor as its {kind}, and has a {type(end).__name__}"
    expected, shape = (None, *input_shape), tuple(model.input.shape)
    if not _fits(shape, expected):
        return (
            f"must take inputs of shape {expected}, as the spec's `input` says, and takes {shape}"
        )
    if "float" not in model.input.dtype:
        return f"must take floats, and takes {model.input.dtype}"
    return _fault_of_logits(tuple(model.output.shape), input_shape, classes)


def _fault_of_logits(
    shape: tuple[Any, ...], input_shape: tuple[int, ...], classes: int
) -> str | None:
    if len(input_shape) == _AXES_OF_A_PICTURE:
        fault = (
            f"must return a logit for each class, in shape {(None, classes)}, and returns {shape}"
        )
        return None if shape == (None, classes) else fault
    expected = (None, *input_shape[:-1], classes)
    if _fits(shape[:-1], expected[:-1]) and shape[-1] in (classes, classes - 1):
        return None
    return (
        f"must return each voxel's logits, in shape {expected} or with a channel less to leave "
        f"out the background, and returns {shape}"
    )


def _fits(shape: tuple[Any, ...], expected: tuple[Any, ...]) -> bool:
    return len(shape) == len(expected) and all(
        size in (None, wanted) for size, wanted in zip(shape, expected, strict=True)
    )


def _fault_of_part(part: keras.Operation) -> str | None:
    foreign = None if _is_stock(type(part).__module__) else type(part).__name__
    for entry in [] if foreign else _entries(keras.saving.serialize_keras_object(part)):
        kind = entry.get("class_name", "")
        if entry.get("activity_regularizer") or kind == "ActivityRegularization":
            return (
                f"has an activity regularizer in the layer {part.name!r}, which training would "
                "leave out. Use a kernel regularizer or `optimizer.weight_decay`"
            )
        if kind in _NOT_SELF_CONTAINED or not _is_stock(entry.get("module") or "keras"):
            foreign = entry["config"] if kind == "function" else kind.strip("_")
            break
    return foreign and (
        f"uses {foreign} in the layer {part.name!r}, so stock Keras could not load its export. "
        "Build it from `keras.layers` and `keras.ops` alone"
    )


def _fault_of_head(model: keras.Model) -> str | None:
    for part in reversed(list(_parts(model))):
        name = getattr(getattr(part, "activation", None), "__name__", type(part).__name__).lower()
        if name in _SQUASHING:
            return (
                f"must return logits, and ends in a {name} ({part.name!r}). Remove it: the loss "
                "and the export apply their own"
            )
        if not isinstance(part, _KEEPING_VALUES):
            break
    for layer in model.layers:
        if layer.name == EMBEDDING_LAYER and len(getattr(layer.output, "shape", ())) != 2:
            return f"must give one vector for each example in the layer {EMBEDDING_LAYER!r}"
    return None


def _parts(model: keras.Model) -> Iterator[keras.Operation]:
    """Its layers and `keras.ops` calls in order, with those of the models inside it."""
    for part in model.layers if isinstance(model, keras.Sequential) else model.operations:
        # A subclass would be saved under its own name, even if it is a graph.
        if _is_graph(part) and _is_stock(type(part).__module__):
            yield from _parts(part)
        else:
            yield part


def _entries(config: Any) -> Iterator[dict[str, Any]]:
    """Every dictionary in a layer's saved form: a wrapped layer, an activation, an initializer."""
    if isinstance(config, dict):
        yield config
        config = list(config.values())
    for item in config if isinstance(config, list | tuple) else ():
        yield from _entries(item)


def _is_graph(part: object) -> bool:
    return isinstance(part, keras.Function | keras.Sequential)


def _is_stock(module: str) -> bool:
    return module.partition(".")[0] == "keras"
