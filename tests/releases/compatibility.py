"""Find where a program that was written against one surface would fail on another.

A reply may gain fields, values of an enumeration and kinds of object. A default may change.
"""

import operator
from dataclasses import dataclass, field

_WIDER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum"), operator.le),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), operator.le),
    **dict.fromkeys(("maximum", "exclusiveMaximum"), operator.ge),
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), operator.ge),
}
"""Whether a new bound admits all that the old one did. Any other keyword must stay as it is."""
_PARTS = {"items": "[]", "additionalProperties": "{}", "propertyNames": " (keys)"}
_STRUCTURE = {"type", "properties", "required", "enum", "const", *_PARTS}
_JSON_TYPES = ("null", "boolean", "number", "string", "array", "object")


def breaks(old, new):
    """A line for each, given two results of `surface.today`."""
    taking = _Comparison(old["schemas"], new["schemas"], is_reply=False)
    giving = _Comparison(old["schemas"], new["schemas"], is_reply=True)
    found = []
    for part in ("routes", "roles", "commands", "environment", "limits", "prometheus"):
        found += [f"{part}: `{name}` is gone" for name in old[part] if name not in new[part]]
    for name, was, now in _in_both(old["routes"], new["routes"]):
        found += taking.of(was["takes"], now["takes"], name)
        lost = was["gives"].keys() - now["gives"].keys()
        found += [f"{name} no longer gives {reply}" for reply in sorted(lost)]
        for reply, *schemas in _in_both(was["gives"], now["gives"]):
            found += giving.of(*schemas, f"{name} > {reply}")
    for name, was, now in _in_both(old["roles"], new["roles"]):
        found += [f"{name} is closed to {role}" for role in was if role not in now]
    for name, was, now in _in_both(old["commands"], new["commands"]):
        found += taking.of(was, now, f"towerwatch {name}")
    return found


def _in_both(old, new):
    return [(name, old[name], new[name]) for name in old if name in new]


@dataclass(frozen=True)
class _Comparison:
    """Schemas are compared by their structure, so their names are free to change."""

    old_schemas: dict
    new_schemas: dict
    is_reply: bool
    _known: dict = field(default_factory=dict)

    def of(self, old, new, where):
        if "$ref" not in old or "$ref" not in new:
            return list(self._union(old, new, where)) if old or new else []
        if (pair := (old["$ref"], new["$ref"])) not in self._known:
            self._known[pair] = []  # A schema may refer to itself.
            self._known[pair] = list(self._union(old, new, ""))
        return [where + rest for rest in self._known[pair]]

    def _union(self, old, new, where):
        olds, news = _members(old, self.old_schemas), _members(new, self.new_schemas)
        for one in news if self.is_reply else ():
            if not any(_is_within(one, was) for was in olds):
                yield f"{where} may now be {one['type']}"
        for was in olds:
            if heirs := [one for one in news if self._is_heir(was, one)]:
                yield from min((list(self._member(was, one, where)) for one in heirs), key=len)
            elif not self.is_reply or was["type"] != "null":
                yield f"{where} can no longer be {was.get('enum', [was['type']])[0]}"

    def _is_heir(self, old, new):
        if "enum" in new and old.get("enum") != new["enum"]:
            return self.is_reply and "enum" not in old and _is_within(new, old)
        return _is_within(new, old) if self.is_reply else _is_within(old, new)

    def _member(self, old, new, where):
        fields = new.get("properties", {})
        for name, schema in old.get("properties", {}).items():
            if name in fields:
                yield from self.of(schema, fields[name], f"{where} > {name}")
            else:
                yield f"{where} > {name} is gone"
        was, now = set(old.get("required", ())), set(new.get("required", ()))
        for name in sorted((was - now) & fields.keys() if self.is_reply else now - was):
            yield f"{where} > {name} is now {'optional' if self.is_reply else 'required'}"
        for key in sorted(_PARTS.keys() & {*old, *new}):
            parts = old.get(key, True), new.get(key, True)
            if parts[1] is False and parts[0] is not False and not self.is_reply:
                yield f"{where} refuses other fields"
            elif False not in parts:
                yield from self.of(*({} if p is True else p for p in parts), where + _PARTS[key])
        yield from self._keywords(old, new, where)

    def _keywords(self, old, new, where):
        if self.is_reply:
            changed = ["format"] * ("format" in old and old["format"] != new.get("format"))
        else:
            changed = [
                key
                for key in sorted(new.keys() - _STRUCTURE)
                if key not in old or not _WIDER.get(key, operator.eq)(new[key], old[key])
            ]
        for key in changed:
            yield f"{where}: {key} was {old.get(key)}, and is {new.get(key)}"


def _is_within(inner, outer):
    return outer["type"] in (inner["type"], "number" * (inner["type"] == "integer"))


def _members(schema, schemas):
    """A schema as a union of ones that each have one type, and at most one value."""
    if "$ref" in schema:
        return _members(schemas[schema["$ref"]], schemas)
    if union := schema.get("anyOf") or schema.get("oneOf"):
        return [member for one in union for member in _members(one, schemas)]
    if "type" not in schema:
        return [schema | {"type": kind} for kind in _JSON_TYPES]
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        return [{"type": schema["type"], "enum": [value]} for value in values]
    return [schema]
