"""Turn pydantic's errors into a field name and a plain message each."""

import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from towerwatch.wire.base import FieldError, made_storable
from towerwatch_server.errors import InvalidError, did_you_mean

Model = TypeVar("Model", bound=BaseModel)

_MOST_ERRORS = 100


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
        # Pydantic puts a union's branch, such as `list[int]`, into the location.
        path = [part for part in error["loc"] if not str(part).endswith("]")]
        field = prefix + ".".join(map(str, path)) if path else prefix.rstrip(".") or "body"
        messages.setdefault(field, []).append(_message(error, path, root))
        if len(messages) == _MOST_ERRORS:
            break
    return [
        FieldError(field=made_storable(field), message=made_storable(", or ".join(texts)))
        for field, texts in messages.items()
    ]


def _message(error: Mapping[str, Any], path: Sequence[str | int], root: object) -> str:
    match error["type"]:
        case "extra_forbidden":
            return "there is no such field." + _hint(str(path[-1]), _model_at(root, path[:-1]))
        case "missing":
            return "this field is required"
        case "model_type" | "model_attributes_type":
            model = _model_at(root, path)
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
    return (
        did_you_mean(wrong, model.model_fields)
        or (f" Did you mean {nested[0]!r}?" if nested else "")
        or f" The fields here are {', '.join(model.model_fields)}."
    )


def _model_at(annotation: object, path: Sequence[str | int]) -> type[BaseModel] | None:
    model = next(_models_in(annotation), None)
    if model is None or not path:
        return model
    if isinstance(path[0], int):
        return _model_at(model, path[1:])
    field = model.model_fields.get(path[0])
    return _model_at(field.annotation, path[1:]) if field else None


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
