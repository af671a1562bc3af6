"""The page of the public Python names, from their signatures and docstrings."""

from typing import Any

import griffe

from docs.generator.interface import public_members, python_names
from docs.generator.markdown import Blocks, code, contents, link, prose, table

_INTRODUCTION = """
These names of the package `towerwatch`, and `__version__`, are public. All else in it is internal,
and may change in any release.
"""
_FIRST = ("track", "TrackedRun", "keras.Callback", "Client", "Run", "Series")
_WIDTH = 100


def page() -> Blocks:
    named = python_names()
    names = [name for name in dict.fromkeys([*_FIRST, *named]) if not named[name].is_attribute]
    yield "# Python"
    yield contents(link(name, code(name)) for name in names)
    yield prose(_INTRODUCTION)
    for name in names:
        yield f"## `{name}`"
        if named[name].is_class:
            yield from _class(name, named[name])
        else:
            yield _signature(f"towerwatch.{name}", named[name])
            yield from _docstring(named[name])


def _class(name: str, cls: Any) -> Blocks:
    members = {member.name: member for member in public_members(cls)}
    if "__init__" in members:
        yield _signature(f"towerwatch.{name}", members["__init__"])
    yield from _docstring(cls)
    if "__enter__" in members:
        yield "It can be used in a `with` statement."
    attributes = (
        [code(one.name), code(one.annotation), one.docstring.value if one.docstring else ""]
        for one in members.values()
        if one.is_attribute
    )
    yield table(["Attribute", "Type", "Meaning"], attributes)
    for method in members.values():
        if method.is_function and not method.name.startswith("_"):
            yield f"### `{name}.{method.name}`"
            yield _signature(method.name, method)
            yield from _docstring(method)


def _signature(name: str, function: Any) -> str:
    parts = []
    for one in function.parameters:
        if one.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        if one.name != "self":
            parts.append(f"{one.name}: {one.annotation}" + f" = {one.default}" * (not one.required))
    result = f" -> {function.returns}" * (str(function.returns) != "None")
    text = f"{name}({', '.join(parts)}){result}"
    if len(text) > _WIDTH:
        text = f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + f"){result}"
    return f"```text\n{text}\n```"


def _docstring(named: Any) -> Blocks:
    for section in named.docstring.parse(warnings=False):
        if section.kind is griffe.DocstringSectionKind.parameters:
            rows = ([code(one.name), one.description] for one in section.value)
            yield table(["Argument", "Meaning"], rows)
        else:
            yield prose(section.value)
