"""Make, list and revoke tokens."""

import sqlalchemy as sa

from towerwatch.wire.access import CreatedToken, NewToken, Token
from towerwatch.wire.base import Page
from towerwatch_server.access.secrets import digest, new_secret
from towerwatch_server.access.tables import IN_FORCE, tokens
from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.db.paging import PageRequest, SortKey, fetch_page
from towerwatch_server.db.schema import moment
from towerwatch_server.errors import ConflictError, NotFoundError, did_you_mean


def create(tx: Tx, new: NewToken, by: str | None) -> CreatedToken:
    if (made := _create(tx, new, by)) is None:
        raise ConflictError(f"There is a token named {new.name}. Revoke it, or use another name.")
    return made


def create_first(tx: Tx) -> CreatedToken | None:
    """An admin's, unless there has ever been one."""
    if tx.scalar(sa.select(sa.exists().where(tokens.c.role == "admin"))):
        return None
    return _create(tx, NewToken(name="admin", role="admin"), None)


def listed(tx: Tx, page: PageRequest, *, revoked: bool) -> Page[Token]:
    order = [SortKey(tokens.c.name), SortKey(tokens.c.id)]
    rows, cursor = fetch_page(tx, _chosen(revoked=revoked), order, page)
    return Page(items=[_view(row) for row in rows], next=cursor)


def every(tx: Tx, *, revoked: bool) -> list[Token]:
    return list(map(_view, tx.all(_chosen(revoked=revoked).order_by(tokens.c.name, tokens.c.id))))


def revoke(tx: Tx, name: str) -> None:
    revoking = tokens.update().where(IN_FORCE, tokens.c.name == name).values(revoked_at=tx.now)
    if not tx.execute(revoking):
        hint = did_you_mean(name, tx.scalars(sa.select(tokens.c.name).where(IN_FORCE)))
        raise NotFoundError(f"No token in force is named {name!r}.{hint}")


def _chosen(*, revoked: bool) -> Select:
    return tokens.select() if revoked else tokens.select().where(IN_FORCE)


def _create(tx: Tx, new: NewToken, by: str | None) -> CreatedToken | None:
    secret = new_secret()
    fields = {**new.model_dump(), "sha256": digest(secret), "created_by": by}
    if not tx.insert_new(tokens, **fields, created_at=tx.now):
        return None
    row = tx.one(tokens.select().where(tokens.c.sha256 == digest(secret)))
    return CreatedToken(**dict(_view(row)), token=secret)


def _view(row: Row) -> Token:
    return Token(
        name=row.name,
        role=row.role,
        created_at=moment(row.created_at),
        created_by=row.created_by,
        last_used_at=moment(row.last_used_at),
        revoked_at=moment(row.revoked_at),
    )
