"""How people's own models make themselves known to a worker."""

from collections.abc import Callable
from typing import TypeVar

from towerwatch.wire.base import MAX_NAME_LENGTH

_MARK = "__towerwatch_model__"

Function = TypeVar("Function", bound=Callable[..., object])


def register_model(name: str) -> Callable[[Function], Function]:
    """Offer the decorated function to specs with `model: {name: plugin, plugin: NAME}`.

    It must stand at the top level of a file in a worker's `--models` folder. It is called as
    `function(input_shape, classes, **options)`, and returns a Keras model that takes pixels from
    0 to 255 and gives logits. The function itself is left as it is.
    """
    if not isinstance(name, str):
        raise TypeError('register_model takes the model\'s name: @register_model("NAME")')
    if not is_model_name(name):
        raise ValueError(
            f"A model's name is 1 to {MAX_NAME_LENGTH} printable characters, and got {name!r}"
        )

    def mark(function: Function) -> Function:
        setattr(function, _MARK, (*registered_names(function), name))
        return function

    return mark


def is_model_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()


def registered_names(function: object) -> tuple[str, ...]:
    return getattr(function, _MARK, ())
