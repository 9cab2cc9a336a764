"""What may still change once a track has judged an entry."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlmodel import col, select

from app.faults import Refusal
from app.formats.competitions.entering import Jury
from app.formats.competitions.protocol import ProtocolSettings
from app.portal import UnitOfWork
from app.store.tables.boards import JuryScore
from app.store.tables.competitions import State, Track
from app.store.tables.results import Evaluation, Publication

FIXED_TRACK_FIELDS = (
    *("kind", "after", "trials", "seeds", "target_noise", "takes", "live_share"),
    *ProtocolSettings.model_fields,
)
TASK_FACTS = ("task", "true_formula", "box", "irrelevant")
LABELS = ("group", "difficulty", "description", "columns", "shared")


def has_evaluations(work: UnitOfWork, track: Track) -> bool:
    removed = select(Publication.id).where(
        Publication.id == Evaluation.publication_id, col(Publication.removed_at).is_not(None)
    )
    found = select(Evaluation.id).where(Evaluation.track_id == track.id, ~removed.exists())
    return work.db.exec(found).first() is not None


def require_unpublished(work: UnitOfWork, track: Track) -> None:
    """Before a dataset gets another task. Published results cannot be scored again."""
    shown = select(Publication.id).where(
        Publication.track_id == track.id, col(Publication.removed_at).is_(None)
    )
    if work.db.exec(shown).first():
        raise Refusal(
            "This track has published results, which keep their task scores. Remove them first.", field="task"
        )


def require_unjudged(
    work: UnitOfWork, track: Track, change: str, field: str | None = None, instead: str = "Stage a correction"
) -> None:
    """`change` goes on from "so": "its seeds cannot change"."""
    if has_evaluations(work, track):
        raise Refusal(
            f"Entries have been run on '{track.settings.title}', so {change}: later results could not be "
            f"compared with theirs. {instead} instead.",
            field=field,
        )


def is_handed_out(work: UnitOfWork, track: Track) -> bool:
    competition = track.competition
    has_opened = competition.state != State.DRAFT and (competition.settings.opens or work.now) <= work.now
    return track.settings.takes_formulas and has_opened and not track.on_hold


def require_not_handed_out(work: UnitOfWork, track: Track, change: str, field: str) -> None:
    """Another split of a formula track's data would test on rows that teams have trained on."""
    if is_handed_out(work, track):
        raise Refusal(
            f"The training rows of '{track.settings.title}' have been handed out, so {change}. "
            "Use new data instead.",
            field=field,
        )


def require_same_scale(work: UnitOfWork, track: Track, new: Jury | None) -> None:
    old = track.settings.jury
    is_same = old and new and (old.low, old.high) == (new.low, new.high)
    if not is_same and work.db.exec(select(JuryScore.id).where(JuryScore.track_id == track.id)).first():
        raise Refusal("Jurors have scored on this scale, so it has to stay.", field="jury")


def changed_fields(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [field for field in new if old[field] != new[field]]


def describe_changes(old: Mapping[str, Any], new: Mapping[str, Any], fields: Iterable[str]) -> str:
    """For the audit log."""
    return "\n".join(f"{field}: {_short(old[field])} → {_short(new[field])}" for field in fields)


def _short(value: Any) -> str:
    text = "none" if value in (None, "", [], {}) else " ".join(_plain(value).split())
    return text if len(text) <= 120 else f"{text[:119]}…"


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(part)}" for key, part in value.items() if part is not None)
    return "; ".join(map(_plain, value)) if isinstance(value, list) else str(value)
