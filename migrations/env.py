"""Alembic's entry point. triasa.database.migration passes it a connection that is in a transaction."""

from alembic import context

from triasa.database.revisions import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
