"""Tags and params in any table of (owner, key, text)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch_server.db.database import Tx
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.mlflow.messages import Pair
from towerwatch_server.names import require_short
from towerwatch_server.runs.search import Expression


@dataclass(frozen=True)
class Labels:
    owner: sa.Column[int]

    def of(self, tx: Tx, owner_ids: Collection[int]) -> dict[int, dict[str, str]]:
        rows = self.owner.table.c
        query = sa.select(self.owner, rows.key, rows.text).where(self.owner.in_(owner_ids))
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for owner_id, key, text in tx.all(query.order_by(rows.key)):
            found[owner_id][key] = "null" if text is None else text
        return found

    def text(self, owner_id: Expression, key: str) -> Expression:
        """For a query over the owners."""
        rows = self.owner.table.c
        return sa.select(rows.text).where(self.owner == owner_id, rows.key == key).scalar_subquery()

    def set(self, tx: Tx, owner_id: int, values: Mapping[str, str]) -> None:
        """The caller holds the owner's lock."""
        require_short(tx, "key", *values)
        table = self.owner.table
        same = table.delete().where(self.owner == owner_id, table.c.key == sa.bindparam("name"))
        tx.each(same, [{"name": key} for key in values])
        rows = [{self.owner.name: owner_id, "key": k, "text": v} for k, v in values.items()]
        tx.each(table.insert(), rows)

    def remove(self, tx: Tx, owner_id: int, key: str) -> None:
        table = self.owner.table
        if not tx.execute(table.delete().where(self.owner == owner_id, table.c.key == key)):
            raise NotFoundError(f"There is no tag {key!r} to delete.")

    def new_params(self, tx: Tx, owner_id: int, sent: Iterable[Pair]) -> dict[str, str]:
        """Those not yet stored. A param may be logged again, but only with the same value."""
        stored = self.of(tx, [owner_id])[owner_id]
        new: dict[str, str] = {}
        for param in sent:
            earlier = stored.get(param.key)
            if earlier is None:
                earlier = new.setdefault(param.key, param.value)
            if earlier != param.value:
                raise ConflictError(
                    f"The param {param.key!r} is {earlier[:200]!r}, and cannot change to "
                    f"{param.value[:200]!r}. Log a value that changes as a metric or a tag."
                )
        return new
