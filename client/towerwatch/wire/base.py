"""Base models and the scalar types that every request and reply is built from."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

MAX_STEP = 2**53 - 1
"""The largest integer that a JSON reader using doubles keeps exactly."""

MAX_NAME_LENGTH = 500
"""Names are indexed, and 500 four-byte characters still fit a PostgreSQL index entry."""


def _fail_fast(schema: Any) -> None:
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "dict") and "max_length" not in schema:
            schema["fail_fast"] = True
        schema = [part for key, part in schema.items() if key not in ("default", "metadata")]
    for part in schema if isinstance(schema, list | tuple) else ():
        _fail_fast(part)


class Checked(BaseModel):
    """A list or a dict with no length limit is checked up to its first error.

    An error takes 700 bytes, so a body of a million wrong numbers would take 700 MB.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        _fail_fast(handler.resolve_ref_schema(schema := handler(source)))
        return schema


class Request(Checked):
    """Input. An unknown field is an error, since it is nearly always a misspelt one."""

    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="strings")


class Reply(Checked):
    """Output. Unknown fields are ignored, so that an older client reads a newer server."""

    model_config = ConfigDict(
        frozen=True, ser_json_inf_nan="strings", json_schema_serialization_defaults_required=True
    )


def storable(text: str) -> str:
    """Refuse the two things a Python string can hold and a database cannot."""
    if "\x00" in text:
        raise ValueError("text cannot contain the NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("text cannot contain an unpaired surrogate") from None
    return text


def made_storable(text: str) -> str:
    """Escape what `storable` refuses, for text that nobody can be asked to correct."""
    return text.encode(errors="backslashreplace").decode().replace("\x00", "\\x00")


Text = Annotated[str, AfterValidator(storable)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(storable)]
Step = Annotated[int, Field(ge=-MAX_STEP, le=MAX_STEP)]
Number = Annotated[
    float,
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "number"},
                {"type": "string", "enum": ["NaN", "Infinity", "-Infinity"]},
            ]
        }
    ),
]

Item = TypeVar("Item")


class Page(Reply, Generic[Item]):
    items: list[Item]
    next: str | None = Field(None, description="Pass as `cursor` for the next page.")


class FieldError(Reply):
    field: str
    message: str


class Problem(Reply):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="What is wrong, and what to do.")
    errors: list[FieldError] | None = Field(None, description="Of a 422: each bad field.")
    request_id: str | None = Field(
        None, description="Of a 5xx: what the server has logged it under."
    )
