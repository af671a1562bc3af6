"""The same for Python names. Griffe judges signatures, and leaves types and tuples to us."""

import griffe

_ALLOWED = {griffe.BreakageKind.PARAMETER_CHANGED_DEFAULT}


def breaks(old_stub, new_stub):
    old, new = _module(old_stub), _module(new_stub)
    found = [
        f"{one.obj.path}: {one.kind.value}"
        for one in griffe.find_breaking_changes(old, new)
        if one.kind not in _ALLOWED
    ]
    return found + list(_retyped(old, new))


def _module(stub):
    module = griffe.visit("towerwatch", filepath=None, code=stub)
    griffe.ModulesCollection().set_member("towerwatch", module)
    return module


def _retyped(old, new):
    if old.is_attribute and not _union(new.annotation) <= _union(old.annotation):
        yield f"{old.path}: was {old.annotation}, and is {new.annotation}"
    if old.is_function:
        if str(old.returns) != "None" and not _union(new.returns) <= _union(old.returns):
            yield f"{old.path}: returned {old.returns}, and returns {new.returns}"
        for was in (one for one in old.parameters if one.name in new.parameters):
            now = _union(new.parameters[was.name].annotation)
            if not (_union(was.annotation) <= now or now & {"object", "Any"}):
                yield f"{old.path}: `{was.name}` no longer takes all of {was.annotation}"
        return
    is_tuple = old.is_class and "NamedTuple" in map(str, old.bases)
    if is_tuple and list(old.attributes) != list(new.attributes):
        yield f"{old.path}: no longer unpacks as {', '.join(old.attributes)}"
    for name, member in old.members.items():
        if name in new.members and member.kind is new.members[name].kind:
            yield from _retyped(member, new.members[name])


def _union(annotation):
    if isinstance(annotation, griffe.ExprBinOp):
        return _union(annotation.left) | _union(annotation.right)
    if isinstance(annotation, griffe.ExprSubscript) and str(annotation.left) == "Literal":
        return set(map(str, getattr(annotation.slice, "elements", [annotation.slice])))
    return {str(annotation)}
