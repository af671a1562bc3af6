"""Tie a database to its store, so that a server which is given another does not start.

Both hold an id, which survives any copying. So a copy would pass for the store even after it has
fallen behind. To tell them apart both also count moves: the first start at a new place adds one
there, and the place that was left keeps the lower count.
"""

import uuid

from pydantic import BaseModel, ValidationError

from towerwatch_server.blobs.store import LABEL, Store
from towerwatch_server.blobs.tables import blob_store
from towerwatch_server.db.database import Database, Row
from towerwatch_server.errors import StartupError


class Label(BaseModel):
    id: str
    moves: int


def pair(db: Database, store: Store) -> None:
    """Call it during one's turn. The label is written before the row that counts on it."""
    with db.write() as tx:
        # With no place yet, so that a start which is cut short can be repeated.
        row = tx.first(blob_store.select()) or tx.insert(
            blob_store, id=0, label=uuid.uuid4().hex, moves=0
        )
    label = label_of(store)
    if refusal := _refusal(db, row, store, label):
        raise StartupError(refusal)
    moves = (label.moves if label else 0) + (row.place not in (None, str(store)))
    if (due := Label(id=row.label, moves=moves)) != label:
        set_label(store, due)
    if (row.moves, row.place) != (moves, str(store)):
        with db.write() as tx:
            tx.update(blob_store, 0, moves=moves, place=str(store))


def _refusal(db: Database, row: Row, store: Store, label: Label | None) -> str | None:
    if row.place is None:
        if label is None or label.id == row.label:
            return None
        return (
            f"{store} holds the files of another database than {db}, which is new. Give the "
            "--database or --home that they belong to, or an empty place as --blobs."
        )
    if label is None:
        found = f"has no {LABEL}"
    elif label.id != row.label:
        found = "holds another database's"
    elif label.moves < row.moves:
        found = "holds a copy from before they were moved"
    else:
        return None
    return (
        f"The files of {db} were last in {row.place}, and {store} {found}. Give --blobs the place "
        f"where they are, which all its servers must share. To move them, copy {LABEL} too."
    )


def label_of(store: Store) -> Label | None:
    text = store.read_label()
    try:
        return None if text is None else Label.model_validate_json(text)
    except ValidationError as error:
        raise StartupError(f"{LABEL} in {store} is damaged, or is not Towerwatch's.") from error


def set_label(store: Store, label: Label) -> None:
    store.write_label(label.model_dump_json().encode() + b"\n")


def pair_anew(db: Database, store: Store, label_id: str) -> None:
    """For a restored database, which must not be let loose on the store of its original."""
    set_label(store, Label(id=label_id, moves=0))
    with db.write() as tx:
        tx.execute(blob_store.delete())
        tx.insert(blob_store, id=0, label=label_id, moves=0, place=str(store))
