"""Rows as JSON that means the same on both databases.

Tables are read from the database and never from the models, so this holds at every revision.
"""

import base64
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.util import CommandError

from app.store.schema import alembic

VERSION_TABLE = "alembic_version"
_CHUNK_BYTES = 1 << 20
_ROWS_IN_HAND = 200

Convert = Callable[[Any], Any]
_AS_TEXT: dict[type, tuple[Convert, Convert]] = {
    sa.DateTime: (datetime.isoformat, datetime.fromisoformat),
    sa.LargeBinary: (lambda value: base64.b64encode(value).decode(), base64.b64decode),
}
KNOWN_TYPES = (sa.Integer, sa.Float, sa.Boolean, sa.String, sa.JSON, *_AS_TEXT)


def revision_of(connection: sa.Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def columns_at(revision: str) -> dict[str, set[str]] | None:
    """The portal's tables at a revision, or None where this release does not know it."""
    engine = sa.create_engine("sqlite://", poolclass=sa.NullPool)
    with engine.connect() as connection:
        try:
            alembic(connection, "upgrade", revision)
        except CommandError:
            return None
        found = sa.inspect(connection).get_multi_columns().items()
    return {name: {each["name"] for each in columns} for (_, name), columns in found if name != VERSION_TABLE}


def reflect(connection: sa.Connection, names: Collection[str]) -> dict[str, sa.Table]:
    """Each table comes after those that it points at."""
    metadata = sa.MetaData()
    metadata.reflect(connection, only=lambda name, _: name in names)
    return {table.name: table for table in metadata.sorted_tables}


def dump_rows(connection: sa.Connection, table: sa.Table) -> Iterator[tuple[int, bytes]]:
    """Chunks of JSON lines, each with its number of rows."""
    # JSON travels as its text, which keeps null apart from NULL.
    columns = [sa.cast(each, sa.Text) if isinstance(each.type, sa.JSON) else each for each in table.c]
    query = sa.select(*columns).order_by(*table.primary_key).execution_options(yield_per=_ROWS_IN_HAND)
    converters, chunk, count = _converters(list(table.c), 0), bytearray(), 0
    for row in connection.execute(query):
        chunk += json.dumps(_converted(list(row), converters), separators=(",", ":")).encode() + b"\n"
        count += 1
        if len(chunk) >= _CHUNK_BYTES:
            yield count, bytes(chunk)
            chunk, count = bytearray(), 0
    if count:
        yield count, bytes(chunk)


def load_rows(connection: sa.Connection, table: sa.Table, names: Sequence[str], chunk: bytes) -> int:
    columns = [table.c[name] for name in names]
    plain = (sa.column(each.name, None if isinstance(each.type, sa.JSON) else each.type) for each in columns)
    converters = _converters(columns, 1)
    values = (_converted(json.loads(line), converters) for line in chunk.splitlines())
    rows = [dict(zip(names, row, strict=True)) for row in values]
    connection.execute(sa.table(table.name, *plain).insert(), rows)
    return len(rows)


def _converters(columns: Sequence[sa.Column[Any]], direction: int) -> dict[int, Convert]:
    return {
        position: pair[direction]
        for position, column in enumerate(columns)
        for kind, pair in _AS_TEXT.items()
        if isinstance(column.type, kind)
    }


def _converted(row: list[Any], converters: dict[int, Convert]) -> list[Any]:
    for position, convert in converters.items():
        if row[position] is not None:
            row[position] = convert(row[position])
    return row
