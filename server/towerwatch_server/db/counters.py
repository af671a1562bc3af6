"""The last id that each table has given out, which copying its rows does not carry along."""

from collections.abc import Mapping

import sqlalchemy as sa

_SEQUENCES = sa.text(
    "SELECT table_name, column_name, pg_get_serial_sequence(quote_ident(table_name), column_name) "
    "FROM information_schema.columns "
    "WHERE table_schema = current_schema() AND column_default LIKE 'nextval%'"
)
_COUNTING_TABLES = sa.text(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%AUTOINCREMENT%'"
)
_SQLITE_COUNTERS = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def read_counters(connection: sa.Connection) -> dict[str, int]:
    if connection.dialect.name != "sqlite":
        return {
            table: connection.scalar(sa.text(f"SELECT last_value FROM {name} WHERE is_called")) or 0
            for table, _, name in connection.execute(_SEQUENCES).all()
        }
    if not connection.scalars(_COUNTING_TABLES).all():
        return {}
    return {row.name: row.seq for row in connection.execute(sa.select(_SQLITE_COUNTERS))}


def raise_counters(connection: sa.Connection, counters: Mapping[str, int]) -> None:
    """No table then gives out an id that it holds, or one up to its entry in `counters`."""
    if connection.dialect.name != "sqlite":
        for table, column, name in connection.execute(_SEQUENCES).all():
            held = sa.select(sa.func.max(sa.column(column, sa.BigInteger))).select_from(
                sa.table(table)
            )
            if last := max(connection.scalar(held) or 0, counters.get(table, 0)):
                connection.execute(sa.select(sa.func.setval(sa.literal_column(f"'{name}'"), last)))
        return
    now = read_counters(connection)
    for table in connection.scalars(_COUNTING_TABLES).all():
        if counters.get(table, 0) > now.get(table, 0):
            connection.execute(_SQLITE_COUNTERS.delete().filter_by(name=table))
            connection.execute(_SQLITE_COUNTERS.insert().values(name=table, seq=counters[table]))
