"""Describe the requests that people fill in, from the models that check them."""

from collections.abc import Iterator
from functools import cache

from towerwatch.spec.kinds import ONLY_FOR
from towerwatch.spec.models import COSINE_FIELDS
from towerwatch.spec.schema import RunSpec
from towerwatch.spec.values import Variant
from towerwatch.wire.datasets import OPTIONS_OF_KIND, NewDataset
from towerwatch.wire.forms import Condition, Form
from towerwatch.wire.runs import NewRun

_OF_TRACKED_RUNS = ("params", "id", "started_at", "silence_seconds")


@cache
def run_form() -> Form:
    schema = NewRun.model_json_schema()
    del schema["examples"]
    for field in _OF_TRACKED_RUNS:
        del schema["properties"][field]
    return Form(json_schema=schema, conditions=list(_spec_conditions()))


@cache
def dataset_form() -> Form:
    conditions = [
        Condition(field=option, values=[], on="kind", among=[kind])
        for kind, options in OPTIONS_OF_KIND.items()
        for option in options
    ]
    return Form(json_schema=NewDataset.model_json_schema(), conditions=conditions)


def _spec_conditions() -> Iterator[Condition]:
    for kind, fields in ONLY_FOR.items():
        for path, values in fields.items():
            yield Condition(field=f"spec.{path}", values=list(values), on="kind", among=[kind])
    for section, info in RunSpec.model_fields.items():
        if isinstance(info.default, Variant):
            for field, names in info.default.users.items():
                yield _within(section, field, "name", *names)
    for field in COSINE_FIELDS:
        yield _within("model", field, "head", "cosine")


def _within(section: str, field: str, on: str, *among: str) -> Condition:
    prefix = f"spec.{section}."
    return Condition(field=prefix + field, values=[], on=prefix + on, among=list(among))
