"""Hold a name that is about to be stored to the operator's limit, which may be below the wire's."""

from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError


def require_short(tx: Tx, field: str, *names: str | None) -> None:
    for name in names:
        if name is not None and len(name) > tx.limits.name_length:
            message = f"the name {name[:40]!r}... has {len(name):,} characters."
            raise InvalidError.field(field, f"{message} {tx.limits.stated('name_length')}")
