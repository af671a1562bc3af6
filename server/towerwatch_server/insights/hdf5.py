"""Assemble weight-stats.h5 from the stored log points.

Nobody appends to a shared file: a killed HDF5 writer leaves one that will not open. Each download
is made afresh from one snapshot of the database, so it is whole at any moment of a run.
"""

import hashlib
import tempfile
from functools import partial
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from towerwatch_server.blobs.store import read_and_close
from towerwatch_server.db.database import Tx
from towerwatch_server.http.downloads import Download
from towerwatch_server.insights import weight_stats


def assemble(tx: Tx, run_id: int, folder: Path) -> Download:
    # It has no name on disk, so it goes when the reply is dropped, however that happens.
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    _write(tx, run_id, file)
    file.seek(0)
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Download(file.tell(), digest, partial(read_and_close, file))


def _write(tx: Tx, run_id: int, file: BinaryIO) -> None:
    watched, steps = weight_stats.layers(tx, run_id), weight_stats.steps(tx, run_id)
    labels = {
        "param_names": watched.param_names,
        "param_shapes": ["x".join(map(str, shape)) for shape in watched.param_shapes],
        "activation_names": watched.activation_names,
    }
    with h5py.File(file, "w") as h5:
        create = partial(h5.create_dataset, track_times=False)  # the same points, the same bytes
        create("steps", data=np.array(steps, np.int64))
        for name, texts in labels.items():
            create(name, data=np.array(texts, h5py.string_dtype()))
        for statistic, rows in weight_stats.row_names(watched).items():
            create(statistic, shape=(1, len(rows), len(steps)), dtype=np.float32)
        done = 0
        for block in weight_stats.blocks(tx, run_id, watched, steps):
            width = block["means"].shape[1]
            for statistic, values in block.items():
                h5[statistic][0, :, done : done + width] = values
            done += width
