"""Finding every blob of a store, and those that a portal cannot do without."""

import re
from collections.abc import Iterator
from contextlib import suppress

import sqlalchemy as sa

from app.store.blobs import Blobs, RemoteBlobs, _our_fault

_NAME = re.compile(r"[0-9a-f]{64}")


def stored_names(blobs: Blobs) -> Iterator[str]:
    """By their first two digits, so that the whole list is never in memory."""
    for start in (f"{number:02x}" for number in range(256)):
        names = []
        with _our_fault(), suppress(FileNotFoundError):
            if isinstance(blobs, RemoteBlobs):
                found = blobs._remote.find(blobs._root, prefix=start)
                names = [path.removeprefix(f"{blobs._root}/") for path in found]
            else:
                names = [path.name for path in (blobs.folder / start).iterdir()]
        yield from sorted(filter(_NAME.fullmatch, names))


def uploaded_names(connection: sa.Connection) -> set[str]:
    """The datasets' tables and the entries. A store without them is the wrong one, or has lost files."""
    tables = connection.execute(sa.select(sa.column("files", sa.JSON)).select_from(sa.table("dataset")))
    entries = connection.execute(sa.text("SELECT archive FROM submission WHERE archive IS NOT NULL"))
    return {blob for files in tables.scalars() for blob in files.values()} | set(entries.scalars())
