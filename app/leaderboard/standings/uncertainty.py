"""The bootstrap and the Friedman test of a track's ranked entries, as they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from sqlalchemy import select
from sqlmodel import col

from app.judging.criteria.jury import JURY
from app.judging.problem import Floats, Mask
from app.judging.ranking.evidence import FEWEST_DATASETS, claims_of, shared_scores
from app.judging.ranking.ranks import Counts
from app.judging.ranking.summaries import TASK
from app.judging.ranking.uncertainty import WORK, bootstrap, critical_difference
from app.judging.rule_sets import rule_set
from app.judging.tasks import is_rated
from app.leaderboard.standings.data import StandingsData
from app.leaderboard.standings.packing import pack, unpack
from app.leaderboard.standings.summaries import FLOAT, INT, in_columns, laid_out
from app.portal import UnitOfWork
from app.store.tables.boards import Summary, Trials

RESAMPLES = 1000
SEED = 0
LONGEST_PAUSE = 60


@dataclass(frozen=True, eq=False)
class RankUncertainty:
    """Each array has one row for each of `evaluation_ids`."""

    evaluation_ids: Counts
    clearly_ahead: Mask  # (entries, entries): the row of the column
    best_places: Counts
    worst_places: Counts
    chance_of_first: Floats  # NaN where the data cannot carry it
    ahead: Counts  # (entries, entries): the resamples in which the row beats the column
    mean_places: Floats  # over the datasets; empty where there are too few for the Friedman test
    p_value: float
    difference: float  # Nemenyi's critical difference
    groups: Counts  # (groups, 2): the first and last row of each stretch whose mean places do not differ

    def level_with(self, row: int) -> list[int]:
        """The other rows that cannot be told from this one."""
        decided = self.clearly_ahead[row] | self.clearly_ahead[:, row]
        return [other for other in np.flatnonzero(~decided).tolist() if other != row]

    def to_bytes(self) -> bytes:
        return pack(**{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        arrays: dict[str, Any] = unpack(packed)
        return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})


def pause_before_bootstrap(table: StandingsData) -> float:
    """Seconds in which further entries may end and share one bootstrap. It grows with the cost."""
    return LONGEST_PAUSE * min(int(table.counts[..., 1].sum()) * RESAMPLES / WORK, 1)


def compute_uncertainty(work: UnitOfWork, table: StandingsData) -> RankUncertainty:
    ranked = table.ranked
    rules, criteria, aggregate, tasks = table.method
    runs = _load_trials(work, table.evaluation_ids[ranked].tolist(), table.dataset_ids, table.columns)
    # Ratings come from the table, so that a frozen board's bootstrap knows no later ones.
    rated = np.array([is_rated(task) for task in tasks], bool)
    runs[..., TASK][:, rated] = table.values[ranked][:, rated, TASK, None]
    if JURY in table.columns:
        jury = table.columns.index(JURY)
        runs[..., jury] = table.values[ranked][..., jury, None]

    drawn = bootstrap(
        runs, tasks, rule_set(rules), criteria, aggregate, SEED, RESAMPLES, table.values[ranked]
    )
    claims = claims_of(drawn, table.dataset_merits[ranked], table.places[ranked])
    shared = shared_scores(table.dataset_merits[ranked])
    test = critical_difference(shared) if shared.shape[1] >= FEWEST_DATASETS else None
    groups = [(group[0], group[-1]) for group in test.groups] if test else []
    return RankUncertainty(
        evaluation_ids=table.evaluation_ids[ranked],
        **vars(claims),
        ahead=np.rint(drawn.ahead * RESAMPLES).astype(np.uint16),
        mean_places=test.mean_places if test else np.zeros(0),
        p_value=test.p_value if test else 1.0,
        difference=test.difference if test else 0.0,
        groups=np.array(groups, np.int64).reshape(-1, 2),
    )


def trials_of(
    work: UnitOfWork, evaluation_ids: list[int], dataset_ids: Counts, columns: Sequence[str]
) -> dict[int, Floats]:
    """By evaluation id, of shape (datasets, trials, columns)."""
    wanted = dataset_ids.astype(INT).tobytes()
    rows = work.db.connection().execute(
        select(col(Trials.evaluation_id), col(Summary.layout), col(Summary.columns), col(Trials.criteria))
        .join(Summary, col(Summary.evaluation_id) == Trials.evaluation_id)
        .where(col(Trials.evaluation_id).in_(evaluation_ids))
    )
    shape = len(dataset_ids), -1, len(columns)
    return {
        evaluation_id: in_columns(laid_out(packed, layout, wanted, FLOAT, np.nan), names, columns).reshape(
            shape
        )
        for evaluation_id, layout, names, packed in rows
    }


def _load_trials(
    work: UnitOfWork, evaluation_ids: list[int], dataset_ids: Counts, columns: Sequence[str]
) -> Floats:
    """(entries, datasets, trials, columns). An entry with fewer trials than another has its own repeated."""
    found = trials_of(work, evaluation_ids, dataset_ids, columns)
    most = max((trials.shape[1] for trials in found.values()), default=1)
    runs = np.full((len(evaluation_ids), len(dataset_ids), most, len(columns)), np.nan)
    for row, evaluation_id in enumerate(evaluation_ids):
        if (trials := found.get(evaluation_id)) is not None:
            runs[row] = trials[:, np.arange(most) % trials.shape[1]]
    return runs
