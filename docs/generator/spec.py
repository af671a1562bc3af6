"""The page of the run spec, from its models."""

from typing import get_args

from docs.generator.interface import Json
from docs.generator.markdown import Blocks, code, contents, link, prose, sentences, table
from docs.generator.schemas import alternatives, default_of, example_of, name_of, words
from towerwatch.spec import parts
from towerwatch.spec.augmentation import VOLUME_CHANGES, Change, ChangeName
from towerwatch.spec.schema import RunSpec

_INTRODUCTION = """
Only `dataset` is required. A field with no default here is off, or is chosen as its meaning says.
Defaults are filled in once, at submission, and `towerwatch submit --dry-run` shows them. A *step*
is one update of the weights. A *scope* is the first parts of a variable's path, such as `head` or
`conv5_*`.
"""


def page() -> Blocks:
    whole = RunSpec.model_json_schema()
    sections = {
        name: [whole["$defs"][name_of(one)] for one in alternatives(field) if name_of(one)]
        for name, field in whole["properties"].items()
    }
    sections = {name: variants for name, variants in sections.items() if variants}
    yield "# Run spec"
    yield contents(link(name, code(name)) for name in sections)
    yield prose(_INTRODUCTION)
    yield _fields(whole, without=set(sections))
    for name, variants in sections.items():
        yield f"## `{name}`"
        if len(variants) == 1:
            yield prose(variants[0]["description"])
            yield _fields(variants[0])
            continue
        yield prose(f"Its `name` chooses one of these. {whole['properties'][name]['description']}")
        for variant in variants:
            yield f"### `{variant['properties']['name']['const']}`"
            yield prose(variant["description"])
            yield _fields(variant, without={"name"})
    yield from _changes(whole["$defs"]["Change"])


def _fields(section: Json, without: set[str] | None = None) -> str:
    users = getattr(getattr(parts, section["title"], None), "users", {})
    rows = (
        [
            code(name),
            ", ".join(map(code, users.get(name, ()))),
            words(field, _named, nulls=False),
            default_of(field, required=name in section.get("required", ())),
            sentences(field.get("description"), example_of(field)),
        ]
        for name, field in section["properties"].items()
        if name not in (without or ())
    )
    return table(["Field", "Only with", "Values", "Default", "Meaning"], rows)


def _named(name: str) -> str:
    return {"JsonValue": "any JSON", "Change": link("Changes", "change")}[name]


def _changes(change: Json) -> Blocks:
    def row(name: ChangeName) -> list[str]:
        amounts = Change(name=name).with_defaults().range
        usual = "{:g} to {:g}".format(*amounts) if amounts else ""
        return [code(name), "volumes" if name in VOLUME_CHANGES else "pictures", usual]

    yield "## Changes"
    yield prose(f"{change['description']} Give its name alone, or a section with `name` and these.")
    yield _fields(change, without={"name"})
    yield table(["Name", "For", "Default range"], map(row, get_args(ChangeName)))
