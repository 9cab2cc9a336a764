"""Adding, starting, changing and removing tracks."""

from collections.abc import Mapping
from typing import Any

from sqlmodel import col

from app.competitions.audit import record_action
from app.competitions.comparability import (
    FIXED_TRACK_FIELDS,
    changed_fields,
    describe_changes,
    has_evaluations,
    require_unjudged,
)
from app.competitions.creation import new_track, spec_of
from app.competitions.datasets import require_drawable
from app.competitions.editing import request_boards, require_editable
from app.competitions.visibility import Viewer
from app.events import TrackChanged, TrackStarted, announce
from app.faults import Refusal
from app.formats.competitions.spec import CompetitionSpec, TrackSettings, TrackSpec
from app.formats.validation import validated
from app.jobs.queue import drop_jobs
from app.portal import UnitOfWork
from app.store.tables.competitions import Competition, State, Track
from app.store.tables.jobs import Job, JobKind


def add_track(work: UnitOfWork, viewer: Viewer, fields: Mapping[str, Any]) -> Track:
    """After the opening, one without datasets is put on hold: its first entry would fix them as they are."""
    require_editable(viewer)
    spec = validated(TrackSpec, fields)
    track = new_track(work, spec, 0, None)
    record_action(work, viewer, "Added a track", spec.title)
    competition = work.lock(viewer.competition)
    if any(other.slug == spec.slug for other in competition.tracks):
        raise Refusal("Another track has this slug.", field="slug")
    document = document_of(competition)
    document["tracks"].append(spec.model_dump(mode="json"))
    validated(CompetitionSpec, document)
    track.position = len(competition.tracks)
    track.on_hold = competition.state != State.DRAFT and not track.datasets
    competition.tracks.append(track)
    work.db.flush()
    request_boards(work, competition)
    if track.datasets:
        require_drawable(work.portal, track)
        announce(work, TrackStarted(track))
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
    announce(work, TrackStarted(track))


def change_track(work: UnitOfWork, viewer: Viewer, track: Track, changes: Mapping[str, Any]) -> list[str]:
    """Returns the fields that changed."""
    require_editable(viewer)
    competition = work.lock(viewer.competition)
    old = work.lock(track).settings.model_dump(mode="json")
    settings = validated(TrackSettings, old | dict(changes))
    new = settings.model_dump(mode="json")
    changed = changed_fields(old, new)
    if not changed:
        return []
    for field in FIXED_TRACK_FIELDS:
        if field in changed:
            require_unjudged(work, track, f"its {'gate' if field == 'after' else field} cannot change", field)
    if "rerun_at_close" in changed and track.round:
        raise Refusal("The rerun on fresh seeds has begun already.", field="rerun_at_close")
    document = document_of(competition)
    document["tracks"][track.position] |= new
    validated(CompetitionSpec, document)
    record_action(work, viewer, f"Changed the track {settings.title}", describe_changes(old, new, changed))
    track.settings = settings
    request_boards(work, competition)
    announce(work, TrackChanged(track, frozenset(changed)))
    return changed


def remove_track(work: UnitOfWork, viewer: Viewer, track: Track) -> None:
    require_editable(viewer)
    record_action(work, viewer, "Removed a track", track.settings.title)
    competition = work.lock(viewer.competition)
    if has_evaluations(work, work.lock(track)):
        raise Refusal(f"Entries have been run on '{track.settings.title}', so it cannot be removed.")
    if gated := [other.settings.title for other in competition.tracks if other.settings.after == track.slug]:
        raise Refusal(f"'{gated[0]}' comes after this track. Change or remove that one first.")
    if competition.state != State.DRAFT and len(competition.tracks) == 1:
        raise Refusal("A competition that has opened keeps at least one track.")
    drop_jobs(
        work, col(Job.kind).in_((JobKind.STANDINGS, JobKind.UNCERTAINTY)), col(Job.subject_id) == track.id
    )
    competition.tracks.remove(track)
    for position, other in enumerate(competition.tracks):
        other.position = position


def document_of(competition: Competition) -> dict[str, Any]:
    """As in competition.yml, so that a change is checked by the same rules as the file."""
    return spec_of(competition).model_dump(mode="json")
