"""The few later changes that reach a frozen board: teams' names, disqualifications and their reversal."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import update
from sqlmodel import col, select

from app.leaderboard.standings.counted_entries import contenders
from app.leaderboard.standings.data import StandingsData
from app.leaderboard.standings.packing import digest
from app.portal import UnitOfWork
from app.store.tables.boards import Snapshot
from app.store.tables.competitions import Team, Track
from app.store.tables.results import Evaluation
from app.store.tables.submissions import Status, Submission


def keep_in_step(work: UnitOfWork, track: Track, snapshot_id: int, freezes: datetime) -> bool:
    """Gives the snapshot today's team names. Says no where it has to be computed again."""
    table = StandingsData.from_bytes(
        work.db.exec(select(Snapshot.standings).where(Snapshot.id == snapshot_id)).one()
    )
    shown = {entry.submission_id for entry in table.entries}
    if shown & _disqualified(work, track) or _reinstated(work, track, freezes) - shown:
        return False
    teams = select(Team.id, Team.name).where(Team.competition_id == track.competition_id)
    names = dict(work.db.exec(teams).all())
    entries = [entry._replace(team=names.get(entry.team_id, entry.team)) for entry in table.entries]
    if entries != table.entries:
        packed = replace(table, entries=entries).to_bytes()
        renamed = update(Snapshot).values(standings=packed, digest=digest(packed))
        work.db.connection().execute(renamed.where(col(Snapshot.id) == snapshot_id))
    return True


def _disqualified(work: UnitOfWork, track: Track) -> set[int]:
    here = select(Submission.id).where(Submission.competition_id == track.competition_id)
    return set(work.db.exec(here.where(Submission.status == Status.DISQUALIFIED)))


def _reinstated(work: UnitOfWork, track: Track, freezes: datetime) -> set[int]:
    """Of the entries that count at the freeze. Only a reinstatement approves an entry after its runs."""
    approved_since = (
        select(Submission.id)
        .join(Evaluation)
        .where(Evaluation.track_id == track.id, col(Evaluation.ended_at) <= freezes)
        .where(col(Submission.approved_at) > freezes)
    )
    if not (found := set(work.db.exec(approved_since))):
        return set()
    return found & {entry.submission_id for entry in contenders(work, track.competition, freezes)}
