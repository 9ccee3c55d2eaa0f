"""Alembic's entry point. The store hands over a connection on which it holds the migration lock."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
