"""Changes to published results that are not new results. Each leaves a dated public note."""

from app.leaderboard.standings.snapshots import request_standings
from app.portal import UnitOfWork
from app.store.tables.boards import BoardNote
from app.store.tables.competitions import Track


def note_change(work: UnitOfWork, track: Track, message: str) -> None:
    """Has the standings computed again. The note appears with them, and the teams that moved are told."""
    work.lock(track)  # so that standings which are being stored see the change and its note, or neither
    work.add(BoardNote(track_id=track.id, message=message, at=work.now))
    request_standings(work, track)
