"""Turn pydantic's errors into a field name and a plain message each."""

import re
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from towerwatch.wire.base import FieldError, made_storable
from towerwatch_server.errors import InvalidError, did_you_mean

Model = TypeVar("Model", bound=BaseModel)

_MOST_ERRORS = 100
_UNKNOWN_NAME = "union_tag_invalid"


class _Stop(NamedTuple):
    part: str | int
    model: type[BaseModel] | None


def parse_body(model: type[Model], body: bytes) -> Model:
    """For large bodies, where this is several times faster than FastAPI's own parsing."""
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise InvalidError(field_errors(error.errors(), model)) from None


def field_errors(
    errors: Iterable[Mapping[str, Any]], root: object, prefix: str = ""
) -> list[FieldError]:
    """`root` is the type that was validated. Failed branches of one union become one error."""
    messages: dict[str, list[str]] = {}
    for error in errors:
        stops = _follow(root, error["loc"])
        path = [str(stop.part) for stop in stops] + ["name"] * (error["type"] == _UNKNOWN_NAME)
        field = prefix + ".".join(path) if path else prefix.rstrip(".") or "body"
        top = _Stop("", next(_models_in(root), None))
        messages.setdefault(field, []).append(_message(error, [top, *stops]))
        if len(messages) == _MOST_ERRORS:
            break
    return [
        FieldError(field=made_storable(field), message=made_storable(", or ".join(texts)))
        for field, texts in messages.items()
    ]


def _message(error: Mapping[str, Any], stops: Sequence[_Stop]) -> str:
    if error["type"] == _UNKNOWN_NAME:
        names = error["ctx"]["expected_tags"]
        near = did_you_mean(error["ctx"]["tag"], re.findall(r"\w+", names))
        return f"expected one of {names}.{near}"
    match error["type"]:
        case "extra_forbidden":
            return "there is no such field." + _hint(str(stops[-1].part), stops[-2].model)
        case "missing":
            return "this field is required"
        case "model_type" | "model_attributes_type":
            model = stops[-1].model
            fields = f" with fields such as {', '.join(model.model_fields)}" if model else ""
            return f"expected an object{fields}"
        case _:
            text: str = error["msg"].removeprefix("Value error, ")
            return text.replace("Input should be", "expected", 1)


def _hint(wrong: str, model: type[BaseModel] | None) -> str:
    if model is None:
        return ""
    nested = [
        f"{name}.{wrong}"
        for name, field in model.model_fields.items()
        for inner in _models_in(field.annotation)
        if wrong in inner.model_fields
    ]
    near = did_you_mean(wrong, model.model_fields)
    if len(nested) == 1 or (nested and not near):
        return f" Did you mean {nested[0]!r}?"
    return near or f" The fields here are {', '.join(model.model_fields)}."


def _follow(root: object, location: Sequence[str | int]) -> list[_Stop]:
    """The location's parts that are in the input too, each with the model that stands there."""
    stops: list[_Stop] = []
    models = list(_models_in(root))
    for part in location:
        # Pydantic adds a union's branch: a type such as `list[int]`, or the `name` of a section.
        if len(models) > 1 and (chosen := [model for model in models if _is_named(model, part)]):
            models = chosen
            stops[-1] = _Stop(stops[-1].part, chosen[0])
        elif not str(part).endswith("]"):
            if isinstance(part, str):
                field = models[0].model_fields.get(part) if models else None
                models = list(_models_in(field and field.annotation))
            stops.append(_Stop(part, models[0] if models else None))
    return stops


def _is_named(model: type[BaseModel], name: str | int) -> bool:
    field = model.model_fields.get("name")
    return field is not None and typing.get_args(field.annotation) == (name,)


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
