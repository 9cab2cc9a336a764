"""What passes between a competition's organizers and the people who take part."""

from datetime import datetime

from sqlalchemy import UniqueConstraint
from sqlmodel import Relationship

from app.store.columns import Row, instant, loose_reference, reference, text
from app.store.tables.accounts import User
from app.store.tables.competitions import Team


class Invitee(Row, table=True):
    """Somebody who has accepted an organizer's invitation to take part."""

    __table_args__ = (UniqueConstraint("competition_id", "user_id"),)

    competition_id: int = reference("competition")
    user_id: int = reference("account")
    sent_to: str = text()
    accepted_at: datetime = instant()

    user: User = Relationship()


class Terms(Row, table=True):
    """A text that somebody has accepted. The present one is in the competition's settings."""

    __table_args__ = (UniqueConstraint("competition_id", "version"),)

    competition_id: int = reference("competition")
    version: str = text()
    markdown: str = text()


class Acceptance(Row, table=True):
    __table_args__ = (UniqueConstraint("terms_id", "user_id"),)

    terms_id: int = reference("terms")
    user_id: int | None = loose_reference("account")
    name: str = text()  # at the time, since the entries outlast a deleted account
    accepted_at: datetime = instant()


class Announcement(Row, table=True):
    competition_id: int = reference("competition")
    title: str = text()
    question: str = text(default="")  # that it answers, in the organizer's wording
    markdown: str = text()
    posted_at: datetime = instant()
    edited_at: datetime | None = instant(default=None)


class Question(Row, table=True):
    competition_id: int = reference("competition")
    user_id: int = reference("account")
    team_id: int | None = loose_reference("team")
    body: str = text()
    asked_at: datetime = instant()
    answer: str = text(default="")
    answered_at: datetime | None = instant(default=None)
    announcement_id: int | None = loose_reference("announcement")

    user: User = Relationship()
    team: Team | None = Relationship()
