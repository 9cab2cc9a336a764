"""Replays a board to visitors until anything in the database changes, so that a crowd costs one rendering."""

import asyncio
import re
import time
import weakref
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.identity import SESSION_COOKIE
from app.web.rendering import FLASH_COOKIE

_BOARDS = re.compile(
    r"(/api/v1)?/competitions/[^/]+/tracks/[^/.]+(/(leaderboard|datasets|certainty|history))?"
)
_PERSONAL_COOKIES = SESSION_COOKIE.encode(), FLASH_COOKIE.encode()
# The clock alone adds the notice that a board is frozen. Any newer result takes a write.
_SECONDS = 30.0
# Workers write all the time. From this many replays on, a rendering lasts a second whatever they do.
_CROWD, _CROWD_SECONDS = 25, 1.0
_MOST_REPLIES = 32


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes
    etag: bytes | None  # None where it is not for replaying


class VisitorCache:
    def __init__(self, app: ASGIApp, engine: Engine) -> None:
        self.app = app
        self.writes = _Writes(engine)
        self.mark: object = None
        self.since = 0.0
        self.replays = 0
        self.replies: dict[tuple[str, bytes], Future[_Reply | None]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not _BOARDS.fullmatch(scope["path"]) or _is_personal(scope):
            return await self.app(scope, receive, send)
        reply = await self._reply(scope, receive)
        if reply is None:
            return await self.app(scope, receive, send)
        status, headers, body = reply.status, reply.headers, reply.body
        if reply.etag and reply.etag in dict(scope["headers"]).get(b"if-none-match", b""):
            status, body = 304, b""
            headers = [header for header in headers if header[0] not in {b"content-length", b"content-type"}]
        await send({"type": "http.response.start", "status": status, "headers": list(headers)})
        return await send({"type": "http.response.body", "body": body})

    async def _reply(self, scope: Scope, receive: Receive) -> _Reply | None:
        """None where the application has to answer this request itself."""
        try:
            await self._forget_what_is_stale()
        except SQLAlchemyError:
            return None
        key = scope["path"], scope["query_string"]
        if shared := self.replies.get(key):
            self.replays += 1
            return shared.result() if shared.done() else await asyncio.wrap_future(shared)
        if len(self.replies) >= _MOST_REPLIES:
            return None
        shared = self.replies[key] = Future()
        shared.set_running_or_notify_cancel()  # so that a waiting reader who leaves cannot cancel it
        reply = None
        try:
            reply = await self._render(scope, receive)
        finally:
            shared.set_result(reply if reply and reply.etag else None)
        return reply

    async def _forget_what_is_stale(self) -> None:
        if self.replays >= _CROWD and time.monotonic() - self.since < _CROWD_SECONDS:
            return
        mark, now = await self.writes.mark(), time.monotonic()
        if mark != self.mark or now - self.since >= _SECONDS:
            self.mark, self.since, self.replays, self.replies = mark, now, 0, {}

    async def _render(self, scope: Scope, receive: Receive) -> _Reply:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        unconditional = [header for header in scope["headers"] if header[0] != b"if-none-match"]
        await self.app({**scope, "headers": unconditional}, receive, keep)
        start, *parts = messages
        headers = dict(start["headers"])
        etag = headers.get(b"etag") if start["status"] == 200 and b"set-cookie" not in headers else None
        return _Reply(start["status"], start["headers"], b"".join(part["body"] for part in parts), etag)


def _is_personal(scope: Scope) -> bool:
    return any(
        name == b"authorization" or (name == b"cookie" and any(each in value for each in _PERSONAL_COOKIES))
        for name, value in scope["headers"]
    )


class _Writes:
    """A mark that changes with every commit to the database, by any process."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.watcher: Any = None

    async def mark(self) -> object:
        if self.engine.dialect.name != "sqlite":
            return await run_in_threadpool(self._transactions)
        if self.watcher is None:
            # SQLite counts the commits of other connections, so this one never writes.
            self.watcher = self.engine.raw_connection()
            self.watcher.detach()
            weakref.finalize(self, self.watcher.close)
        return self.watcher.dbapi_connection.execute("PRAGMA data_version").fetchall()

    def _transactions(self) -> object:
        with self.engine.connect() as connection:
            return connection.exec_driver_sql("SELECT pg_current_snapshot()::text").scalar()
