"""Artifacts: a run's files, a queued run's best model, and a logged model's files."""

import re
from dataclasses import dataclass
from typing import Self

from towerwatch.wire.base import MAX_NAME_LENGTH
from towerwatch.wire.files import relative
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import as_download
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.checkpoints import views as checkpoint_views
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.files.folders import Folder
from towerwatch_server.files.service import folder_of
from towerwatch_server.http.downloads import Download
from towerwatch_server.mlflow import lookup, models
from towerwatch_server.mlflow.protocol import Entity, entity
from towerwatch_server.mlflow.tables import model_files
from towerwatch_server.runs.lookup import require_out_of_trash

# What comes before the id is not checked: a run can move to another project while it logs.
_PLACE = re.compile(r"(?:^|/)((?:m-)?[0-9a-f]{32})/artifacts(?:/|$)")
_BEST = {"best/model.keras", "best/card.json"}


@dataclass(frozen=True)
class Place:
    owner: str
    """The id of a run or of a logged model."""
    path: str
    """Empty for the owner's whole folder."""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _PLACE.search(text)
        if match is None:
            expected = "EXPERIMENT/RUN/artifacts/ or EXPERIMENT/models/MODEL/artifacts/"
            raise InvalidError.field("path", f"expected one that starts with {expected}")
        return cls.within(match[1], text[match.end() :])

    @classmethod
    def within(cls, owner: str, path: str) -> Self:
        path = "/".join(part for part in path.split("/") if part not in ("", "."))
        if len(path) > MAX_NAME_LENGTH:
            raise InvalidError.field("path", f"it can have at most {MAX_NAME_LENGTH} characters")
        try:
            return cls(owner, path and relative(path))
        except ValueError as error:
            raise InvalidError.field("path", str(error)) from None

    @property
    def is_of_model(self) -> bool:
        return self.owner.startswith("m-")


def entries(backend: Backend, tx: Tx, place: Place, *, whole_paths: bool) -> list[Entity]:
    """The files and folders directly in a folder. A file, or nothing, has none."""
    start = place.path and f"{place.path}/"
    sizes = _folder(tx, place).sizes(tx, place.path)
    sizes |= {name: file.size for name, file in _best(backend, tx, place).items()}
    found: dict[str, int | None] = {}
    for name in (name for name in sizes if name.startswith(start)):
        child, slash, _ = name.removeprefix(start).partition("/")
        found[start + child if whole_paths else child] = None if slash else sizes[name]
    return [
        entity(path=path, is_dir=found[path] is None, file_size=found[path])
        for path in sorted(found)
    ]


def download(backend: Backend, tx: Tx, place: Place) -> Download:
    if place.path in _BEST and (best := _best(backend, tx, place)):
        return best[place.path]
    return as_download(backend, _folder(tx, place).blob(tx, place.path))


def check_upload(tx: Tx, place: Place) -> None:
    """Before the body is read, so that no large file is stored only to be refused."""
    if not place.path:
        raise InvalidError.field("path", "it needs a file's name")
    if place.is_of_model:
        models.find(tx, place.owner)
    else:
        require_out_of_trash(lookup.find_tracked(tx, place.owner))


def folder_to_change(tx: Tx, place: Place) -> Folder:
    """Its owner is locked."""
    (models.lock if place.is_of_model else lookup.writing_to)(tx, place.owner)
    return _folder(tx, place)


def _folder(tx: Tx, place: Place) -> Folder:
    if place.is_of_model:
        model = models.find(tx, place.owner, allow_deleted=True)
        return Folder(model_files.c.model_id, model.id, "model")
    return folder_of(lookup.find(tx, place.owner).id)


def _best(backend: Backend, tx: Tx, place: Place) -> dict[str, Download]:
    run = None if place.is_of_model else lookup.find(tx, place.owner)
    if run is None or run.best is None:
        return {}
    best = checkpoints.find(tx, run, "best", scored=True)
    return {
        "best/model.keras": checkpoint_views.model_file(backend, tx, best),
        "best/card.json": checkpoint_views.card_file(best),
    }
