"""Draft, open, closed, revealed: and when a team may submit."""

from datetime import datetime
from enum import StrEnum

from sqlmodel import col, func, select

from app.competitions.audit import record_action
from app.competitions.datasets import require_drawable
from app.competitions.visibility import Viewer
from app.faults import Refusal
from app.portal import UnitOfWork
from app.store.tables.competitions import Competition, State, Team, Track
from app.store.tables.submissions import Submission

NEXT_STATES = {
    State.DRAFT: (State.OPEN,),
    State.OPEN: (State.CLOSED, State.DRAFT),
    State.CLOSED: (State.REVEALED, State.OPEN),
    State.REVEALED: (),  # what was shown cannot be made secret again
}


class Window(StrEnum):
    NOT_YET = "not_yet"
    OPEN = "open"
    LATE = "late"
    OVER = "over"


def deadline_of(competition: Competition, team: Team | None) -> datetime | None:
    closes, extension = competition.settings.closes, team.extended_until if team else None
    if competition.state == State.OPEN and closes is None:
        return None
    return max(filter(None, (closes, extension)), default=None)


def window_of(competition: Competition, team: Team | None, now: datetime) -> Window:
    settings = competition.settings
    if competition.imported:
        return Window.OVER
    if competition.state == State.DRAFT:
        return Window.NOT_YET
    # An upload that arrived before the close may still be waiting its turn after it.
    was_open = competition.state == State.CLOSED and now < (competition.closed_at or now)
    if competition.state == State.OPEN or was_open:
        if settings.opens and now < settings.opens:
            return Window.NOT_YET
        on_time = now <= (deadline_of(competition, team) or now)
    else:
        extension = team.extended_until if team else None
        on_time = competition.state == State.CLOSED and extension is not None and now <= extension
    if on_time:
        return Window.OPEN
    return Window.LATE if settings.late_entries else Window.OVER


def set_state(work: UnitOfWork, viewer: Viewer, state: State) -> None:
    viewer.require_organizer()
    if state == State.OPEN and viewer.competition.state == State.DRAFT:
        for track in viewer.competition.tracks:
            require_drawable(work.portal, track)
    record_action(work, viewer, f"Set the competition to {state}")
    competition = work.lock(viewer.competition)
    if competition.imported:
        raise Refusal("Imported results are read-only.")
    if state not in NEXT_STATES[competition.state]:
        raise Refusal(f"The competition is {competition.state}, so it cannot be set to {state}.")
    if state == State.OPEN:
        _require_ready(work, competition)
    if state == State.CLOSED and competition.settings.board != "live":
        _require_no_extension(work, competition)
    entered = select(Submission.id).where(Submission.competition_id == competition.id)
    if state == State.DRAFT and work.db.exec(entered).first():
        raise Refusal("Teams have submitted already, so it cannot become a draft again. Close it instead.")
    competition.state = state
    if state == State.CLOSED:
        competition.closed_at = work.now


def reveal_track(work: UnitOfWork, viewer: Viewer, track: Track) -> None:
    record_action(work, viewer, "Revealed a track", track.settings.title)
    track.revealed = True


def close_due(work: UnitOfWork, margin_seconds: float = 60) -> None:
    """Closes each competition whose deadline and extensions have all passed.

    The margin lets the last uploads be read first, so that the final rerun does not begin without them.
    """
    for competition in work.db.exec(select(Competition).where(Competition.state == State.OPEN)).all():
        deadline = _last_deadline(work, competition)
        if deadline and (work.now - deadline).total_seconds() > margin_seconds:
            competition.state, competition.closed_at = State.CLOSED, work.now


def _last_deadline(work: UnitOfWork, competition: Competition) -> datetime | None:
    closes = competition.settings.closes
    if closes is None or closes > work.now:
        return closes
    latest = select(func.max(Team.extended_until)).where(Team.competition_id == competition.id)
    return max(closes, work.db.exec(latest).one() or closes)


def _require_no_extension(work: UnitOfWork, competition: Competition) -> None:
    extended = select(Team.name).where(
        Team.competition_id == competition.id, col(Team.extended_until) > work.now
    )
    if team := work.db.exec(extended).first():
        raise Refusal(
            f"{team} has an extension, and closing would show it the final board while it may still submit. "
            "Wait for its end, or take it back."
        )


def _require_ready(work: UnitOfWork, competition: Competition) -> None:
    if not competition.tracks:
        raise Refusal("Add a track before you open the competition.")
    for track in competition.tracks:
        if not track.datasets:
            raise Refusal(f"The track '{track.settings.title}' has no dataset yet.")
        if track.round:
            raise Refusal("The final rerun on fresh seeds has begun, so the competition cannot open again.")
    deadline = _last_deadline(work, competition)
    if deadline and deadline < work.now:
        raise Refusal("The deadline has passed. Move it before you open the competition.")
