"""An organizer's changes that also bear on entries under way."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlmodel import col, select

from app.competitions.audit import record_action
from app.competitions.datasets import require_drawable
from app.competitions.editing import change_settings
from app.competitions.track_editing import add_track, change_track
from app.competitions.visibility import Viewer
from app.faults import Refusal
from app.pipeline.advance import advance
from app.pipeline.run import resize_waiting_runs
from app.portal import UnitOfWork
from app.store.tables.competitions import Track
from app.store.tables.submissions import IN_PLAY, Status, Submission


def amend_settings(work: UnitOfWork, viewer: Viewer, changes: Mapping[str, Any]) -> list[str]:
    changed = change_settings(work, viewer, changes)
    if "moderation" in changed:
        _move_on(work, viewer, [Status.AWAITING_APPROVAL])
    return changed


def append_track(work: UnitOfWork, viewer: Viewer, fields: Mapping[str, Any]) -> Track:
    track = add_track(work, viewer, fields)
    if track.datasets:
        require_drawable(work.portal, track)
        _move_on(work, viewer, IN_PLAY)
    return track


def start_track(work: UnitOfWork, viewer: Viewer, track: Track) -> None:
    """Ends its hold. The entries that are in play are run on it, which fixes its datasets."""
    viewer.require_organizer()
    require_drawable(work.portal, track)
    record_action(work, viewer, "Started a track", track.settings.title)
    if not work.lock(track).on_hold:
        raise Refusal("This track is not on hold.")
    if not track.datasets:
        raise Refusal("Add a dataset before you start the track.")
    track.on_hold = False
    _move_on(work, viewer, IN_PLAY)


def amend_track(work: UnitOfWork, viewer: Viewer, track: Track, changes: Mapping[str, Any]) -> list[str]:
    changed = change_track(work, viewer, track, changes)
    if {"budget", "cores", "memory_mb"} & set(changed):
        resize_waiting_runs(work, track)
    if {"kind", "after"} & set(changed):
        _move_on(work, viewer, IN_PLAY)
    return changed


def _move_on(work: UnitOfWork, viewer: Viewer, statuses: Iterable[Status]) -> None:
    waiting = select(Submission).where(
        Submission.competition_id == viewer.competition.id, col(Submission.status).in_(statuses)
    )
    for submission in work.db.exec(waiting.order_by("id")).all():
        advance(work, work.lock(submission))
