"""Put a series of any length in MLflow's order, with little of it in memory: a merge sort on disk.

The order is by time, then step, then value, and a point that is there twice counts once.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from towerwatch_server.http.spools import Spool
from towerwatch_server.metrics.codec import POINT, PointArray

Keys = NDArray[np.bytes_]
"""Points as bytes that sort in that order."""
KEY = np.dtype("S24")

_FIELDS = ("time", "step", "value")
_SIGN = np.int64(-(2**63))
_PIECE = 1024
_PIECES_AT_ONCE = 16


def in_time_order(
    blocks: Iterable[PointArray], after: bytes, enough: int | None, folder: Path
) -> Iterator[Keys]:
    """The points past the key `after`. Once there are `enough`, later ones may be left out.

    All the blocks are read now, so the result outlives their transaction.
    """
    firsts: list[bytes] = []
    sizes: list[int] = []

    def pieces() -> Iterator[bytes]:
        for keys in _sorted_blocks(blocks, after, enough):
            for start in range(0, len(keys), _PIECE):
                piece = keys[start : start + _PIECE].tobytes()
                firsts.append(piece[: KEY.itemsize])
                sizes.append(len(piece))
                yield piece

    return _merged(Spool.of(pieces(), folder), firsts, sizes)


def points_of(keys: Keys) -> PointArray:
    columns = np.frombuffer(keys.tobytes(), ">i8").reshape(-1, 3) ^ _SIGN
    columns[:, 2] = _negatives_reversed(columns[:, 2])
    points: PointArray = np.empty(len(keys), POINT)
    for field, column in zip(_FIELDS, columns.T, strict=True):
        points[field] = column.view(POINT[field])
    return points


def _keys_of(points: PointArray) -> Keys:
    columns = np.stack([points[field].view(np.int64) for field in _FIELDS], axis=1)
    columns[:, 2] = _negatives_reversed(columns[:, 2])
    return (columns ^ _SIGN).astype(">i8").view(KEY)[:, 0]


def _negatives_reversed(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """Then floats' bits are in the floats' order. It is its own inverse."""
    return bits ^ (bits >> 63 & ~_SIGN)


def _sorted_blocks(
    blocks: Iterable[PointArray], after: bytes, enough: int | None
) -> Iterator[Keys]:
    latest = np.iinfo(np.int64).max
    earliest = points_of(np.frombuffer(after, KEY))["time"][0] if after else -latest
    for block in blocks:
        # By time first, which is far quicker. For a page, that leaves nothing of most blocks.
        keys = _keys_of(block.compress((block["time"] >= earliest) & (block["time"] <= latest)))
        keys = _distinct(keys[keys > np.bytes_(after)])[:enough]
        if len(keys) == enough:
            latest = points_of(keys[-1:])["time"][0]
        yield keys


def _merged(spool: Spool, firsts: list[bytes], sizes: list[int]) -> Iterator[Keys]:
    """Pieces are opened in the order of their first keys. At most one of each block is held on."""
    starts = np.cumsum([0, *sizes])
    order = sorted(range(len(firsts)), key=firsts.__getitem__)
    held: Keys = np.empty(0, KEY)
    with spool.file as file:
        for end in range(_PIECES_AT_ONCE, len(order) + _PIECES_AT_ONCE, _PIECES_AT_ONCE):
            opened = [held]
            for piece in order[end - _PIECES_AT_ONCE : end]:
                file.seek(starts[piece])
                opened.append(np.frombuffer(file.read(sizes[piece]), KEY))
            keys = _distinct(np.concatenate(opened))
            ready = keys.searchsorted(firsts[order[end]]) if end < len(order) else len(keys)
            held = keys[ready:]
            yield keys[:ready]


def _distinct(keys: Keys) -> Keys:
    keys = np.sort(keys, kind="stable")  # which is quick on what is nearly in order
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    return keys[is_new]
