"""Deleting the stored files that nothing refers to, while the portal is in use.

A file is stored before any row refers to it, so a new one is spared for some hours. Whoever is about to refer
to an old one holds it and then waits out any lock (`Blobs.keep`). The cleanup locks and then reads the holds.
So either the cleanup sees the hold, or the holder sees that the file is gone and stores it again.
"""

import logging
import secrets
import time
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError
from sqlmodel import col

from app.store.blob_marks import EVERYTHING, Kind
from app.store.blob_references import referenced_blobs
from app.store.blobs import GRACE, PREFIXES, Blobs
from app.store.database import begin_snapshot
from app.store.tables.files import Cleanup

log = logging.getLogger(__name__)

PERIOD = timedelta(hours=1)
# Deleting stops long before the lock lapses, which allows for a slow request and for clocks that differ.
_LOCK, _DELETING_SECONDS = timedelta(minutes=5), 30
_FILES_A_LOCK = 50
# A cleanup that began earlier than this one may still need a mark that has lapsed.
_LAPSED_MARKS_STAY = timedelta(days=1)


def claim_cleanup(engine: sa.Engine, now: datetime) -> str | None:
    """Gives the database's token to one caller in each period."""
    with engine.begin() as connection:
        row = connection.execute(sa.select(col(Cleanup.token), col(Cleanup.due_at))).first()
        if row:
            later = sa.update(Cleanup).where(col(Cleanup.due_at) <= now).values(due_at=now + PERIOD)
            return row.token if row.due_at <= now and connection.execute(later).rowcount else None
    token = secrets.token_hex(8)
    try:
        with engine.begin() as connection:
            connection.execute(sa.insert(Cleanup).values(id=1, token=token, due_at=now + PERIOD))
    except IntegrityError:  # another worker was first
        return None
    return token


def clean_up(engine: sa.Engine, blobs: Blobs, token: str, now: datetime) -> int:
    """Returns how many files it deleted. Ages and holds are judged as of `now`, before any row is read."""
    with engine.connect() as connection:
        begin_snapshot(connection)
        referenced = referenced_blobs(connection)
    if not _is_ours_alone(blobs, token, referenced):
        return 0
    deleted = 0
    for prefix in PREFIXES:
        unused = sorted(_old(blobs, prefix, now) - referenced)
        for start in range(0, len(unused), _FILES_A_LOCK):
            if start:
                time.sleep(0.2)  # lets in whoever waits for the lock
            deleted += _delete(blobs, prefix, unused[start : start + _FILES_A_LOCK], now)
    for kind in (Kind.HOLD, Kind.LOCK):
        for mark in blobs.marks(kind):
            if mark.until < (now - _LAPSED_MARKS_STAY).timestamp():
                blobs.delete(mark.file_name)
    blobs.clear_drafts()
    return deleted


def _is_ours_alone(blobs: Blobs, token: str, referenced: set[str]) -> bool:
    """To a worker with the wrong database, or a restored copy of it, a portal's files would seem unused."""
    if token not in {mark.subject for mark in blobs.marks(Kind.PORTAL)}:
        if any(blobs.names()) and not any(name in referenced for name in blobs.names()):
            return False
        blobs.mark(Kind.PORTAL, token, timedelta())
    others = [mark.file_name for mark in blobs.marks(Kind.PORTAL) if mark.subject != token]
    if others:
        log.warning(
            "No unused file is deleted, because another database has used this file store. "
            "If that portal is gone, delete %s from the store.",
            " and ".join(others),
        )
    return not others


def _old(blobs: Blobs, prefix: str, now: datetime) -> set[str]:
    return {name for name, stored_at in blobs.stored(prefix).items() if stored_at < (now - GRACE).timestamp()}


def _delete(blobs: Blobs, prefix: str, names: list[str], now: datetime) -> int:
    # By the clock on the wall, which also moves while the machine is suspended.
    stop_at, deleted = time.time() + _DELETING_SECONDS, 0
    lock = blobs.mark(Kind.LOCK, prefix, _LOCK)
    try:
        holds = [*blobs.marks(Kind.HOLD, prefix), *blobs.marks(Kind.HOLD, EVERYTHING)]
        held = {mark.subject for mark in holds if mark.until >= now.timestamp()}
        if EVERYTHING in held or blobs.locks(prefix) != [lock]:
            return 0
        for name in names:
            # Another cleanup may have deleted it since it was listed, and a writer have stored it anew.
            if name not in held and _old(blobs, name, now) and time.time() < stop_at:
                blobs.delete(name)
                deleted += 1
    finally:
        blobs.delete(lock.file_name)
    return deleted
