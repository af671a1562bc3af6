"""Cross what Schemathesis generates with requests that are known to be sound."""

import copy
from collections import defaultdict
from dataclasses import replace

from tests.server.fuzzing.sound import Request

_MOST = 40
_EDGES = {
    int: [-1, 2**31, 2**63],
    float: ["NaN", "-Infinity", 1e308],
    str: ["", "\0"],
    list: [[]],
    type(None): ["\0"],
}


def mixed(generated, sound, real, draw):
    """For a sample of the generated requests: each with real names, and a sound one changed."""
    pieces = defaultdict(dict)
    for request in generated:
        for place, holder in _objects(request.body):
            pieces[place] |= {repr(piece): piece for piece in holder.items()}
    for request in draw.sample(generated, min(_MOST, len(generated))):
        base = draw.choice(sound)
        yield Request(
            path=request.path if draw.random() < 0.1 else _with_one(base.path, request.path, draw),
            query=_made_real(request.query, real, draw) | _mostly(base.query, draw),
            header=_made_real(request.header, real, draw) | _mostly(base.header, draw),
            body=_made_real(request.body, real, draw),
        )
        if pieces:
            base = draw.choice(sound)
            yield replace(base, body=_grafted(base.body, pieces, draw))
        elif len(request.query) > 1:  # With all at once, the first to be refused hides the rest.
            one = dict([draw.choice(list(request.query.items()))])
            yield replace(base, query=base.query | one)


def at_the_edges(sound):
    """Each body with each of its values in turn of the right type, and hard to store."""
    for request in {repr(request.body): request for request in reversed(sound)}.values():
        for body in _edges(request.body) if request.body else ():
            yield replace(request, body=body)


def _edges(value):
    yield from _EDGES.get(type(value), [])
    if isinstance(value, dict):
        for name, item in value.items():
            yield from (value | {name: edge} for edge in _edges(item))
        yield value | {"\0": next(iter(value.values()), "")}
    elif isinstance(value, list | tuple) and value:
        yield from ([edge, *value[1:]] for edge in _edges(value[0]))


def _mostly(values, draw):
    return {name: value for name, value in values.items() if draw.random() < 0.9}


def _with_one(sound, generated, draw):
    """The last part of a path is reached only if those before it name something."""
    last = list(sound)[-1:] if draw.random() < 0.2 else []
    return sound | {name: generated[name] for name in last}


def _made_real(value, real, draw):
    if isinstance(value, list):
        return [_made_real(item, real, draw) for item in value]
    if not isinstance(value, dict):
        return value
    made = {name: _made_real(item, real, draw) for name, item in value.items()}
    for name in (name for name in value if name in real and draw.random() < 0.7):
        one = draw.choice(real[name])
        made[name] = [one] if isinstance(value[name], list) else one
    return made


def _grafted(sound, pieces, draw):
    """With a field or two, at any depth, set as in some generated body."""
    body = copy.deepcopy(sound)
    places = [(holder, one) for place, holder in _objects(body) for one in pieces[place].values()]
    for holder, (name, value) in draw.sample(places, min(len(places), draw.randint(1, 2))):
        holder[name] = copy.deepcopy(value)
    return body


def _objects(value, place=()):
    """Each object within a body, with the names that lead to it. Reports differ by `kind`."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _objects(item, place)
    elif isinstance(value, dict):
        place = (*place, str(value.get("kind")))
        yield place, value
        for name, item in value.items():
            yield from _objects(item, (*place, name))
