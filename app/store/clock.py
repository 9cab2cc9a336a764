"""The portal's one clock. On PostgreSQL it is the database's, whatever each machine's own says."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Engine, event
from sqlalchemy.exc import DBAPIError

_COMPARED_EVERY_SECONDS = 5


def _steady() -> float:
    """Seconds that nobody sets, and that go on while the machine sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clock:
    """Reading it costs nothing: it is compared with the database's when a connection is taken anyway."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_remote = engine.dialect.name == "postgresql"
        self._offset = time.time() - _steady()
        self._compare_at = 0.0
        if self._is_remote:
            event.listen(engine, "checkout", self._compare)

    def now(self) -> datetime:
        if not self._is_remote:
            return datetime.now(UTC)
        if not self._compare_at:  # never yet
            with suppress(DBAPIError):  # the work that wants the time will meet that error too
                self._engine.connect().close()
        return datetime.fromtimestamp(_steady() + self._offset, UTC)

    def _compare(self, connection: Any, *_: object) -> None:
        if (asked := _steady()) < self._compare_at:
            return
        [theirs] = connection.execute("SELECT extract(epoch FROM clock_timestamp())::float8").fetchone()
        answered = _steady()
        connection.rollback()
        # It was read at some time between the two. Moving no further than that proves keeps out jitter.
        self._offset = min(max(self._offset, theirs - answered), theirs - asked)
        self._compare_at = answered + _COMPARED_EVERY_SECONDS
