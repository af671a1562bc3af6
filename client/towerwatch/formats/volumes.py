"""A case of a data set of volumes, as a record of a shard, and a mask that is predicted for one.

A case has two grids over the same extent, both with the axes x, y and z of `VolumeFacts`. Its
image lies on the data set's grid. Its truth stays on the scan's own, where it is scored.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import Read, StoredArrays, dump_arrays, reader_of
from towerwatch.formats.blocks import Blocks, Box

_CASE, _MASK, _VERSION = "case", "mask", 1
_MOST_CENTERS = 512
_SHOWN_PERCENTILES = (0.5, 99.5)


@dataclass(frozen=True)
class Case:
    channels: list[Blocks]
    """float32, resampled and normalized."""
    labels: Blocks
    """Class numbers on the grid of `channels`."""
    truth: Blocks
    """Class numbers on the scan's own grid."""
    spacing: list[float]
    """Of the scan's own grid, in mm."""
    centers: NDArray[np.int32]
    """Rows of (class, x, y, z): some voxels of each structure in `labels`, to center crops on."""
    ranges: list[list[float]]
    """For each channel, the values to show as black and as white."""

    @classmethod
    def of(
        cls,
        channels: Iterable[NDArray[np.float32]],
        labels: NDArray[np.uint8],
        truth: NDArray[np.uint8],
        spacing: Sequence[float],
    ) -> Self:
        """The channels can come one at a time."""
        packed, ranges = [], []
        for channel in channels:
            packed.append(Blocks.of(channel))
            ranges.append(np.percentile(channel[::2, ::2, ::2], _SHOWN_PERCENTILES).tolist())
        stored = Blocks.of(labels)
        own = stored if truth.shape == labels.shape else Blocks.of(truth)
        return cls(packed, stored, own, list(map(float, spacing)), _centers(labels), ranges)

    @classmethod
    def open(cls, record: Read) -> Self:
        """Blocks are read as they are wanted."""
        stored = StoredArrays(lambda start, stop: record(start + 1, stop + 1), _CASE, _VERSION)
        spacing, ranges = stored.header["spacing"], stored.header["ranges"]
        channels = [Blocks.open(stored, f"channel{n}", "<f4") for n in range(len(ranges))]
        labels = Blocks.open(stored, "labels", "u1")
        truth = Blocks.open(stored, "truth", "u1") if "truth/shape" in stored else labels
        return cls(channels, labels, truth, spacing, stored.array("centers", "<i4"), ranges)

    def encode(self) -> bytes:
        arrays: dict[str, NDArray[Any]] = {"centers": self.centers}
        arrays |= self.labels.as_arrays("labels")
        if self.truth is not self.labels:
            arrays |= self.truth.as_arrays("truth")
        for n, channel in enumerate(self.channels):
            arrays |= channel.as_arrays(f"channel{n}")
        header = {"spacing": self.spacing, "ranges": self.ranges}
        return b"V" + dump_arrays(_CASE, _VERSION, arrays, header)

    def image(self, box: Box | None = None) -> NDArray[np.float32]:
        """Channels last."""
        return np.stack([channel.read(box) for channel in self.channels], axis=-1)


def encode_mask(mask: NDArray[np.uint8]) -> bytes:
    return dump_arrays(_MASK, _VERSION, Blocks.of(mask).as_arrays("mask"), header=None)


def decode_mask(data: bytes) -> Blocks:
    return Blocks.open(StoredArrays(reader_of(data), _MASK, _VERSION), "mask", "u1")


def _centers(labels: NDArray[np.uint8]) -> NDArray[np.int32]:
    places = np.flatnonzero(labels)
    classes = labels.ravel()[places]
    rows = [np.zeros((0, 4), np.int32)]
    for number in np.unique(classes):
        own = places[classes == number]
        chosen = own[:: -(-len(own) // _MOST_CENTERS)]
        columns = (np.full(len(chosen), number), *np.unravel_index(chosen, labels.shape))
        rows.append(np.stack(columns, axis=1).astype(np.int32))
    return np.concatenate(rows)
