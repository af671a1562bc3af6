"""Open a case where it is stored, so that a slice of it reads only the blocks that it touches."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.blocks import Blocks
from towerwatch.formats.volumes import Case

Read = Callable[[int, int], bytes]
"""A record's bytes from a start up to, and not including, an end."""

_LENGTH_AT, _TABLE_AT = 1, 9
"""After the record's letter comes safetensors' table of arrays, preceded by its length."""


@dataclass(frozen=True)
class _Unread:
    """Stands in for `Blocks.data`, of which only slices are ever taken."""

    read: Read
    start: int

    def __getitem__(self, part: slice) -> NDArray[np.uint8]:
        data = self.read(self.start + int(part.start), self.start + int(part.stop))
        return np.frombuffer(data, np.uint8)


def open_case(read: Read) -> Case:
    """For reading voxels only: it cannot be encoded again."""
    body = _TABLE_AT + int.from_bytes(read(_LENGTH_AT, _TABLE_AT), "little")
    table = json.loads(read(_TABLE_AT, body))
    header = json.loads(table["__metadata__"]["towerwatch"])["header"]

    def array(name: str, dtype: str) -> NDArray[Any]:
        start, end = table[name]["data_offsets"]
        return np.frombuffer(read(body + start, body + end), dtype).reshape(table[name]["shape"])

    def blocks(name: str, dtype: str) -> Blocks:
        shape = tuple(array(f"{name}/shape", "<i8").tolist())
        data = cast(
            "NDArray[np.uint8]", _Unread(read, body + table[f"{name}/data"]["data_offsets"][0])
        )
        return Blocks(shape, np.dtype(dtype), array(f"{name}/ends", "<i8"), data)

    channels = [blocks(f"channel{n}", "<f4") for n in range(len(header["ranges"]))]
    labels = blocks("labels", "u1")
    truth = blocks("truth", "u1") if "truth/shape" in table else labels
    centers = array("centers", "<i4")
    return Case(channels, labels, truth, header["spacing"], centers, header["ranges"])
