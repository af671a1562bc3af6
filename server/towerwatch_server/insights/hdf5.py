"""Assemble weight-stats.h5 from the stored log points and histograms, a block at a time.

Nobody appends to a shared file: a killed HDF5 writer leaves one that will not open. Each download
is made afresh from one snapshot of the database, so it is whole at any moment of a run.
"""

from functools import partial
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from towerwatch.wire.weight_stats import HISTOGRAM_BINS
from towerwatch_server.db.database import Tx
from towerwatch_server.http.downloads import Download
from towerwatch_server.insights import histograms, weight_stats
from towerwatch_server.insights.weight_stats import Layout


def assemble(tx: Tx, run_id: int, folder: Path) -> Download:
    return Download.spooled(partial(_write, tx, run_id), folder)


def _write(tx: Tx, run_id: int, file: BinaryIO) -> None:
    watched = weight_stats.layers(tx, run_id)
    labels = {
        "param_names": watched.param_names,
        "param_shapes": ["x".join(map(str, shape)) for shape in watched.param_shapes],
        "activation_names": watched.activation_names,
    }
    with h5py.File(file, "w") as h5:
        for name, texts in labels.items():
            _create(h5, name, data=np.array(texts, h5py.string_dtype()))
        _write_statistics(tx, run_id, watched, h5)
        _write_histograms(tx, run_id, watched, h5)


def _write_statistics(tx: Tx, run_id: int, watched: Layout, h5: h5py.File) -> None:
    steps = weight_stats.steps(tx, run_id)
    _create(h5, "steps", data=np.array(steps, np.int64))
    for statistic, rows in weight_stats.row_names(watched).items():
        _create(h5, statistic, shape=(1, len(rows), len(steps)), dtype=np.float32)
    done = 0
    for block in weight_stats.blocks(tx, run_id, watched, steps):
        width = next(iter(block.values())).shape[1]
        for statistic, values in block.items():
            h5[statistic][0, :, done : done + width] = values
        done += width


def _write_histograms(tx: Tx, run_id: int, watched: Layout, h5: h5py.File) -> None:
    steps, sides = histograms.steps(tx, run_id), watched.histogram_sides
    tensors = len(watched.param_names)
    _create(h5, "histogram_steps", data=np.array(steps, np.int64))
    for side in sides:
        _create(h5, f"{side}_counts", shape=(tensors, len(steps), HISTOGRAM_BINS), dtype=np.uint32)
        _create(h5, f"{side}_ranges", shape=(tensors, len(steps), 2), dtype=np.float32)
    done = 0
    for block in histograms.blocks(tx, run_id, steps):
        columns = slice(done, done := done + block.shape[2])
        for side, found in zip(sides, block, strict=True):
            h5[f"{side}_counts"][:, columns] = found["counts"]
            h5[f"{side}_ranges"][:, columns] = np.stack([found["low"], found["high"]], axis=-1)


def _create(h5: h5py.File, name: str, **contents: object) -> None:
    h5.create_dataset(name, track_times=False, **contents)  # the same points, the same bytes
