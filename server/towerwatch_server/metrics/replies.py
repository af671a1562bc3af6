"""Write series as JSON or as a NumPy file, straight from their arrays."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import orjson
import pydantic_core
from numpy.typing import NDArray

from towerwatch_server.metrics.codec import POINT, PointArray

_IN_MEMORY_BYTES = 8 << 20
_BLOCK_BYTES = POINT.itemsize << 16
_COLUMNS = {"steps": "step", "values": "value", "times": "time"}
_RECORD = np.dtype([("step", "<i8"), ("value", "<f8"), ("time", "<f8")])


@dataclass(frozen=True)
class Spool:
    """Points that wait for a client, which may be too slow to keep a transaction open for."""

    file: IO[bytes]
    count: int

    @classmethod
    def of(cls, blocks: Iterable[PointArray], folder: Path) -> Self:
        # It has no name on disk, so it goes when the reply is dropped, however that happens.
        file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=folder)  # noqa: SIM115
        return cls(file, sum(file.write(block.tobytes()) for block in blocks) // POINT.itemsize)

    def blocks(self) -> Iterator[PointArray]:
        self.file.seek(0)
        while data := self.file.read(_BLOCK_BYTES):
            yield np.frombuffer(data, POINT)


def as_json(points: PointArray, **fields: Any) -> bytes:
    columns = {key: _list(_column(points, field)) for key, field in _COLUMNS.items()}
    parts = fields | {key: orjson.Fragment(text) for key, text in columns.items()}
    return orjson.dumps(parts, option=orjson.OPT_SERIALIZE_NUMPY)


def as_json_page(items: Iterable[bytes]) -> bytes:
    return b'{"items":[%b],"next":null}' % b",".join(items)


def as_streamed_json(spool: Spool, name: str) -> Iterator[bytes]:
    with spool.file:
        yield orjson.dumps({"name": name, "count": spool.count})[:-1]
        for key, field in _COLUMNS.items():
            yield b',"%b":[' % key.encode()
            for number, block in enumerate(spool.blocks()):
                yield b"," * bool(number) + _list(_column(block, field))[1:-1]
            yield b"]"
        yield b"}"


def as_npy(points: PointArray) -> bytes:
    return _npy_header(len(points)) + _records(points)


def as_streamed_npy(spool: Spool) -> Iterator[bytes]:
    with spool.file:
        yield _npy_header(spool.count)
        yield from map(_records, spool.blocks())


def _column(points: PointArray, field: str) -> NDArray[Any]:
    return points[field] / 1000 if field == "time" else np.ascontiguousarray(points[field])


def _list(column: NDArray[Any]) -> bytes:
    if np.isfinite(column).all():  # orjson is four times as quick, but writes NaN as null.
        return orjson.dumps(column, option=orjson.OPT_SERIALIZE_NUMPY)
    return pydantic_core.to_json(column.tolist(), inf_nan_mode="strings")


def _npy_header(count: int) -> bytes:
    header = io.BytesIO()
    facts = {"descr": _RECORD.descr, "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(header, facts)
    return header.getvalue()


def _records(points: PointArray) -> bytes:
    records = np.empty(len(points), _RECORD)
    records["step"], records["value"] = points["step"], points["value"]
    records["time"] = points["time"] / 1000
    return records.tobytes()
