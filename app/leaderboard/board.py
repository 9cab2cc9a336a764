"""A board, and its rows. Whatever is in it, its viewer may see."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from app.competitions.visibility import BoardView, Viewer
from app.faults import NotFound
from app.judging.criteria import CRITERIA
from app.judging.metrics import mean_of_known
from app.judging.outcomes import Criterion
from app.judging.problem import Floats
from app.judging.ranking.ranks import places_of, track_scores
from app.leaderboard.standings.counted_entries import Unranked
from app.leaderboard.standings.data import StandingsData
from app.leaderboard.standings.history import History
from app.leaderboard.standings.uncertainty import RankUncertainty
from app.store.tables.competitions import Dataset, Track


@dataclass(frozen=True)
class DatasetLabel:
    id: int
    number: int  # from 1; names it in addresses
    label: str
    group: str | None
    difficulty: str | None
    task: str | None

    @classmethod
    def of(cls, viewer: Viewer, dataset: Dataset, column: int) -> Self:
        spec = dataset.spec
        return cls(
            dataset.id, column + 1, viewer.dataset_label(dataset), spec.group, spec.difficulty, spec.task
        )

    @property
    def family(self) -> str | None:
        """What the board's task filter goes by."""
        return self.group or self.task


class Mark(NamedTuple):
    """One criterion's value and rank. None where there is none, or it is secret."""

    value: float | None
    rank: float | None


@dataclass(frozen=True)
class LeaderboardRow:
    index: int  # its row in the board's arrays
    submission_id: int
    evaluation_id: int
    team_id: int
    name: str
    team: str
    number: int
    unranked: Unranked | None
    place: int
    score: float
    criteria: dict[str, Mark]  # the median value and the mean rank over the datasets
    runs_finished: int
    runs: int
    ratings_missing: int
    # From the bootstrap, once there is one
    interval: tuple[int, int] | None = None
    chance_of_first: float | None = None
    # In a qualification
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    qualified: bool | None = None


@dataclass(frozen=True, eq=False)
class Board:
    track: Track
    view: BoardView
    secrets: bool  # otherwise `table` holds rounded values and none of a secret criterion
    datasets: list[DatasetLabel]
    table: StandingsData
    updated_at: datetime | None
    history: History
    uncertainty: RankUncertainty | None
    uncertainty_is_current: bool  # False while it describes the standings before the latest change

    def __len__(self) -> int:
        return len(self.table.entries)

    @property
    def is_qualification(self) -> bool:
        return self.track.settings.kind == "qualification"

    @cached_property
    def criteria(self) -> list[str]:
        """Those that are ranked on some dataset."""
        if self.is_qualification:
            return [Criterion.ACCURACY]
        return [key for key in self._applicable if key in self.track.settings.criteria]

    @cached_property
    def shown_criteria(self) -> list[str]:
        """Those of a breakdown, which has more than the ranked ones."""
        return [
            key
            for key in self._applicable
            if key in self.criteria or self.secrets or not CRITERIA[key].secret
        ]

    @cached_property
    def _applicable(self) -> list[str]:
        tasks = {dataset.task for dataset in self.datasets} or {None}
        return [key for key in self.table.columns if any(map(CRITERIA[key].applies_to, tasks))]

    @cached_property
    def ratings_missing(self) -> int:
        return int(self.table.ratings_missing.sum())

    @cached_property
    def entries(self) -> list[LeaderboardRow]:
        """All of them, best first."""
        return self.rows(range(len(self)))

    def entry(self, submission_id: int) -> LeaderboardRow:
        for index, entry in enumerate(self.table.entries):
            if entry.submission_id == submission_id:
                return self.rows([index])[0]
        raise NotFound("That entry is not on this board.")

    def rows(self, indices: Iterable[int]) -> list[LeaderboardRow]:
        table, chosen = self.table, list(indices)
        values = np.round(median_of_known(table.values[chosen]), 9 if self.secrets else 3).tolist()
        ranks = np.round(mean_of_known(table.ranks[chosen], axis=1), 3).tolist()
        counts = table.counts[chosen].sum(axis=1).tolist()
        missing = table.ratings_missing[chosen].sum(axis=1).tolist()
        columns = [(criterion, table.columns.index(criterion)) for criterion in self.criteria]
        return [
            LeaderboardRow(
                index=index,
                evaluation_id=int(table.evaluation_ids[index]),
                place=int(table.places[index]),
                score=round(float(table.scores[index]), 9),
                criteria={
                    criterion: Mark(known(values[row][column]), known(ranks[row][column]))
                    for criterion, column in columns
                },
                runs_finished=counts[row][0],
                runs=counts[row][1],
                ratings_missing=missing[row],
                **table.entries[index]._asdict(),
                **(self._record(index) if self.is_qualification else self._interval(index)),
            )
            for row, index in enumerate(chosen)
        ]

    def only(self, columns: Sequence[int]) -> "Board":
        """The board that these datasets alone would give. Ranks are per dataset, so they stay as stored."""
        table, columns = self.table, list(columns)
        dataset_scores = table.dataset_scores[:, columns]
        if self.is_qualification:
            scores = dataset_scores.sum(axis=1)
        else:
            scores = track_scores(dataset_scores, self.track.settings.aggregate)
        narrowed = replace(
            table,
            dataset_ids=table.dataset_ids[columns],
            places=places_of(scores, among=scores[table.ranked]),
            scores=scores,
            values=table.values[:, columns],
            ranks=table.ranks[:, columns],
            dataset_scores=dataset_scores,
            counts=table.counts[:, columns],
            ratings_missing=table.ratings_missing[:, columns],
            baseline=table.baseline[columns],
        )
        datasets = [self.datasets[column] for column in columns]
        return replace(self, datasets=datasets, table=narrowed, history=History(), uncertainty=None)

    @cached_property
    def uncertainty_rows(self) -> dict[int, int]:
        """An evaluation's id to its row in `uncertainty`."""
        if self.uncertainty is None or not self.uncertainty.informative:
            return {}
        return {
            evaluation_id: row for row, evaluation_id in enumerate(self.uncertainty.evaluation_ids.tolist())
        }

    def _interval(self, index: int) -> dict:
        row = self.uncertainty_rows.get(int(self.table.evaluation_ids[index]))
        if self.uncertainty is None or row is None:
            return {}
        return {
            "interval": (int(self.uncertainty.best_places[row]), int(self.uncertainty.worst_places[row])),
            "chance_of_first": round(float(self.uncertainty.chance_of_first[row]), 3),
        }

    def _record(self, index: int) -> dict:
        results = self.table.dataset_scores[index].tolist()
        wins, losses = results.count(1), results.count(-1)
        return {"wins": wins, "ties": results.count(0), "losses": losses, "qualified": wins > losses}


def known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def median_of_known(values: Floats) -> Floats:
    """Over axis 1, leaving out NaN."""
    if not values.shape[1]:
        return np.full(values.shape[:1] + values.shape[2:], np.nan)
    ordered = np.sort(values, axis=1)
    count = (~np.isnan(values)).sum(axis=1, keepdims=True)
    low, high = (np.take_along_axis(ordered, middle, axis=1) for middle in ((count - 1) // 2, count // 2))
    return ((low + high) / 2)[:, 0]
