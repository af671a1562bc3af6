"""Today's public surface, as plain data with nothing in it that may change, such as wording."""

import json
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import get_args

from prometheus_client.parser import text_string_to_metric_families
from pydantic import TypeAdapter

import towerwatch
from docs.generator import interface
from docs.generator.schemas import name_of
from tests.support.server import Api, running_server
from tests.support.waiting import wait_for
from towerwatch.wire.limits import LimitName
from towerwatch_server.access.rules import RULES

_FOR_READERS = {"title", "description", "examples", "default", "discriminator", "contentMediaType"}
_INTERNAL = ("/api/worker/", "/api/dashboard/", "/assets/", "/icon.svg")
_ROLES = ["admin", "anyone", "member", "viewer", "worker"]
_IMPLIED = {"206", "304", "5XX"}
"""By the headers that a download takes, and by the form of a 4XX."""
_WIDTH = 140


@cache
def today():
    """The spec is the schema `RunSpec`, and card.json is the reply of its route."""
    routes = {f"{verb} {path}": _route(found) for verb, path, found in interface.operations()}
    everything = interface.openapi()["components"]["schemas"]
    schemas, unseen = {}, set(_references(routes))
    while unseen:
        schemas |= {name: _bare(everything[name]) for name in unseen}
        unseen = set(_references(schemas)) - schemas.keys()
    return {
        "routes": routes,
        "schemas": dict(sorted(schemas.items())),
        "roles": {
            f"{verb} {path}": sorted(rule or _ROLES)
            for (verb, path), rule in RULES.items()
            if not path.startswith(_INTERNAL)
        },
        "commands": {words: _command(one) for words, one in interface.commands().items()},
        "environment": _read_by_the_library(),
        "limits": sorted(get_args(LimitName)),
        "prometheus": _figures(),
    }


def python_stub():
    """The public Python names, written as a stub."""
    lines = []
    for path, named in interface.python_names().items():
        indent = "    " * path.count(".")
        if indent:  # A module is written as a class, to fit in one file.
            lines += [line for line in [f"class {path.partition('.')[0]}:"] if line not in lines]
        lines += [indent + line for line in _declared(named)]
    return "\n".join(lines) + "\n"


def as_text(value, indent=""):
    """JSON in which whatever fits on a line has one."""
    text = json.dumps(value, ensure_ascii=False)
    inner = indent + " "
    if len(text) <= _WIDTH or not isinstance(value, dict | list):
        return text
    if isinstance(value, dict):
        parts = [f"{inner}{json.dumps(key)}: {as_text(one, inner)}" for key, one in value.items()]
        return "{\n" + ",\n".join(parts) + f"\n{indent}}}"
    if all(isinstance(one, str) for one in value):
        return text
    return "[\n" + ",\n".join(inner + as_text(one, inner) for one in value) + f"\n{indent}]"


def _bare(schema):
    if isinstance(schema, list):
        return list(map(_bare, schema))
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return {"$ref": name_of(schema)}
    return {
        key: {k: _bare(v) for k, v in value.items()} if key == "properties" else _bare(value)
        for key, value in schema.items()
        if key not in _FOR_READERS
    }


def _references(value):
    if isinstance(value, dict) and "$ref" in value:
        yield value["$ref"]
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _references(part)


def _object(fields, required):
    return {"type": "object", "properties": fields} | ({"required": required} if required else {})


def _route(operation):
    """What it takes is one object, with a field for each parameter and each type of body."""
    fields, required = {}, []
    for parameter in operation.get("parameters", ()):
        name = parameter["name"].lower() if parameter["in"] == "header" else parameter["name"]
        fields[name := f"{parameter['in']} {name}"] = _bare(parameter["schema"])
        required += [name] * parameter.get("required", False)
    body = operation.get("requestBody", {})
    for kind, content in body.get("content", {}).items():
        fields[f"body {kind}"] = _bare(content["schema"])
        required += [f"body {kind}"] * body.get("required", False)
    gives = {}
    replies = {code: one for code, one in operation["responses"].items() if code not in _IMPLIED}
    for status, reply in replies.items():
        for kind, content in reply.get("content", {"": {}}).items():
            gives |= _replies(f"{status} {kind}".strip(), content)
    return {"takes": _object(fields, required), "gives": gives}


def _replies(label, content):
    if "itemSchema" not in content:
        return {label: _bare(content.get("schema", {}))}
    events = (one["properties"] for one in content["itemSchema"]["oneOf"])
    return {f"event {e['event']['const']}": _bare(e["data"]["contentSchema"]) for e in events}


def _command(command):
    """An object, with a field for each argument's place and for each spelling of an option."""
    fields, required = {}, []
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        if one in arguments:
            names = [f"argument {arguments.index(one) + 1}: {one.name}"]
        else:
            flag, *aliases = *one.opts, *one.secondary_opts
            names = [f"{flag} ${one.envvar}" if one.envvar else flag, *aliases]
        schema = _bare(TypeAdapter(one.type_descriptor.annotation).json_schema())
        bounds = {"minimum": getattr(one, "min", None), "maximum": getattr(one, "max", None)}
        schema |= {key: bound for key, bound in bounds.items() if bound is not None}
        fields |= dict.fromkeys(names, schema)
        required += names[:1] * one.required
    return _object(fields, required)


def _read_by_the_library():
    """The commands' variables are recorded with their options."""
    sources = Path(towerwatch.__file__).parent.rglob("*.py")
    text = "".join(file.read_text(encoding="utf-8") for file in sources)
    return sorted(set(re.findall(r'"(TOWERWATCH_\w+)"', text)))


def _figures():
    """Each sample's name, and that with each of its labels."""
    with (
        tempfile.TemporaryDirectory() as home,
        running_server(Path(home), with_duties=False) as server,
        Api(server.url, "") as root,
    ):
        wait_for(lambda: 'route="/metrics"' in root.get("/metrics").text, "a counted request")
        families = list(text_string_to_metric_families(root.get("/metrics").text))
    ours = [one for family in families for one in family.samples if "towerwatch_" in one.name]
    return sorted({f"{one.name} {label}".strip() for one in ours for label in ["", *one.labels]})


def _declared(named):
    if named.is_attribute:
        return [f"{named.name}: {named.annotation or 'str'}"]
    if named.is_function:
        return [f"def {named.signature(return_type=True)}: ..."]
    bases = f"({', '.join(map(str, named.bases))})" * bool(named.bases)
    body = [line for member in interface.public_members(named) for line in _declared(member)]
    return [f"class {named.name}{bases}:", *(f"    {line}" for line in body or ["..."])]
