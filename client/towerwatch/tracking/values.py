"""Turn what a script hands over into plain values, or say at once what is wrong with it.

Frameworks' tensors are known by their methods, so none of them is imported.
"""

import dataclasses
import enum
import math
import operator
import os
import reprlib
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from towerwatch.wire.access import SECRET
from towerwatch.wire.base import MAX_NAME_LENGTH, MAX_STEP, made_storable, storable

Model = TypeVar("Model", bound=BaseModel)


def name(text: object, of: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"The name of {of} must be text, and got {_shown(text)}.")
    if not 0 < len(text) <= MAX_NAME_LENGTH:
        raise ValueError(
            f"The name of {of} must have 1 to {MAX_NAME_LENGTH} characters, and got {_shown(text)}."
        )
    try:
        return storable(text)
    except ValueError as error:
        raise ValueError(f"The name of {of}, {_shown(text)}, will not do: {error}.") from None


def scalars(given: Mapping[str, object]) -> dict[str, float]:
    if type(given) is not dict and not isinstance(given, Mapping):
        raise TypeError(f"Expected a dict such as {{'loss': 0.3}}, and got {_shown(given)}.")
    return {_series_name(key): _number(value, key) for key, value in given.items()}


def step(given: object) -> int:
    if type(given) is int and -MAX_STEP <= given <= MAX_STEP:
        return given
    whole = _item(given, "The step")
    if isinstance(whole, float) and whole.is_integer():
        whole = int(whole)
    if isinstance(whole, bool) or not hasattr(whole, "__index__"):
        raise TypeError(f"The step must be a whole number, and got {_shown(given)}.")
    if abs(whole := operator.index(whole)) > MAX_STEP:
        raise ValueError(f"The step must be within ±(2^53 - 1), and got {whole}.")
    return int(whole)


def params(given: object) -> dict[str, Any]:
    """By dotted name."""
    if not isinstance(nested := plain(given), dict):
        raise TypeError(
            f"Params must be a dict, a dataclass or an argparse namespace, and got {_shown(given)}."
        )
    flat: dict[str, Any] = {}
    for key, value in _flattened(nested):
        if name(key, "a param") in flat:
            raise ValueError(f"The param {key!r} is given twice, once nested and once with dots.")
        flat[key] = value
    return flat


def tags(given: Mapping[str, object]) -> dict[str, str | None]:
    if not isinstance(given, Mapping):
        raise TypeError(
            f"Tags must be a dict such as {{'team': 'vision'}}, and got {_shown(given)}."
        )
    return {
        name(key, "a tag"): None if value is None else str(plain(value))
        for key, value in given.items()
    }


def plain(value: Any, within: tuple[int, ...] = ()) -> Any:
    """As JSON can hold it. What has no such form becomes its text."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, str | bytes | os.PathLike):
        return _text(os.fsdecode(value))
    if isinstance(value, type) or id(value) in within:
        return made_storable(reprlib.repr(value) if id(value) in within else value.__qualname__)
    within = (*within, id(value))
    if (fields := _fields(value)) is not None:
        return {str(plain(key)): plain(item, within) for key, item in fields.items()}
    if isinstance(value, Sequence | Set):
        items = sorted(value, key=str) if isinstance(value, Set) else value
        return [plain(item, within) for item in items]
    for method in ("tolist", "numpy"):
        # NumPy's long double gives itself.
        if hasattr(value, method) and type(inner := getattr(value, method)()) is not type(value):
            return plain(inner, within)
    return _text(getattr(value, "__qualname__", None) or str(value))


def checked(model: type[Model], **fields: object) -> Model:
    """What the server would refuse is refused here, where the script can hear of it."""
    try:
        return model(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        message = first["msg"].removeprefix("Value error, ")
        if place := ".".join(map(str, first["loc"])):
            message = f"{place}: {message}, and got {reprlib.repr(first['input'])}"
        raise ValueError(f"{message}.") from None


def _text(text: str) -> str:
    """A script that takes its token as an option has it among its params, which all can read."""
    return SECRET.sub("HIDDEN", made_storable(text))


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Namespace | SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, BaseModel):
        return dict(value)
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else None


def _flattened(nested: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@lru_cache(maxsize=4096)
def _series_name(text: str) -> str:
    """As plain text, also if it came as an enum's member."""
    return str.__str__(name(text, "a series"))


def _number(given: object, series: str) -> float:
    if type(given) is float:
        return given
    value = _item(given, f"The value of {series!r}")
    if hasattr(value, "__float__"):
        with suppress(TypeError, OverflowError):
            return float(value)
    raise TypeError(f"The value of {series!r} must be a real number, and got {_shown(given)}.")


def _item(value: Any, what: str) -> Any:
    """The Python number in a tensor. Anything else comes back as it is."""
    if (shape := getattr(value, "shape", None)) is None:
        return value
    try:
        if math.prod(shape) == 1:
            return value.item() if hasattr(value, "item") else value.numpy().item()
    except (AttributeError, TypeError, ValueError, NotImplementedError, RuntimeError) as error:
        raise TypeError(
            f"{what} is a {type(value).__name__} that cannot be read. If it is symbolic, log it "
            "outside the compiled function."
        ) from error
    raise ValueError(
        f"{what} must be one number, and has the shape {tuple(shape)}. Take its mean, say."
    )


def _shown(value: object) -> str:
    return f"{reprlib.repr(value)} ({type(value).__name__})"
