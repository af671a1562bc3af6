"""Assemble examples.h5 from the epochs' tables, with one epoch's columns in memory at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.example_table import ExampleTable
from towerwatch_server.backend import Backend
from towerwatch_server.db.database import Row
from towerwatch_server.examples import sheets
from towerwatch_server.examples.lookup import Recording
from towerwatch_server.http.downloads import Download

LIBRARY = h5py.version.hdf5_version
"""Another release may lay the same arrays out as other bytes."""

_NAMES = {
    "epoch": "epoch",
    "index": "index",
    "loss": "indiv_losses",
    "label": "indiv_labs",
    "prediction": "indiv_preds",
    "probability": "indiv_pred_probs",
    "margin": "indiv_margins",
    "mean_margin": "indiv_mean_margins",
    "dice": "indiv_dice",
    "micro_dice": "indiv_micro_dice",
    "accuracy": "indiv_accuracies",
}
_PROBABILITIES_AT_ONCE = 1 << 20


def assemble(backend: Backend, recording: Recording, files: Sequence[Row], etag: str) -> Download:
    write = partial(_write, backend, recording, files)
    return Download.spooled(write, backend.settings.home, etag)


def _write(backend: Backend, recording: Recording, files: Sequence[Row], out: BinaryIO) -> None:
    classes, tables = recording.classes, []
    if recording.kind == "cases":
        total = len(files) * len(sheets.read(backend, recording, files[0]).met)
    else:
        tables = [sheets.open_table(backend, file) for file in files]
        total = sum(int(np.count_nonzero(table.met())) for table in tables)
    absent = _why_no_probabilities(recording, files, tables)

    with h5py.File(out, "w") as h5:
        create = partial(h5.create_dataset, track_times=False)  # the same epochs, the same bytes
        done: dict[str, int] = {}

        def append(name: str, block: NDArray[Any]) -> None:
            if name not in done:
                create(name, shape=(total, *block.shape[1:]), dtype=block.dtype)
            start = done.get(name, 0)
            done[name] = start + len(block)
            h5[name][start : done[name]] = block

        h5.attrs["split"] = recording.split
        create("class_names", data=np.array(classes, h5py.string_dtype()))
        for file in files:
            sheet = sheets.read(backend, recording, file)
            for name, column in _arrays(sheet):
                append(name, column[sheet.met])
        if regions := [name.partition("/")[2] for name in _under("region_dice", sheet)]:
            create("region_names", data=np.array(regions, h5py.string_dtype()))
        if absent:
            h5.attrs["indiv_probs_absent"] = absent
            return
        for table in tables:
            for block in _probabilities(table, len(classes)):
                append("indiv_probs", block)


def _arrays(sheet: sheets.Sheet) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, column in sheet.columns.items():
        if name in _NAMES:
            yield _NAMES[name], column.astype(np.int32) if name == "prediction" else column
    for prefix in ("class_dice", "region_dice"):
        if names := _under(prefix, sheet):
            yield f"indiv_{prefix}", np.stack([sheet.columns[name] for name in names], axis=1)


def _under(prefix: str, sheet: sheets.Sheet) -> list[str]:
    return [name for name in sheet.columns if name.startswith(f"{prefix}/")]


def _probabilities(table: ExampleTable, classes: int) -> Iterator[NDArray[Any]]:
    step = max(1, _PROBABILITIES_AT_ONCE // classes)
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        yield table.column("probabilities", rows)[table.met(rows)]


def _why_no_probabilities(
    recording: Recording, files: Sequence[Row], tables: Sequence[ExampleTable]
) -> str | None:
    if recording.kind != "pictures":
        return "A case has probabilities for each voxel, and those are not recorded."
    for file, table in zip(files, tables, strict=True):
        if "probabilities" not in table:
            needed = -(-4 * len(table) * len(recording.classes) // 2**20)
            return (
                f"Epoch {file.epoch} did not keep every class's probability: this split needs a "
                f"`watch.probabilities_mib` of {needed} or more for that."
            )
    return None
