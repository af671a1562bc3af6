"""A column of texts as two arrays: their UTF-8 bytes end to end, and where each one ends."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def pack_texts(texts: Iterable[str]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([len(text) for text in encoded], dtype=np.int64)
    return ends, np.frombuffer(b"".join(encoded), np.uint8)


def text_at(ends: NDArray[np.int64], data: NDArray[np.uint8], row: int) -> str:
    return data[ends[row - 1] if row else 0 : ends[row]].tobytes().decode()
