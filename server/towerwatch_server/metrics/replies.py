"""Write series as JSON or as a NumPy file, straight from their arrays."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pydantic_core
from numpy.typing import NDArray

from towerwatch_server.http.spools import Spool
from towerwatch_server.metrics.codec import PointArray

_RECORD = np.dtype([("step", "<i8"), ("value", "<f8"), ("time", "<f8")])
"""A point as users get it, with its time in seconds."""
_FIELDS = ("step", "value", "time")
_RECORDS_AT_ONCE = 1 << 16

Placing = Callable[[NDArray[np.int64]], NDArray[np.float64]]
"""Where steps lie on another axis."""


def as_json(points: PointArray, **fields: Any) -> bytes:
    records = _records(points)
    columns = {f"{name}s": orjson.Fragment(as_json_list(records[name])) for name in _FIELDS}
    return orjson.dumps(fields | columns, option=orjson.OPT_SERIALIZE_NUMPY)


def as_json_page(items: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield b'{"items":['
    for number, pieces in enumerate(items):
        yield b"," * bool(number)
        yield from pieces
    yield b'],"next":null}'


def as_npy(points: PointArray) -> bytes:
    return _npy_header(len(points)) + _records(points).tobytes()


def spooled(blocks: Iterable[PointArray], folder: Path) -> Spool:
    """Both forms begin with the count, and JSON goes through the points once for each column."""
    return Spool.of((_records(block).data for block in blocks), folder)


def as_streamed_json(spool: Spool, place: Placing | None = None, **fields: Any) -> Iterator[bytes]:
    """With `place`, it has `xs` too."""

    def column(key: str, field: str, change: Placing = np.asarray) -> Iterator[bytes]:
        yield b',"%b":[' % key.encode()
        for number, data in enumerate(spool.pieces(_RECORDS_AT_ONCE * _RECORD.itemsize)):
            yield (
                b"," * bool(number)
                + as_json_list(change(np.frombuffer(data, _RECORD)[field]))[1:-1]
            )
        yield b"]"

    with spool.file:
        yield orjson.dumps(fields | {"count": spool.size // _RECORD.itemsize})[:-1]
        for name in _FIELDS:
            yield from column(f"{name}s", name)
        if place:
            yield from column("xs", "step", place)
        yield b"}"


def npy_header(spool: Spool) -> bytes:
    """What makes a NumPy file of the spool's bytes."""
    return _npy_header(spool.size // _RECORD.itemsize)


def as_json_list(column: NDArray[Any]) -> bytes:
    if np.isfinite(column).all():  # orjson is four times as quick, but writes NaN as null.
        return orjson.dumps(np.ascontiguousarray(column), option=orjson.OPT_SERIALIZE_NUMPY)
    return pydantic_core.to_json(column.tolist(), inf_nan_mode="strings")


def _npy_header(count: int) -> bytes:
    header = io.BytesIO()
    facts = {"descr": _RECORD.descr, "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(header, facts)
    return header.getvalue()


def _records(points: PointArray) -> NDArray[np.void]:
    records = np.empty(len(points), _RECORD)
    records["step"], records["value"] = points["step"], points["value"]
    records["time"] = points["time"] / 1000
    return records
