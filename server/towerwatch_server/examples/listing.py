"""List an epoch's examples, a page at a time."""

from typing import Any

from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.wire.cases import ScoredCase
from towerwatch.wire.examples import EpochPage, RecordedExample, TrainingCase
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import read_whole
from towerwatch_server.cases import scores
from towerwatch_server.db.paging import PageRequest, pinned, slice_page, unpinned
from towerwatch_server.errors import InvalidError
from towerwatch_server.examples import sheets
from towerwatch_server.examples.lookup import Recording
from towerwatch_server.insights.choice import Choice

AnyPage = EpochPage[RecordedExample] | EpochPage[ScoredCase] | EpochPage[TrainingCase]


def list_examples(
    backend: Backend, recording: Recording, epoch: int | None, choice: Choice, page: PageRequest
) -> AnyPage:
    begun_in, page = unpinned(page)
    if begun_in is not None and epoch not in (None, begun_in):
        message = f"this is a `next` from epoch {begun_in}; start again without it"
        raise InvalidError.field("cursor", message)
    recording = recording.until(epoch or begun_in)
    file, classes = recording.files[-1], recording.classes
    sheet = sheets.last(backend, recording, choice)
    chosen = sheet.chosen(classes, choice)
    window, cursor = slice_page(len(chosen), page)
    rows = sheet.ordered(chosen, choice, window)

    about: dict[str, Any] = {"split": recording.split, "epoch": file.epoch, "step": file.step}
    about |= {"total": len(chosen), "next": pinned(file.epoch, cursor)}
    if recording.kind == "cases":
        cases = ScoredCases.decode(read_whole(backend, file))
        indices = sheet.columns["index"][rows].tolist()
        return EpochPage[ScoredCase](items=scores.items_of(cases, indices, classes), **about)
    fields = {name: column[rows].tolist() for name, column in sheet.columns.items()}
    fields["source"] = list(map(sheet.source, rows.tolist()))
    for name in fields.keys() & {"label", "prediction"}:
        fields[name] = [classes[number] for number in fields[name]]
    items = [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    reply = EpochPage[RecordedExample] if recording.kind == "pictures" else EpochPage[TrainingCase]
    return reply.model_validate({"items": items, **about})
