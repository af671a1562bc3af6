"""Add what FastAPI cannot see to the API's description: errors, events and raw bodies."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from towerwatch.wire.base import Problem, Reply, Request
from towerwatch.wire.events import EVENTS
from towerwatch.wire.metrics import MetricsBatch
from towerwatch_server.access.rules import RULES
from towerwatch_server.http.problems import MEDIA_TYPE

_REFERENCE = "#/components/schemas/{model}"
_TOKEN = {
    "type": "http",
    "scheme": "bearer",
    "description": "Not needed on a server that listens on loopback without `--auth`.",
}
_ERRORS = {"4XX": "The request is refused", "5XX": "The server has failed, or cannot serve now"}
_UNSEEN: list[tuple[type[Request | Reply], JsonSchemaMode]] = [
    (MetricsBatch, "validation"),
    (Problem, "validation"),
    *((event, "serialization") for event in EVENTS.values()),
]


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def completed() -> dict[str, Any]:
        document = generate()
        document["paths"] = dict(sorted(document["paths"].items(), key=_runs_first))
        schemas = document["components"]["schemas"]
        schemas.update(models_json_schema(_UNSEEN, ref_template=_REFERENCE)[1]["$defs"])
        for name in ("HTTPValidationError", "ValidationError"):
            schemas.pop(name, None)
        content = {MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}
        document["components"]["securitySchemes"] = {"token": _TOKEN}
        rules = {(verb, path.replace(":path}", "}")): rule for (verb, path), rule in RULES.items()}
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                # A list for a scheme other than OAuth holds roles, all of which are required.
                roles = sorted(rules[method.upper(), path] or ())
                operation["security"] = [{"token": [role]} for role in roles]
                operation["responses"].pop("422", None)
                _describe_events(operation["responses"].get("200", {}).get("content", {}))
                for statuses, meaning in _ERRORS.items():
                    operation["responses"][statuses] = {"description": meaning, "content": content}
        return document

    app.openapi = completed  # type: ignore[method-assign]  # FastAPI's documented way


def _runs_first(path: tuple[str, dict[str, Any]]) -> bool:
    """Where a reader begins. The routes' own order is that in which requests are matched."""
    return not any("runs" in operation.get("tags", ()) for operation in path[1].values())


def _describe_events(content: dict[str, Any]) -> None:
    """FastAPI sees only that a stream is text."""

    def named(name: str, model: type[Reply]) -> dict[str, Any]:
        schema = {"$ref": _REFERENCE.format(model=model.__name__)}
        data = {"type": "string", "contentMediaType": "application/json", "contentSchema": schema}
        return {"properties": {"event": {"const": name}, "data": data}}

    if "text/event-stream" in content:
        kinds = [named(name, model) for name, model in EVENTS.items()]
        item = {"type": "object", "required": ["event", "data"], "oneOf": kinds}
        content["text/event-stream"] = {"itemSchema": item}
