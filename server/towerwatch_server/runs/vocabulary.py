"""Count the keys and values that the runs of a search have."""

from typing import Any

import sqlalchemy as sa

from towerwatch.wire.base import Page
from towerwatch.wire.search import Entity, KeyInUse, ValueInUse
from towerwatch_server.db.database import Tx
from towerwatch_server.db.paging import PageRequest, slice_page
from towerwatch_server.db.schema import lowered
from towerwatch_server.metrics.tables import series
from towerwatch_server.runs.search import Search, matching, one_key, syntax_of, value_of
from towerwatch_server.runs.search_syntax import SearchSyntaxError
from towerwatch_server.runs.tables import params, runs, tags

_NAMES: dict[Entity, sa.Column[Any]] = {
    "metrics": series.c.name,
    "params": params.c.key,
    "tags": tags.c.key,
}


def keys(tx: Tx, search: Search, entity: Entity, words: str, page: PageRequest) -> Page[KeyInUse]:
    column, ids = _NAMES[entity], matching(search).with_only_columns(runs.c.id)
    counts = sa.select(column, sa.func.count()).where(column.table.c.run_id.in_(ids))
    # Matched here, once for each name. The database would do it again for every run.
    wanted = lowered(words).split()
    found = sorted(
        (-count, len(name), name)
        for name, count in tx.all(counts.group_by(column))
        if all(word in lowered(name) for word in wanted)
    )
    window, cursor = slice_page(len(found), page)
    items = [
        KeyInUse(entity=entity, name=name, run_count=-count) for count, _, name in found[window]
    ]
    return Page(items=items, next=cursor)


def values(tx: Tx, search: Search, key: str, page: PageRequest) -> Page[ValueInUse]:
    with syntax_of("key"):
        text = value_of(one_key(key)).text
        if text is None:
            raise SearchSyntaxError("it holds numbers; sort the runs by it to see their range")
    of_runs = matching(search).with_only_columns(text.label("value"), runs.c.id).subquery()
    value, count = of_runs.c.value, sa.func.count().label("runs")
    window, cursor = slice_page(tx.scalar(sa.select(sa.func.count(value.distinct()))), page)
    counts = sa.select(value, count).where(value.is_not(None)).group_by(value)
    rows = tx.all(counts.order_by(count.desc(), value).offset(window.start).limit(page.limit))
    items = [ValueInUse(value=row.value, run_count=row.runs) for row in rows]
    return Page(items=items, next=cursor)
