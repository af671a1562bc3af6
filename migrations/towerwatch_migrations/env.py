"""Alembic's entry point. The caller passes a connection, and owns its transaction."""

from alembic import context

attributes = context.config.attributes
context.configure(
    connection=attributes["connection"],
    target_metadata=attributes.get("metadata"),
    transactional_ddl=True,
)
context.run_migrations()
