"""Connections to SQLite or PostgreSQL."""

import json
from typing import Any

from sqlalchemy import Engine, create_engine, event, make_url

from app.settings import Settings


def open_database(settings: Settings) -> Engine:
    url = make_url(settings.database_url or f"sqlite:///{settings.private_dir / 'portal.db'}")
    options: dict[str, Any] = {"json_serializer": _strict_json, "pool_size": 10, "hide_parameters": True}
    if url.get_backend_name() != "sqlite":
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            max_overflow=40,
            connect_args={"connect_timeout": 10},
            **options,
        )
    # The sqlite3 module begins a transaction at the first write, and reads before that see the latest
    # commit. That matches PostgreSQL's READ COMMITTED, so one way of locking rows serves both.
    engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, **options)
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")


def _strict_json(value: Any) -> str:
    """PostgreSQL refuses NaN and Infinity in JSON, so they become null."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))
