"""Where experts' ratings count."""

from app.judging.outcomes import Criterion
from app.judging.tasks import is_rated
from app.store.tables.competitions import Dataset, Track


def rated_datasets(track: Track) -> list[Dataset]:
    """None in a qualification, or on a track that is not ranked on the task score."""
    if track.settings.kind != "ranked" or Criterion.TASK not in track.settings.criteria:
        return []
    return [dataset for dataset in track.datasets if is_rated(dataset.spec.task)]
