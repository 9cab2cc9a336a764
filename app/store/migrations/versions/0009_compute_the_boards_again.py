"""Have every board computed again, with outsiders on the field's scale and claims that the data can carry."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_NOTE = "Late and guest entries are now scored on the scale of the ranked entries. No ranked entry has moved."
_WITH_OUTSIDERS = """
SELECT DISTINCT evaluation.track_id FROM evaluation
JOIN submission ON submission.id = evaluation.submission_id
JOIN team ON team.id = submission.team_id
WHERE team.kind = 'guest' OR (submission.late AND team.kind != 'baseline')
"""
_JOB: dict[str, object] = {"kind": "standings", "state": "queued", "payload": {}, "cpus": [], "fault": ""}
_JOB |= dict.fromkeys(("cores", "memory_mb", "budget_seconds", "tries"), 0)


def upgrade() -> None:
    db, now = op.get_bind(), datetime.now(UTC).replace(tzinfo=None)
    track, job, note = (
        sa.Table(name, sa.MetaData(), autoload_with=db, resolve_fks=False)
        for name in ("track", "job", "board_note")
    )
    op.execute("DELETE FROM uncertainty")  # the job below leads to a new one
    with_boards = set(db.scalars(sa.text("SELECT track_id FROM snapshot")))
    with_outsiders = set(db.scalars(sa.text(_WITH_OUTSIDERS)))
    for each in db.execute(track.select().where(track.c.id.in_(with_boards))).all():
        db.execute(
            job.insert().values(
                subject_id=each.id, competition_id=each.competition_id, not_before=now, **_JOB
            )
        )
        if each.id in with_outsiders and each.settings["kind"] == "ranked":
            unpublished = {"published": False, "of_frozen_board": False}
            db.execute(note.insert().values(track_id=each.id, message=_NOTE, at=now, **unpublished))
