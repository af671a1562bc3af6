"""Build any model from its spec, and name its layers and variables by path."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import keras
from keras.src.backend.common.global_state import set_global_attribute
from keras.src.utils.naming import reset_uids

from towerwatch.spec.models import ResolvedModel
from towerwatch_worker.child.context import JobError
from towerwatch_worker.limits import in_force
from towerwatch_worker.models.registry import MODELS


def build_model(
    spec: ResolvedModel, input_shape: Sequence[int | None], classes: int, precision: str = "float32"
) -> keras.Model:
    """A functional model. Layers that Keras names itself get the same names in every build."""
    reset_uids()  # `clear_session` does this too, but also throws away the strategy's scope.
    keras.config.set_dtype_policy(precision)
    try:
        build = partial(MODELS[spec.name], spec, input_shape, classes)
        # The code of these is not ours, and may compute with its variables as it builds.
        if spec.name in ("plugin", "keras_application"):
            return _within_limit(build())
        return _counted_before_allocation(build)
    finally:
        keras.config.set_dtype_policy("float32")


def _counted_before_allocation(build: Callable[[], keras.Model]) -> keras.Model:
    """In a stateless scope, a variable has only a shape, and an assignment is only noted."""
    with keras.StatelessScope(initialize_variables=False) as scope:
        try:
            model = _within_limit(build())
        except BaseException:
            set_global_attribute("uninitialized_variables", [])  # Or the next build allocates them.
            raise
        scope.initialize_variables = True
    for variable in model.variables:
        if (assigned := scope.get_current_value(variable)) is not None:
            variable.assign(assigned)
    return model


def _within_limit(model: keras.Model) -> keras.Model:
    count = sum(math.prod(weight.shape) for weight in model.weights)
    if count > in_force().model_parameters:
        limit = in_force().stated("model_parameters")
        raise JobError(f"The model has {count:,} parameters. {limit}")
    return model


def all_layers(model: keras.Model) -> list[keras.Layer]:
    """Also those inside wrappers such as `Pipeline`, which no public call of Keras lists."""
    return list(model._flatten_layers(include_self=False))


def _layers_by_path(model: keras.Model, scope: str = "") -> Iterator[tuple[str, keras.Layer]]:
    """A model inside another is a scope, and not a layer."""
    for layer in model.layers:
        path = scope + path_of(layer.name)
        if isinstance(layer, keras.Model):
            yield from _layers_by_path(layer, f"{path}/")
        else:
            yield path, layer


def weights_by_path(model: keras.Model) -> dict[str, keras.Variable]:
    """Each variable once. Keras's own paths depend on where a layer happened to be built."""
    weights: dict[str, keras.Variable] = {}
    seen: set[int] = set()
    for scope, layer in _layers_by_path(model):
        for weight in layer.weights:
            path = f"{scope}/{path_of(f'/{weight.path}'.rpartition(f'/{layer.name}/')[2])}"
            if id(weight) not in seen and weights.setdefault(path, weight) is not weight:
                raise JobError(f"Two variables have the path {path}. Rename one of their layers.")
            seen.add(id(weight))
    return weights


def take_in_weights(model: keras.Model) -> None:
    """Call after assigning variables. A Normalization layer computes from copies of its own."""
    for layer in all_layers(model):
        if isinstance(layer, keras.layers.Normalization):
            layer.finalize_state()


def path_of(name: str) -> str:
    return name.replace(".", "/")
