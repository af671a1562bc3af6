"""Read a TensorFlow 1 checkpoint, in either format, with TensorFlow's own reader."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch_worker.weights.stored import Stored, Weights, damaged

_TABLE_END = bytes.fromhex("57fb808b247547db")
_WHAT = "TensorFlow checkpoint"


@contextmanager
def open_checkpoint(main: Path, data: list[Path]) -> Iterator[Weights]:
    """`main` is the single file, or else the index of the shards in `data`."""
    with main.open("rb") as table:
        table.seek(max(0, table.seek(0, os.SEEK_END) - len(_TABLE_END)))
        if table.read() != _TABLE_END:
            raise damaged(_WHAT, "its end is missing")

    import tensorflow as tf

    # TensorFlow reads a path as a URL and as a pattern, so it sees only names that are made here.
    with TemporaryDirectory(prefix="towerwatch-") as folder:
        prefix = f"{folder}/weights"
        Path(f"{prefix}.index" if data else prefix).symlink_to(main.resolve())
        for number, shard in enumerate(data):
            Path(f"{prefix}.data-{number:05}-of-{len(data):05}").symlink_to(shard.resolve())
        with _damage_reported():
            reader = tf.train.load_checkpoint(prefix)
            shapes, types = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
        tensors = {
            name: Stored(tuple(shapes[name]), dtype.name, partial(_read, reader, name))
            for name, dtype in sorted(types.items())
            if dtype.is_floating or dtype.is_integer or dtype.is_bool
        }
        yield Weights("tensorflow", tensors)


def _read(reader: Any, name: str) -> NDArray[Any]:
    with _damage_reported():
        return np.asarray(reader.get_tensor(name))


@contextmanager
def _damage_reported() -> Iterator[None]:
    import tensorflow as tf

    try:
        yield
    except (tf.errors.OpError, IndexError, RuntimeError, ValueError) as error:
        cause = re.sub(r"\S*/towerwatch-\w+/", "", getattr(error, "message", str(error)))
        raise damaged(_WHAT, cause) from error
