"""The record of what organizers did."""

from collections.abc import Sequence

from sqlmodel import col, select

from app.competitions.visibility import Viewer
from app.portal import UnitOfWork
from app.store.tables.competitions import AuditEntry, Competition


def record_action(work: UnitOfWork, viewer: Viewer, action: str, detail: str = "") -> None:
    """Every organizer's action begins here, so none goes unchecked or unrecorded.

    A refusal further on rolls the record back with the rest.
    """
    user = viewer.require_organizer()
    work.db.add(
        AuditEntry(
            competition_id=viewer.competition.id,
            user_id=user.id,
            actor=user.name,
            action=action,
            detail=detail,
            at=work.now,
        )
    )


def record_automatic(work: UnitOfWork, competition: Competition, action: str, detail: str = "") -> None:
    """What the portal did by itself."""
    work.db.add(
        AuditEntry(
            competition_id=competition.id, actor="The portal", action=action, detail=detail, at=work.now
        )
    )


def audit_log(work: UnitOfWork, viewer: Viewer, offset: int = 0, limit: int = 100) -> Sequence[AuditEntry]:
    viewer.require_organizer()
    entries = select(AuditEntry).where(AuditEntry.competition_id == viewer.competition.id)
    return work.db.exec(entries.order_by(col(AuditEntry.id).desc()).offset(offset).limit(limit)).all()
