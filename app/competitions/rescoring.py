"""When a track's results call for a rescore."""

from typing import Any

from sqlmodel import col, or_, select

from app.judging.outcomes import Outcome
from app.judging.rule_sets import rule_set
from app.portal import UnitOfWork
from app.store.tables.boards import Summary
from app.store.tables.competitions import Team, TeamKind, Track
from app.store.tables.results import Evaluation, EvaluationState, Run, RunDetail
from app.store.tables.submissions import IN_PLAY, Submission


def facts_changed(work: UnitOfWork, track: Track) -> bool:
    """Whether a result that stands was scored against task facts that have changed since."""
    if track.facts_changed_at is None:
        return False
    return _has_run(
        work, track, col(Run.outcome) == Outcome.FINISHED, col(Run.ended_at) < track.facts_changed_at
    )


def scored_by_older_rules(work: UnitOfWork, track: Track) -> bool:
    """Only runs that a rescore would score again count, so that applying one always ends the offer."""
    stored_answer = select(RunDetail.run_id).where(
        RunDetail.run_id == Run.id, col(RunDetail.answer).is_not(None)
    )
    return _has_run(
        work,
        track,
        col(Run.rules_version) < rule_set(track.competition.settings.rules).version,
        col(Evaluation.ended_at).is_not(None),
        or_(Team.kind == TeamKind.BASELINE, stored_answer.exists()),
    )


def lacks_a_criterion(work: UnitOfWork, track: Track) -> bool:
    """Whether the track ranks on a criterion that did not exist when some of its results were scored."""
    stored = select(Summary.columns).join(Evaluation).join(Submission).where(*_counts_on(track)).distinct()
    return any(set(track.settings.criteria) - set(columns.split(",")) for columns in work.db.exec(stored))


def _counts_on(track: Track) -> tuple[Any, ...]:
    current = Evaluation.standing == EvaluationState.CURRENT
    return Evaluation.track_id == track.id, current, col(Submission.status).in_(IN_PLAY)


def _has_run(work: UnitOfWork, track: Track, *conditions: Any) -> bool:
    standing = (
        select(Run.id).join(Evaluation).join(Submission).join(Team).where(*_counts_on(track), *conditions)
    )
    return work.db.exec(standing.limit(1)).first() is not None
