"""An upload names a blob until it expires."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Seconds, Text, metadata

uploads = sa.Table(
    "uploads",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("filename", Text, nullable=False),
    blob_reference("blob_id"),
    sa.Column("expires_at", Seconds, nullable=False, index=True),
)
