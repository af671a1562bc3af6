"""Build one of people's own models. Each way in which that can fail names it and the cause."""

import copy
import functools
import inspect
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf

from towerwatch.spec.models import Plugin
from towerwatch_worker.child.context import JobError, RetryableError
from towerwatch_worker.models.plugin_faults import fault_of
from towerwatch_worker.plugins.loading import describe, load
from towerwatch_worker.plugins.sources import Source, offered


def plugin(spec: Plugin, input_shape: Sequence[int], classes: int) -> keras.Model:
    name, shape = spec.plugin, tuple(input_shape)
    if name not in offered:  # Its file changed as the job was being claimed. Others may have it.
        raise RetryableError(f"The worker no longer has the model {name!r}.")
    source = offered[name]
    function = _function(name, source)
    if fault := _fault_of_options(function, spec.options):
        raise JobError(f"The model {name!r} {fault}.")
    with _blamed_on(name, source, "building it"):
        # A copy, since it is built more than once and must come out the same.
        model = function(shape, classes, **copy.deepcopy(spec.options))
        if isinstance(model, keras.Sequential):
            model = _as_functional(model, shape)
        fault = fault_of(model, shape, classes)
    if fault:
        raise JobError(f"The model {name!r} {fault}.")
    return model


@functools.cache
def _function(name: str, source: Source) -> Callable[..., Any]:
    with _blamed_on(name, source, f"loading {source}"):
        loaded = load(source)
    if (function := dict(loaded.functions).get(name)) is None:
        raise RetryableError(f"The worker no longer has the model {name!r}.")
    defining, *imported = (f"{file} (SHA-256 {digest})" for file, digest in loaded.digests.items())
    print(f"The model {name!r} is defined in {defining}.")
    for file in imported:
        print(f"It imports {file}.")
    return function


@contextmanager
def _blamed_on(name: str, source: Source, doing: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, tf.errors.ResourceExhaustedError):
        raise  # The machine's fault, and so worth another attempt.
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        cause = describe(error, source)
        raise JobError(f"The model {name!r} failed while {doing}: {cause}.") from error


def _fault_of_options(function: Callable[..., Any], options: dict[str, Any]) -> str | None:
    signature = inspect.signature(function)
    try:
        filled = signature.bind_partial(None, None).arguments
    except TypeError:
        return f"must take the input's shape and the number of classes, and takes {signature}"
    rest = [parameter for name, parameter in signature.parameters.items() if name not in filled]
    named = [p for p in rest if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    known = [parameter.name for parameter in named]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in rest)
    if unknown := [name for name in options if name not in known and not takes_any]:
        return f"has no option {_listed(unknown)}. Its options are: {_listed(known) or 'none'}"
    if missing := [p.name for p in named if p.default is p.empty and p.name not in options]:
        return f"needs {_listed(missing)} in `model.options`"
    return None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _as_functional(model: keras.Sequential, input_shape: Sequence[int]) -> keras.Model:
    """A Sequential model without an Input has no shapes or weights yet."""
    x = pixels = keras.Input(input_shape, name="pixels")
    for layer in model.layers:
        x = layer(x)
    return keras.Model(pixels, x, name=model.name)
