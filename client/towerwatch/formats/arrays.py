"""Named arrays and a JSON header in one safetensors file, which holds nothing that can run."""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from towerwatch.formats.versions import FormatError, require_version

Read = Callable[[int, int], bytes]
"""A file's bytes from a start up to, and not including, an end."""

_DTYPES = {"U8": "u1", "U16": "<u2", "U32": "<u4", "U64": "<u8"}
_DTYPES |= {"I32": "<i4", "I64": "<i8", "F32": "<f4"}


def write_arrays(
    path: Path, kind: str, version: int, arrays: Mapping[str, NDArray[Any]], header: object
) -> None:
    safetensors.numpy.save_file(_dense(arrays), path, _metadata(kind, version, header))


def dump_arrays(
    kind: str, version: int, arrays: Mapping[str, NDArray[Any]], header: object
) -> bytes:
    return safetensors.numpy.save(_dense(arrays), _metadata(kind, version, header))


def _dense(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def _metadata(kind: str, version: int, header: object) -> dict[str, str]:
    """One key: safetensors orders several at random, and equal content must hash alike."""
    described = {"kind": kind, "version": version, "header": header}
    return {"towerwatch": json.dumps(described, sort_keys=True)}


def read_arrays(data: bytes, kind: str, version: int) -> tuple[dict[str, NDArray[Any]], Any]:
    """The arrays and the header of a file of this `kind`, no newer than `version`."""
    try:
        arrays = safetensors.numpy.load(data)
    except safetensors.SafetensorError as error:
        raise FormatError(f"this is not a Towerwatch {kind} file: {error}") from error
    return arrays, StoredArrays(reader_of(data), kind, version).header


def reader_of(data: bytes) -> Read:
    return lambda start, stop: data[start:stop]


class StoredArrays:
    """Such a file where it lies. Only what is asked for is read."""

    def __init__(self, read: Read, kind: str, version: int) -> None:
        self._read = read
        self._body = 8 + int.from_bytes(read(0, 8), "little")
        try:
            self._table = json.loads(read(8, self._body))
            described = json.loads(self._table["__metadata__"]["towerwatch"])
        except (KeyError, ValueError) as error:
            raise FormatError(f"this is not a Towerwatch {kind} file: {error}") from error
        _require(described, kind, version)
        self.header = described["header"]

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def array(self, name: str, dtype: str) -> NDArray[Any]:
        entry = self._table[name]
        start, stop = (self._body + offset for offset in entry["data_offsets"])
        return np.frombuffer(self._read(start, stop), dtype).reshape(entry["shape"])

    def whole(self, name: str) -> NDArray[Any]:
        return self.array(name, _DTYPES[self._table[name]["dtype"]])

    def rows(self, name: str, start: int, stop: int) -> NDArray[Any]:
        entry = self._table[name]
        dtype, shape = np.dtype(_DTYPES[entry["dtype"]]), entry["shape"][1:]
        width = dtype.itemsize * math.prod(shape)
        data = self.reader(name)(start * width, stop * width)
        return np.frombuffer(data, dtype).reshape(stop - start, *shape)

    def reader(self, name: str) -> Read:
        """Of one array's bytes."""
        first = self._body + self._table[name]["data_offsets"][0]
        return lambda start, stop: self._read(first + start, first + stop)


def _require(described: Mapping[str, Any], kind: str, version: int) -> None:
    if described["kind"] != kind:
        raise FormatError(f"expected a {kind} file, but this is a {described['kind']} file")
    require_version(f"{kind} file", described["version"], version)
