"""Every table, and the migrations that bring a database up to them."""

from pathlib import Path

from sqlalchemy import Connection, Engine, text
from sqlmodel import SQLModel

from app.store.tables import accounts, boards, competitions, exports, jobs, results, submissions

TABLE_MODULES = (accounts, boards, competitions, exports, jobs, results, submissions)
METADATA = SQLModel.metadata

_MIGRATION_LOCK = 0x5EA2E7A


def alembic(connection: Connection, verb: str, *arguments: object, **options: object) -> None:
    # Alembic is slow to import, and only a start needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    getattr(command, verb)(config, *arguments, **options)


def migrate(engine: Engine) -> None:
    """All or nothing, and safe where several servers start at once."""
    with engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
        else:
            connection.execute(text("BEGIN IMMEDIATE"))
        alembic(connection, "upgrade", "head")
