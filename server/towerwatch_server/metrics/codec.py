"""Points in memory, and their two stored forms: a raw batch and a compressed chunk."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.versions import ByteFormat, FormatError

POINT = np.dtype([("step", "<i8"), ("time", "<i8"), ("value", "<f8")])
"""Times are milliseconds."""

PointArray: TypeAlias = NDArray[np.void]

_TAGGED = np.dtype([("series", "<i8"), ("point", POINT)])
_BATCH, _CHUNK = ByteFormat("batch of points", 1), ByteFormat("chunk of points", 1)


def join(parts: Iterable[PointArray]) -> PointArray:
    # As bytes: NumPy would otherwise compare the fields of every part, at ten times the cost.
    return np.frombuffer(b"".join(part.tobytes() for part in parts), POINT)


def encode_batch(by_series: Mapping[int, PointArray]) -> bytes:
    points = join(by_series.values())
    tagged = np.empty(len(points), _TAGGED)
    tagged["series"] = np.repeat(list(by_series), [len(part) for part in by_series.values()])
    tagged["point"] = points
    records = tagged.tobytes()
    return _BATCH.marked(_checksum(records) + records)


def decode_batches(batches: Iterable[bytes]) -> dict[int, PointArray]:
    """Each series' points from all the batches, in order of arrival."""
    tagged = np.frombuffer(b"".join(map(_records, batches)), _TAGGED)
    tagged = tagged[np.argsort(tagged["series"], kind="stable")]
    ids, starts = np.unique(tagged["series"], return_index=True)
    return dict(zip(ids.tolist(), np.split(tagged["point"], starts)[1:], strict=True))


def encode_chunk(points: PointArray) -> bytes:
    """Steps and times as differences, and every column's bytes regrouped by significance."""
    columns = np.frombuffer(points.tobytes(), "<i8").reshape(-1, 3).T.copy()
    columns[:2, 1:] -= columns[:2, :-1]
    planes = columns.view(np.uint8).reshape(3, len(points), 8).transpose(0, 2, 1)
    return _CHUNK.marked(zlib.compress(planes.tobytes(), level=1))


def decode_chunk(data: bytes) -> PointArray:
    planes = np.frombuffer(_planes(data), np.uint8).reshape(POINT.itemsize, -1)
    points: PointArray = planes.T.copy().view(POINT)[:, 0]
    for differences in (points["step"], points["time"]):
        np.add.accumulate(differences, out=differences)
    return points


def chunk_columns(points: PointArray) -> dict[str, Any]:
    """The columns of a chunk's row that follow from its points."""
    finite = points["value"][np.isfinite(points["value"])]
    return {
        "points": len(points),
        "first_step": int(points["step"].min()),
        "last_step": int(points["step"].max()),
        "low": float(finite.min()) if len(finite) else None,
        "high": float(finite.max()) if len(finite) else None,
        "data": encode_chunk(points),
    }


def _checksum(records: bytes) -> bytes:
    return zlib.crc32(records).to_bytes(4, "little")


def _records(batch: bytes) -> bytes:
    payload = _BATCH.payload(batch)
    checksum, records = payload[:4], payload[4:]
    if checksum != _checksum(records) or len(records) % _TAGGED.itemsize:
        raise _damaged(_BATCH)
    return records


def _planes(chunk: bytes) -> bytes:
    """Deflate has a checksum of its own."""
    inflater = zlib.decompressobj()
    try:
        planes = inflater.decompress(_CHUNK.payload(chunk))
    except zlib.error:
        raise _damaged(_CHUNK) from None
    if not inflater.eof or inflater.unused_data or len(planes) % POINT.itemsize:
        raise _damaged(_CHUNK)
    return planes


def _damaged(form: ByteFormat) -> FormatError:
    return FormatError(f"this {form.kind} is damaged: restore the database from a backup")
