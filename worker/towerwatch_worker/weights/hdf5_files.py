"""Read the arrays of an HDF5 file, and refuse one that points outside itself."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from towerwatch_worker.weights.keras_layouts import name_datasets
from towerwatch_worker.weights.stored import Stored, Weights, WeightsError, damage_reported

_BFLOAT16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
_ANY_CHUNK_BYTES = 16 << 20


@contextmanager
def open_hdf5(file: Path, config: object = None) -> Iterator[Weights]:
    """`config` is the plain content of the `config.json` that a `.keras` file has beside it."""
    with _damage_reported():
        root = h5py.File(file, "r", locking=False)
    with root:
        with _damage_reported():
            named = name_datasets(root, _datasets(root), config)
            tensors = {
                name: Stored(dataset.shape, dtype.name, partial(_read, dataset, dtype))
                for name, dataset in named.items()
                if (dtype := _numeric_type(dataset)) is not None
            }
        yield Weights("keras", tensors)


def _datasets(root: h5py.File) -> dict[str, h5py.Dataset]:
    """By path. HDF5's own walk follows only hard links, and enters each group once."""
    links: dict[bytes, int] = {}
    root.id.links.visit(lambda path, link: links.update({path: link.type}), info=True)
    datasets = {}
    for raw_path, link in links.items():
        path = raw_path.decode(errors="replace")
        if link != h5py.h5l.TYPE_HARD:
            raise _not_by_keras(path, "is a link")
        if isinstance(item := root[raw_path], h5py.Dataset):
            if item.is_virtual or item.external:
                raise _not_by_keras(path, "keeps its values in another file")
            datasets[path] = item
    return datasets


def _not_by_keras(path: str, how: str) -> WeightsError:
    return WeightsError(f"This HDF5 file is refused: {path} {how}, which Keras never writes.")


def _numeric_type(dataset: h5py.Dataset) -> np.dtype[Any] | None:
    if dataset.shape is None:
        return None
    if dataset.dtype == "V2" and str(dataset.attrs.get("dtype")) == "bfloat16":
        return _BFLOAT16
    dtype: np.dtype[Any] = dataset.dtype
    return dtype if dtype.kind in "fiub" else None


def _read(dataset: h5py.Dataset, dtype: np.dtype[Any]) -> NDArray[Any]:
    # HDF5 unpacks a whole chunk for any part of it, and a chunk may be larger than its array.
    if math.prod(dataset.chunks or ()) * dtype.itemsize > max(dataset.nbytes, _ANY_CHUNK_BYTES):
        raise _not_by_keras(dataset.name, "is stored in chunks far larger than itself")
    with _damage_reported():
        return np.asarray(dataset[()]).view(dtype)


def _damage_reported() -> AbstractContextManager[None]:
    errors = (KeyError, MemoryError, OSError, RuntimeError, TypeError, ValueError)
    return damage_reported("HDF5 file", *errors)
