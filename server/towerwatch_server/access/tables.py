"""Tokens, and the sessions that browsers get for them. Only hashes of their secrets are kept."""

from typing import get_args

import sqlalchemy as sa

from towerwatch.wire.access import Role
from towerwatch_server.db.schema import Seconds, Text, metadata, one_of, owner, primary_key

tokens = sa.Table(
    "tokens",
    metadata,
    primary_key(),
    sa.Column("name", Text, nullable=False),
    sa.Column("role", Text, nullable=False),
    sa.Column("sha256", Text, nullable=False, unique=True),
    sa.Column("created_at", Seconds, nullable=False),
    sa.Column("created_by", Text),
    sa.Column("last_used_at", Seconds),
    sa.Column("revoked_at", Seconds),
    one_of("role", get_args(Role)),
)

IN_FORCE = tokens.c.revoked_at.is_(None)

sa.Index(
    "ix_tokens_name", tokens.c.name, unique=True, sqlite_where=IN_FORCE, postgresql_where=IN_FORCE
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("sha256", Text, primary_key=True),
    owner("token_id", "tokens.id"),
    sa.Column("expires_at", Seconds, nullable=False),
)
