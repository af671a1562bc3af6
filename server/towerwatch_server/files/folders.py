"""The files of one owner, seen as a tree. A name is a relative path, and only ever a key."""

from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.names import require_short


@dataclass(frozen=True)
class Folder:
    owner: sa.Column[int]
    """Of a table that also has `name`, `blob_id` and `created_at`."""
    owner_id: int
    noun: str

    def put(self, tx: Tx, name: str, blob_id: int) -> None:
        """In place of any file of that name. The caller holds the owner's lock."""
        files = self.owner.table
        require_short(tx, "name", name)
        self._require_no_clash(tx, name)
        tx.execute(files.delete().where(self._mine, files.c.name == name))
        owner = {self.owner.name: self.owner_id}
        tx.insert(files, **owner, name=name, blob_id=blob_id, created_at=tx.now)

    def blob(self, tx: Tx, name: str) -> Row:
        files = self.owner.table
        blob = tx.first(blobs.select().join(files).where(self._mine, files.c.name == name))
        if blob is None:
            raise NotFoundError(f"The {self.noun} has no file {name!r}.")
        return blob

    def sizes(self, tx: Tx, path: str) -> dict[str, int]:
        """Of the files at any depth below `path`, by their whole names."""
        files = self.owner.table
        query = sa.select(files.c.name, blobs.c.size).join_from(files, blobs)
        return {row.name: row.size for row in tx.all(query.where(self._mine, self._below(path)))}

    def remove(self, tx: Tx, path: str) -> None:
        """The file of that name, or all that are below it."""
        files = self.owner.table
        tx.execute(files.delete().where(self._mine, (files.c.name == path) | self._below(path)))

    @property
    def _mine(self) -> sa.ColumnElement[bool]:
        return self.owner == self.owner_id

    def _below(self, path: str) -> sa.ColumnElement[bool]:
        # A range, which the index serves: "0" is the character after "/".
        name = self.owner.table.c.name
        return sa.and_(name > f"{path}/", name < f"{path}0") if path else sa.true()

    def _require_no_clash(self, tx: Tx, name: str) -> None:
        """The files must fit in a real folder, where no name is both a file and a folder."""
        names = self.owner.table.c.name
        above = [name[:end] for end, letter in enumerate(name) if letter == "/"]
        for clash in (self._below(name), names.in_(above)):
            if other := tx.scalar(sa.select(names).where(self._mine, clash).limit(1)):
                raise ConflictError(
                    f"The {self.noun} has a file {other!r}, so it cannot also have {name!r}."
                )
