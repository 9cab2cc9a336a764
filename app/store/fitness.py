"""Whether a database can hold a portal, and if not, what its operator can do."""

import secrets
from typing import NamedTuple

from sqlalchemy import Connection, Engine


class Flaw(NamedTuple):
    cause: str
    fix: str


def wrong_encoding(connection: Connection) -> Flaw | None:
    if connection.dialect.name != "postgresql":
        return None
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
    if encoding == "UTF8":
        return None
    return Flaw(
        f"The database's encoding is {encoding}, and names and formulas need UTF8.",
        "Make one with `createdb --owner=USER --encoding=UTF8 --locale=C --template=template0 NAME`. "
        "If this one holds a portal, move that with `srarena backup` and `srarena restore`.",
    )


def missing_rights(connection: Connection) -> Flaw | None:
    """Migrations make tables, which since PostgreSQL 15 takes the database's owner, and alter them."""
    if connection.dialect.name != "postgresql":
        return None
    user, database, may_create, other_owner = connection.exec_driver_sql(
        "SELECT quote_ident(current_user), quote_ident(current_database()),"
        " has_schema_privilege(current_schema(), 'CREATE'),"
        " (SELECT quote_ident(tableowner) FROM pg_tables WHERE schemaname = current_schema()"
        "  AND tablename = 'alembic_version' AND NOT pg_has_role(tableowner, 'USAGE'))"
    ).one()
    if other_owner:
        cause = f"The portal's tables belong to {other_owner}, so {user} cannot migrate them."
        return Flaw(cause, f"Connect as {other_owner}, or for each run: ALTER TABLE name OWNER TO {user};")
    if not may_create:
        fix = f"As PostgreSQL's administrator, run: ALTER DATABASE {database} OWNER TO {user};"
        return Flaw(f"The user {user} may not make tables in the database {database}.", fix)
    return None


def write_probe(engine: Engine) -> None:
    """Makes a table with a row and deletes both, in a transaction that is never committed."""
    table = f"probe_{secrets.token_hex(8)}"
    with engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        connection.exec_driver_sql(f"CREATE TABLE {table} (word text)")
        connection.exec_driver_sql(f"INSERT INTO {table} VALUES ('probe')")
        connection.exec_driver_sql(f"DROP TABLE {table}")
        connection.rollback()
