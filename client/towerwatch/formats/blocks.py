"""A 3D array, compressed in blocks, so that a crop or a slice unpacks only what it touches."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import Read, StoredArrays, reader_of

_SIDE = 32

Box = tuple[slice, ...]
"""A slice for each axis, with a start and a stop inside the array."""


@dataclass(frozen=True)
class Blocks:
    """Blocks are in C order. Each has its little-endian values' bytes by significance, deflated."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    ends: NDArray[np.int64]
    data: Read

    @classmethod
    def of(cls, array: NDArray[Any]) -> Self:
        dtype, parts = array.dtype.newbyteorder("<"), []
        for _, box in _blocks(array.shape, whole(array.shape)):
            values = np.ascontiguousarray(array[box], dtype).reshape(-1, 1)
            parts.append(zlib.compress(values.view(np.uint8).T.tobytes(), level=1))
        ends = np.cumsum([len(part) for part in parts], dtype=np.int64)
        return cls(array.shape, dtype, ends, reader_of(b"".join(parts)))

    @classmethod
    def open(cls, stored: StoredArrays, name: str, dtype: str) -> Self:
        shape, ends = (stored.array(f"{name}/{part}", "<i8") for part in ("shape", "ends"))
        return cls(tuple(shape.tolist()), np.dtype(dtype), ends, stored.reader(f"{name}/data"))

    def as_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        shape = np.array(self.shape, np.int64)
        data = np.frombuffer(self.data(0, int(self.ends[-1])), np.uint8)
        return {f"{name}/shape": shape, f"{name}/ends": self.ends, f"{name}/data": data}

    def read(self, box: Box | None = None) -> NDArray[Any]:
        box = box or whole(self.shape)
        found = np.empty(_sides(box), self.dtype)
        for number, block in _blocks(self.shape, box):
            shared = [
                slice(max(a.start, b.start), min(a.stop, b.stop))
                for a, b in zip(box, block, strict=True)
            ]
            values = self._unpack(number).reshape(_sides(block))
            found[within(shared, box)] = values[within(shared, block)]
        return found

    def spans(self, box: Box) -> list[tuple[int, int]]:
        """What `read` will ask of `data`, in order."""
        return [self._span(number) for number, _ in _blocks(self.shape, box)]

    def _span(self, number: int) -> tuple[int, int]:
        return int(self.ends[number - 1]) if number else 0, int(self.ends[number])

    def _unpack(self, number: int) -> NDArray[Any]:
        raw = np.frombuffer(zlib.decompress(self.data(*self._span(number))), np.uint8)
        return np.stack(list(raw.reshape(self.dtype.itemsize, -1)), axis=1).view(self.dtype)


def whole(shape: Sequence[int]) -> Box:
    return tuple(slice(0, side) for side in shape)


def within(part: Sequence[slice], box: Sequence[slice]) -> Box:
    """`part`, counted from the corner of `box`."""
    return tuple(slice(p.start - b.start, p.stop - b.start) for p, b in zip(part, box, strict=True))


def _sides(box: Box) -> list[int]:
    return [axis.stop - axis.start for axis in box]


def _blocks(shape: Sequence[int], box: Box) -> Iterator[tuple[int, Box]]:
    """The number and the extent of each block that `box` touches."""
    counts = [-(-side // _SIDE) for side in shape]
    for place in product(*(range(axis.start // _SIDE, -(-axis.stop // _SIDE)) for axis in box)):
        extent = zip(place, shape, strict=True)
        block = tuple(slice(n * _SIDE, min((n + 1) * _SIDE, side)) for n, side in extent)
        yield int(np.ravel_multi_index(place, counts)), block
