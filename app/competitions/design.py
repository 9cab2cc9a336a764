"""What a track runs: its datasets and trials, now or once a correction is applied."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, select

from app.portal import UnitOfWork
from app.store.tables.competitions import Dataset, Track
from app.store.tables.results import Evaluation, EvaluationState, Reevaluation


@dataclass(frozen=True)
class Design:
    revision: int
    datasets: Sequence[Dataset]
    trials: int
    seeds: Sequence[int] | None

    @property
    def runs(self) -> int:
        return len(self.datasets) * self.trials

    def run_at(self, index: int) -> tuple[Dataset, int]:
        """Its dataset and trial. Every dataset gets a first trial before any gets a second."""
        trial, position = divmod(index, len(self.datasets))
        return self.datasets[position], trial


def design_of(track: Track) -> Design:
    return Design(track.revision, list(track.datasets), track.settings.trials, track.settings.seeds)


def staged_design(work: UnitOfWork, track: Track, reevaluation_id: int | None) -> Design:
    """The track's own, unless the reevaluation is a correction that has yet to be applied."""
    now = design_of(track)
    staged = work.get(Reevaluation, reevaluation_id) if reevaluation_id else None
    if staged is None or staged.correction is None or staged.standing != EvaluationState.STAGED:
        return now
    correction = staged.correction
    kept = [dataset for dataset in now.datasets if dataset.id not in correction.retired]
    datasets = sorted([*kept, *datasets_with(work, correction.added)], key=lambda dataset: dataset.position)
    return Design(
        now.revision + 1,
        [] if correction.retires_track else datasets,
        correction.trials or now.trials,
        correction.seeds or now.seeds,
    )


def design_for(work: UnitOfWork, evaluation: Evaluation) -> Design:
    """Where a correction has overtaken the evaluation, this has a later revision than it."""
    return staged_design(work, evaluation.track, evaluation.staging_id)


def datasets_with(work: UnitOfWork, ids: Sequence[int]) -> Sequence[Dataset]:
    return work.db.exec(select(Dataset).where(col(Dataset.id).in_(ids)).order_by("position")).all()


def staged_reevaluation(work: UnitOfWork, track: Track) -> Reevaluation | None:
    """A track has one at a time."""
    found = select(Reevaluation).where(
        Reevaluation.track_id == track.id, Reevaluation.standing == EvaluationState.STAGED
    )
    return work.db.exec(found.execution_options(populate_existing=True)).first()
