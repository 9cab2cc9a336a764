"""How large a request may be. The limit holds while the body streams in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from starlette.types import Message

from app.portal import UnitOfWork
from app.settings import Settings
from app.store.tables.accounts import User

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
# Takes the path's parameters, and raises a Refusal.
Precheck = Callable[[UnitOfWork, User, dict[str, str]], object]

MB = 1024 * 1024
SMALL_BYTES = 2 * MB
_PART_HEADER_BYTES = 512


@dataclass(frozen=True)
class Upload:
    megabytes: int | None
    precheck: Precheck | None

    def limit_mb(self, settings: Settings) -> int:
        return self.megabytes or settings.max_upload_mb


def takes_upload(
    megabytes: int | None = None, precheck: Precheck | None = None
) -> Callable[[Endpoint], Endpoint]:
    """Lets a route take a large body: by default, as large as an entry. Goes below the router's decorator.

    A visitor, and whoever `precheck` refuses, is turned away before the body is read.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["upload"] = Upload(megabytes, precheck)
        return endpoint

    return mark


def bounded(request: Request, upload: Upload | None, settings: Settings) -> Request:
    """The same request, which refuses to read past its limit."""
    most, megabytes = SMALL_BYTES, SMALL_BYTES // MB
    if upload:
        megabytes = upload.limit_mb(settings)
        # The files may use the whole limit, so the form's own framing comes on top.
        most = megabytes * MB + min(settings.max_entry_files * _PART_HEADER_BYTES, megabytes * MB // 20)
    # FastAPI turns any other exception that is raised while it reads a body into a bare 400.
    too_large = HTTPException(413, f"This request is larger than the limit of {megabytes} MB.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 18 or int(declared) > most):
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return Request(request.scope, receive)
