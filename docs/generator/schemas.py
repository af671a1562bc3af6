"""Put JSON schemas into words."""

from collections.abc import Callable, Iterator

from docs.generator.interface import Json
from docs.generator.markdown import code, literal

Naming = Callable[[str], str]
"""Gives the words for a schema that is referred to by name."""

_NOUNS = {"string": "text", "boolean": "boolean", "integer": "integer", "number": "number"}
_FORMATS = {"date-time": "time", "binary": "bytes", "path": "path"}
_NOT_FINITE = ["NaN", "Infinity", "-Infinity"]
_VAST = 10**9
"""A bound from here on is there to stop an overflow, and tells a reader nothing."""


def name_of(schema: Json) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def alternatives(schema: Json) -> Iterator[Json]:
    """The members of a union, however it is nested."""
    if not (members := schema.get("anyOf") or schema.get("oneOf")):
        yield schema
        return
    for member in members:
        yield from alternatives(member)


def words(schema: Json, naming: Naming, *, nulls: bool = True) -> str:
    """Without `nulls`, null is passed over: in a request it is nearly always the default."""
    members = [one for one in alternatives(schema) if nulls or one.get("type") != "null"]
    if any(member.get("enum") == _NOT_FINITE for member in members):
        others = [one for one in members if one.get("type") not in ("number", "string")]
        return " or ".join(["float", *(_one(other, naming) for other in others)])
    return " or ".join(dict.fromkeys(_one(member, naming) for member in members))


def default_of(schema: Json, *, required: bool) -> str:
    value = schema.get("default")
    is_vast = isinstance(value, int | float) and abs(value) >= _VAST
    if value in (None, "", [], {}) or is_vast or isinstance(value, dict):
        return "required" * required
    return literal(value)


def _one(schema: Json, naming: Naming) -> str:
    kind = schema.get("type")
    if "$ref" in schema:
        return naming(name_of(schema))
    if "const" in schema or "enum" in schema:
        return ", ".join(map(literal, schema.get("enum") or [schema["const"]]))
    if kind == "array":
        return f"list of {_inner(schema['items'], naming)}"
    if kind == "object":
        return f"map of {_inner(schema['additionalProperties'], naming)}" + _keys(schema, naming)
    if kind in ("integer", "number"):
        return _NOUNS[kind] + _bounds(schema)
    if kind == "null":
        return "null"
    return _FORMATS.get(schema.get("format", "")) or _NOUNS.get(kind or "", "any JSON")


def _inner(schema: Json, naming: Naming) -> str:
    text = words(schema, naming)
    return f"({text})" if " or " in text and not text.startswith(("list", "map")) else text


def _keys(schema: Json, naming: Naming) -> str:
    keys = schema.get("propertyNames", {})
    return f", by {_one(keys, naming)}" if "enum" in keys else ""


def _bounds(schema: Json) -> str:
    def told(*signs: tuple[str, str]) -> list[tuple[str, str]]:
        found = ((sign, schema[key]) for key, sign in signs if key in schema)
        return [(sign, _figure(bound)) for sign, bound in found if abs(bound) < _VAST]

    low = told(("minimum", "≥"), ("exclusiveMinimum", ">"))
    high = told(("maximum", "≤"), ("exclusiveMaximum", "<"))
    if [sign for sign, _ in low + high] == ["≥", "≤"]:
        return f" {low[0][1]} to {high[0][1]}"
    return ",".join(f" {sign} {bound}" for sign, bound in low + high)


def _figure(bound: float) -> str:
    return f"{int(bound):,}" if bound == int(bound) else str(bound)


def example_of(schema: Json) -> str | None:
    examples = schema.get("examples")
    return f"Example: {code(examples[0])}." if examples else None
