"""Telling people what happened: on the portal, and by email where that is set up."""

from collections.abc import Iterable

from app.jobs.queue import enqueue
from app.portal import Work
from app.store.tables.accounts import Notice
from app.store.tables.jobs import Kind


def notify(work: Work, user_ids: Iterable[int], message: str, path: str) -> None:
    for user_id in user_ids:
        work.db.add(Notice(user_id=user_id, message=message, path=path, created_at=work.now))
        if work.settings.smtp_host:
            enqueue(work, Kind.MAIL, user_id, payload={"message": message, "path": path})
