"""Running the Alembic migrations on a new or older database."""

from collections.abc import Mapping
from pathlib import Path

import alembic.command
import alembic.config
import sqlalchemy as sa
from alembic.ddl.impl import DefaultImpl
from duckdb_engine import ConnectionWrapper

from triasa.core import resources
from triasa.core.scales import SCALES, THREE_LETTER
from triasa.database import tables
from triasa.database.bundled_tables import refresh_bundled_tables
from triasa.database.connection import connect_duckdb, translate_database_errors
from triasa.database.views import create_views


class _DuckDbImpl(DefaultImpl):
    """Registers the duckdb dialect with Alembic, which duckdb-engine does not do."""

    __dialect__ = "duckdb"


def migrate_database(path: Path, settings: Mapping[str, object] | None = None) -> None:
    """Run the migrations, re-create the views and store any `settings`, in one transaction."""
    with translate_database_errors(path), connect_duckdb(path) as duckdb_connection:
        engine = sa.create_engine(
            "duckdb://",
            creator=lambda: ConnectionWrapper(duckdb_connection),
            poolclass=sa.StaticPool,
            pool_reset_on_return=None,
        )
        with engine.begin() as connection:
            config = alembic.config.Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(resources.MIGRATIONS).replace("%", "%%"))
            alembic.command.upgrade(config, "head")
            _fill_amino_acids(connection)
            create_views(connection)
            if settings:
                connection.execute(tables.settings.update().values(settings))
        refresh_bundled_tables(duckdb_connection)


def _fill_amino_acids(connection: sa.Connection) -> None:
    scales = [SCALES[name] for name in tables.STORED_SCALES]
    rows = [
        *zip(THREE_LETTER, THREE_LETTER.values(), *scales, strict=True),
        ("X", "Xaa", *(None for _ in scales)),
    ]
    connection.execute(tables.amino_acids.delete())
    connection.execute(tables.amino_acids.insert().values(rows))
