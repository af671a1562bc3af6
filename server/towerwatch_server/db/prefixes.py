"""Find a row by its id of 32 hex digits, or by a start of it that no other has."""

import re

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.errors import NotFoundError


def find_by_prefix(
    tx: Tx, query: Select, uid: sa.ColumnElement[str], ref: str, noun: str, plural: str = ""
) -> Row:
    if not re.fullmatch("[0-9a-f]{1,32}", ref):
        raise NotFoundError(f"There is no {noun} {ref!r}. Name one by its id, or the start of it.")
    # Not BETWEEN: PostgreSQL cannot parse it with the COLLATE that follows each bound value.
    found = tx.all(query.where(uid >= ref, uid <= ref.ljust(32, "f")).limit(2))
    if len(found) > 1:
        raise NotFoundError(
            f"Several {plural or noun + 's'} have ids that start with {ref!r}. Give more of the id."
        )
    if not found:
        raise NotFoundError(f"There is no {noun} {ref!r}.")
    return found[0]
