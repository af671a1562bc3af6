"""Turn any reply into JSON, and find whether a recorded one is contained in today's."""

import csv
import hashlib
import io
import json
import math

import h5py
import numpy as np
from PIL import Image

_TOLERANCE = 1e-6
"""For figures that are computed at each reading, perhaps on another processor."""


def answer_to(reply):
    """Of a file that is assembled for each download, what it holds and not its bytes."""
    match reply.headers["content-type"].partition(";")[0]:
        case "application/json":
            return reply.json()
        case "text/plain":
            return reply.text
        case "text/csv":
            rows = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
            return [{column: _cell(text) for column, text in row.items()} for row in rows]
        case "text/event-stream":
            lines = [line.partition(": ") for line in reply.text.splitlines()]
            return [_event_part(key, text) for key, _, text in lines if key in ("event", "data")]
        case "application/x-hdf5":
            with h5py.File(io.BytesIO(reply.content)) as file:
                return {name: _plain(np.asarray(file[name][()]).tolist()) for name in file}
        case "image/png":
            picture = Image.open(io.BytesIO(reply.content)).convert("RGB")
            return {"size": list(picture.size), "pixels": _sha256(picture.tobytes())}
    if reply.url.path.endswith(".npy"):
        records = np.load(io.BytesIO(reply.content))
        return {name: _sha256(records[name].tobytes()) for name in records.dtype.names}
    return {"sha256": _sha256(reply.content)}


def lacking(then, now, where="", *, exact=False):
    """Each place where `now` does not have what `then` had. An object may have gained fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from lacking(value, now[key], f"{where}.{key}", exact=exact)
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{where} had {len(then)} items, and has {len(now)}"
            return
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from lacking(*pair, f"{where}[{index}]", exact=exact)
    elif repr(then) != repr(now) and (exact or not _close(then, now)):
        yield f"{where} was {then!r:.200}, and is {now!r:.200}"


def _close(then, now):
    are_floats = isinstance(then, float) and isinstance(now, float)
    return are_floats and math.isclose(then, now, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)


def _event_part(key, text):
    return json.loads(text) if key == "data" else text


def _cell(text):
    try:
        return _plain(float(text))
    except ValueError:
        return text


def _plain(value):
    if isinstance(value, list | np.ndarray):
        return list(map(_plain, np.asarray(value, object).tolist()))
    if isinstance(value, bytes):
        return value.decode()
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def _sha256(data):
    return hashlib.sha256(data).hexdigest()
