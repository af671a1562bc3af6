"""`Idempotency-Key`: a creating call that is sent again gets what the first one made."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch_server.db.database import Tx
from towerwatch_server.db.schema import Seconds, Text, metadata
from towerwatch_server.errors import InvalidError

KEPT_SECONDS = 24 * 3600

idempotency_keys = sa.Table(
    "idempotency_keys",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("request_sha256", Text, nullable=False),
    sa.Column("result", Text),
    sa.Column("created_at", Seconds, nullable=False, index=True),
)


@dataclass(frozen=True)
class Idempotency:
    path: str
    key: str | None

    def once(self, tx: Tx, request: str, create: Callable[[], str]) -> str:
        """Call `create`, which returns the new thing's name, unless this key already did."""
        if self.key is None:
            return create()
        key, digest = _sha256(f"{self.path}\n{self.key}"), _sha256(request)
        if tx.insert_new(idempotency_keys, id=key, request_sha256=digest, created_at=tx.now):
            result = create()
            tx.update(idempotency_keys, key, result=result)
            return result
        earlier = tx.get(idempotency_keys, key)
        if earlier.request_sha256 != digest:
            message = "this key was used for a different request; give each request its own"
            raise InvalidError.field("Idempotency-Key", message)
        return str(earlier.result)


def forget_old_keys(tx: Tx) -> None:
    expired = idempotency_keys.c.created_at < tx.now - KEPT_SECONDS
    tx.execute(idempotency_keys.delete().where(expired))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
