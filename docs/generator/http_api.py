"""The page of routes and of the objects that they take and give, from the OpenAPI document."""

import json
import re
from collections import defaultdict
from itertools import groupby

from docs.generator.interface import PREFIX, Json, openapi, operations
from docs.generator.markdown import Blocks, code, contents, link, prose, sentences, table
from docs.generator.schemas import alternatives, default_of, example_of, name_of, words

_INTRODUCTION = f"""
Every path is under `{PREFIX}`, where `openapi.json` has the same for programs, with every bound.
Later releases only add to it, so a client should pass over fields, and values of a list of choices,
that it does not know.

An `{{id}}` may be any prefix that only one has. A `{{checkpoint}}` is an id, `best` or `latest`. A
data set's `{{name}}` is `flowers` for the newest version, or `flowers@2`. An error is a
{link("Problem")}. Where tokens are required, any role but `worker` may read, and `member` and
`admin` may write, unless a route says otherwise.
"""
_TERMS = {
    "Paged": "It takes `limit` (100, up to 1,000) and `cursor`. A page is `{items, next}`: pass "
    "`next` as `cursor` until it is null",
    "Repeatable": "With the same `Idempotency-Key` header, it returns what the first call made",
    "Download": "It has an `ETag`, and takes `Range`, `If-Range` and `If-None-Match`",
    "float": 'A number, or `"NaN"`, `"Infinity"` or `"-Infinity"`',
    "time": "RFC 3339 text",
    "map": "An object with any keys",
}
_SHARED = {
    "Paged": {"limit", "cursor"},
    "Repeatable": {"idempotency-key"},
    "Download": {"Range", "If-Range", "If-None-Match"},
}
_TITLES = {"datasets": "Data sets", "insights": "Epochs, layers and findings"}
_USUAL_ROLES = (["admin", "member", "viewer"], ["admin", "member"])
_ELSEWHERE = {
    "JsonValue": "any JSON",
    "RunSpec": "[spec](spec.md)",
    "ResolvedSpec": "[spec](spec.md)",
}


class _Objects:
    """Names objects for the page, and remembers which it has to describe."""

    def __init__(self) -> None:
        self.schemas: Json = openapi()["components"]["schemas"]
        self.wanted = {"Problem": "Problem"}

    def __call__(self, name: str) -> str:
        if name in _ELSEWHERE:
            return _ELSEWHERE[name]
        if match := re.fullmatch(r"(\w*Page)_(\w+)_", name):
            if match[1] == "Page":
                return f"a page of {self(match[2])}"
            self.wanted.setdefault(match[1], name)
            return f"{link(match[1])} of {self(match[2])}"
        self.wanted[name] = name
        return link(name)


def page() -> Blocks:
    objects = _Objects()
    sections: dict[str, list[str]] = defaultdict(list)
    for method, path, operation in operations():
        tag = operation["tags"][0]
        sections[_TITLES.get(tag, tag.capitalize())] += _route(method, path, operation, objects)
    yield "# HTTP API"
    yield contents(map(link, [*sections, "Objects"]))
    yield prose(_INTRODUCTION)
    yield table(["Word", "Means"], _TERMS.items())
    for title, blocks in sections.items():
        yield f"## {title}"
        yield from blocks
    yield "## Objects"
    described: dict[str, list[str]] = {}
    while left := objects.wanted.keys() - described.keys():
        described |= {title: list(_object(title, objects)) for title in sorted(left)}
    for title in sorted(described):
        yield from described[title]


def _route(method: str, path: str, operation: Json, objects: _Objects) -> Blocks:
    parameters = {one["name"]: one for one in operation.get("parameters", ())}
    marks = [mark for mark, names in _SHARED.items() if names <= parameters.keys()]
    shared = {name for mark in marks for name in _SHARED[mark]}
    body = operation.get("requestBody", {}).get("content")
    yield f"### `{method} {path}`"
    yield prose(operation["description"])
    facts = sentences(
        body and f"Takes {_content(body, objects)}.",
        f"Gives {_replies(operation['responses'], objects)}.",
        *(f"{mark}." for mark in marks),
        _roles(operation),
    )
    yield prose(facts)
    own = (one for name, one in parameters.items() if name not in shared and one["in"] != "path")
    yield table(
        ["Parameter", "Type", "Default", "Meaning"], (_parameter(one, objects) for one in own)
    )


def _parameter(parameter: Json, objects: _Objects) -> list[str]:
    schema, name = parameter["schema"], parameter["name"]
    return [
        f"Header {code(name)}" if parameter["in"] == "header" else code(name),
        words(schema, objects, nulls=False),
        default_of(schema, required=parameter.get("required", False)),
        sentences(parameter.get("description"), example_of(schema)),
    ]


def _replies(replies: Json, objects: _Objects) -> str:
    return "; or ".join(
        f"{status} with {_content(reply['content'], objects)}" if "content" in reply else status
        for status, reply in sorted(replies.items())
        if status.startswith("2") and status != "206"
    )


def _content(content: Json, objects: _Objects) -> str:
    if stream := content.get("text/event-stream"):
        kinds = (kind["properties"] for kind in stream["itemSchema"]["oneOf"])
        return "a stream of " + ", ".join(
            f"{code(kind['event']['const'])} ({words(kind['data']['contentSchema'], objects)})"
            for kind in kinds
        )
    if "application/json" in content:
        return words(content["application/json"]["schema"], objects, nulls=False)
    return " or ".join(map(code, content))


def _roles(operation: Json) -> str | None:
    roles = [need["token"][0] for need in operation["security"]]
    if roles in _USUAL_ROLES:
        return None
    return f"For {' and '.join(map(code, roles))} only." if roles else "Needs no token."


def _object(title: str, objects: _Objects) -> Blocks:
    schema = objects.schemas[objects.wanted[title]]
    fields = dict(schema["properties"])
    yield f"### {title}"
    yield prose(schema.get("description", ""))
    if title != objects.wanted[title]:
        del fields["items"], fields["next"]
        yield "A page that also has:"
    elif base := _base_of(fields, objects):
        fields = {k: v for k, v in fields.items() if k not in objects.schemas[base]["properties"]}
        yield f"All of {objects(base)}, and:"
    is_request = schema.get("additionalProperties") is False

    def cells(name: str) -> list[str]:
        field, required = fields[name], name in schema.get("required", ())
        default = default_of(field, required=required) if is_request else ""
        meaning = field.get("description") or _description_within(field)
        return [words(field, objects, nulls=not is_request), default, meaning]

    rows = ([", ".join(map(code, names)), *same] for same, names in groupby(fields, cells))
    yield table(["Field", "Type", "Default", "Meaning"], rows)
    if is_request and "examples" in schema:
        yield "\n".join(["```json", *map(json.dumps, schema["examples"]), "```"])


def _description_within(field: Json) -> str:
    found = (one.get("description") for one in alternatives(field) if not name_of(one))
    return next(filter(None, found), "")


def _base_of(fields: Json, objects: _Objects) -> str | None:
    """The largest object that this one extends, if that saves some rows."""
    bases = [
        (len(theirs), name)
        for name, other in objects.schemas.items()
        if 5 < len(theirs := other.get("properties", {})) < len(fields)
        and all(fields.get(key) == field for key, field in theirs.items())
    ]
    return max(bases)[1] if bases else None
