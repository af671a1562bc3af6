"""Follow the losses of many pictures at once, for a gallery. Each epoch's table is opened once."""

from collections.abc import Sequence

import numpy as np

from towerwatch.wire.examples import MOST_EPOCHS_IN_A_TREND, LossTrend, LossTrends
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.round_trips import side_by_side
from towerwatch_server.datasets import records
from towerwatch_server.db.database import Row
from towerwatch_server.errors import NotFoundError
from towerwatch_server.examples import lookup, sheets
from towerwatch_server.examples.lookup import Recording
from towerwatch_server.runs.lookup import find_run


def of_examples(backend: Backend, ref: str, indices: Sequence[int]) -> LossTrends:
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        dataset = lookup.dataset_of(tx, run)
        train, validation = lookup.find(tx, run, "train"), lookup.find(tx, run, "validation")
    if train.kind != "pictures":
        raise NotFoundError("This is for classifiers. Follow a case at /examples/{index}.")
    # A run that broke in its first epoch has no record, but its finding names examples.
    blob = train.index or validation.index
    examples = records.stored_index(backend, blob) if blob else records.index_of(backend, dataset)
    entries = {index: lookup.entry_of(examples, index) for index in indices}

    trends = {}
    for recording in (train, validation):
        split, classes = recording.split, recording.classes
        own = [index for index, entry in entries.items() if entry.split == split]
        for index, losses in zip(own, _losses(backend, recording, own), strict=True):
            entry = entries[index]
            trends[index] = LossTrend(
                index=index,
                source=entry.source,
                split=split,
                label=classes[entry.label],
                epochs=list(losses),
                losses=list(losses.values()),
            )
    return LossTrends(items=[trends[index] for index in indices])


def _losses(backend: Backend, recording: Recording, indices: list[int]) -> list[dict[int, float]]:
    """Each example's, by epoch."""
    found: list[dict[int, float]] = [{} for _ in indices]
    if not indices or recording.index is None:
        return found
    members = records.members_of(backend, recording.index, recording.split)
    rows = np.searchsorted(members.indices, indices)
    span = slice(int(rows.min()), int(rows.max()) + 1)
    rows -= span.start

    def met_in(file: Row) -> dict[int, float]:
        table = sheets.open_table(backend, file)
        losses = table.column("loss", span)[rows].tolist()
        return {place: losses[place] for place in np.flatnonzero(table.met(span)[rows]).tolist()}

    files = _spread(recording.files)
    for file, met in zip(files, side_by_side(backend.store, met_in, files), strict=True):
        for place, loss in met.items():
            found[place][file.epoch] = loss
    return found


def _spread(files: Sequence[Row]) -> list[Row]:
    places = np.linspace(0, len(files) - 1, min(len(files), MOST_EPOCHS_IN_A_TREND))
    return [files[round(place)] for place in places.tolist()]
