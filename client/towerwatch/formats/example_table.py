"""What a run made of each example of one split in one epoch, as columns.

Row n is the split's nth example in the data set's index, which also has its name and label. So the
table needs neither, and an example is at the same place in every epoch's table.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import Read, StoredArrays, write_arrays

_KIND, _VERSION = "example table", 1

Column = Literal[
    "loss",
    "prediction",
    "probability",  # Of the predicted class.
    "margin",  # The label's log-probability, less the highest of the other classes'.
    "mean_margin",  # Over the epochs up to this one that met the example.
    "probabilities",  # Of every class. Left out past `watch.probabilities_mib`.
    "dice",  # Of a segmenter's training crop, which has this and `loss` alone.
]


def write_table(path: Path, met: NDArray[np.bool_], columns: Mapping[Column, NDArray[Any]]) -> None:
    """An epoch may not have `met` every example. The rows of the others mean nothing."""
    arrays: dict[str, NDArray[Any]] = {"met": np.packbits(met)}
    arrays.update(columns.items())
    write_arrays(path, _KIND, _VERSION, arrays, {"rows": len(met)})


class ExampleTable:
    """Such a file where it lies. Only the rows and columns asked for are read."""

    def __init__(self, read: Read) -> None:
        self._stored = StoredArrays(read, _KIND, _VERSION)

    def __len__(self) -> int:
        return int(self._stored.header["rows"])

    def __contains__(self, name: Column) -> bool:
        return name in self._stored

    def column(self, name: Column, rows: slice = slice(None)) -> NDArray[Any]:
        return self._stored.rows(name, *rows.indices(len(self))[:2])

    def met(self, rows: slice = slice(None)) -> NDArray[np.bool_]:
        start, stop, _ = rows.indices(len(self))
        bits = np.unpackbits(self._stored.rows("met", start // 8, -(-stop // 8)))
        return bits[start % 8 :][: stop - start].view(np.bool_)
