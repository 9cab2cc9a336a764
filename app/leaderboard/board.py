"""A board, and its rows. Whatever is in it, its viewer may see."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from app.competitions.visibility import BoardView, Viewer
from app.faults import NotFound
from app.judging.criteria import CRITERIA
from app.judging.metrics import known, mean_of_known
from app.judging.outcomes import Criterion
from app.judging.problem import Floats, Mask
from app.judging.ranking.by_criterion import where_it_applies
from app.judging.ranking.evidence import FEWEST_DATASETS, datasets_that_count
from app.judging.ranking.medians import medians_over_datasets
from app.judging.ranking.ranks import counted_criteria, rank_range
from app.judging.ranking.summaries import ACCURACY
from app.judging.rule_sets import RuleSet
from app.leaderboard.standings.counted_entries import Contender, Unranked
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
    noise: float = 0  # on the training targets

    @classmethod
    def of(cls, viewer: Viewer, dataset: Dataset) -> Self:
        spec = dataset.spec
        return cls(
            dataset.id,
            dataset.position + 1,
            viewer.dataset_label(dataset),
            spec.group,
            spec.difficulty,
            spec.task,
            spec.target_noise,
        )

    @property
    def family(self) -> str | None:
        """What the board's task filter goes by."""
        return self.group or self.task


class UncertaintyState(StrEnum):
    """Only a current one gives intervals and chances."""

    CURRENT = "current"
    PENDING = "pending"  # the standings have changed since it was computed
    TOO_FEW_DATASETS = "too_few_datasets"
    NONE = "none"  # a qualification, a filtered board, or fewer than two ranked entries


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
    tied: bool  # with a ranked entry
    score: float | None  # None only where it is a criterion's value, and there is none or it is secret
    criteria: dict[str, Mark]  # the median value and the mean rank over the datasets
    runs_finished: int
    runs: int
    datasets_failed: int  # those on which too many runs failed for a summary
    ratings_missing: int
    reference: str | None = None  # "baseline" or "published", for a row that the organizers put there
    # Only where each criterion stands by itself. An entry without a value has no place.
    criterion_places: dict[str, int | None] | None = None
    criterion_datasets: dict[str, int] | None = None  # on how many it has a value
    # Only while the uncertainty is current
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
    rules: RuleSet
    view: BoardView
    secrets: bool  # otherwise `table` holds rounded values and none of a secret criterion
    datasets: list[DatasetLabel]
    table: StandingsData
    updated_at: datetime | None
    history: History
    uncertainty: RankUncertainty | None
    uncertainty_is_current: bool  # False while it describes the standings before the latest change
    is_part: bool = False  # it has only some of the track's datasets
    # Secrets included. It is only ever read to rank some of the datasets, which rounded values cannot do.
    _full: StandingsData | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.table.entries)

    @property
    def is_qualification(self) -> bool:
        return self.track.settings.kind == "qualification"

    @property
    def leading(self) -> str | None:
        """Where each criterion stands by itself, the one whose values are the scores. Otherwise None."""
        return self.table.leading

    def beside_score(self, criteria: Iterable[str]) -> list[str]:
        """Those that need a column of their own in a table that has the score."""
        return [key for key in criteria if key != self.leading]

    def combined_by(self, criterion: str) -> str:
        """How a row's value comes from those on the datasets: "mean" or "median"."""
        return CRITERIA[criterion].over_datasets_for(self.tasks) if self.leading else "median"

    @cached_property
    def datasets_with(self) -> dict[str, int]:
        """For each criterion, on how many datasets it applies."""
        return {key: int(where_it_applies(key, self.tasks).sum()) for key in self.table.columns}

    @property
    def leaves_failures_out(self) -> bool:
        """Whether a dataset without a summary is left out of an entry's score, or else counts as worst."""
        return not (self.is_qualification or self.rules.missing_is_worst)

    @cached_property
    def names(self) -> list[str]:
        """For sentences and menus. Where entries have the same name, what tells them apart follows it."""
        names = [entry.name for entry in self.table.entries]
        marks: list[Callable[[Contender], object]] = [
            lambda entry: entry.reference or entry.team,
            lambda entry: f"{entry.team}, no. {entry.number}",
        ]
        for mark in marks:
            counts = Counter(map(str.casefold, names))
            names = [
                f"{entry.name} ({mark(entry)})" if counts[name.casefold()] > 1 else name
                for entry, name in zip(self.table.entries, names, strict=True)
            ]
        return names

    @property
    def top_score(self) -> int | None:
        """The most that an entry can score. None where the scores are a criterion's values."""
        if self.leading:
            return None
        return len(self.datasets) if self.is_qualification else self.rank_range[1]

    @cached_property
    def ranked_count(self) -> int:
        return int(self.table.ranked.sum())

    @property
    def rank_range(self) -> tuple[int, int]:
        return rank_range(self.ranked_count, self.rules)

    @cached_property
    def leaders(self) -> list[int]:
        """The rows of the ranked entries in first place."""
        return np.flatnonzero(self.table.ranked & (self.table.places == 1)).tolist()

    def tied_with(self, row: int) -> list[int]:
        """The rows of the other ranked entries that have its score."""
        tied = np.flatnonzero(self.table.ranked & (self._merits == self._merits[row])).tolist()
        return [other for other in tied if other != row]

    @cached_property
    def _merits(self) -> Floats:
        return self.table.merits

    @cached_property
    def tasks(self) -> list[str | None]:
        return [dataset.task for dataset in self.datasets]

    def has_median(self, criterion: str) -> bool:
        return CRITERIA[criterion].has_one_scale(self.tasks)

    def shows_share(self, criterion: str) -> bool:
        """Whether pages give its mean in place of its median, which for a share is nearly always 0 or 1."""
        is_share = criterion == Criterion.TASK and CRITERIA[criterion].over_datasets_for(self.tasks) == "mean"
        return is_share and not self.leading and self.has_median(criterion)

    def share(self, row: int, criterion: str) -> float:
        """A dataset without a value counts as it does in the score: as 0, or not at all."""
        applies = where_it_applies(criterion, self.tasks)
        values = self.table.values[row, applies, self.table.columns.index(criterion)]
        counted = values if self.leaves_failures_out else np.nan_to_num(values)
        return float(np.nan_to_num(mean_of_known(counted, axis=0)))

    def medians(self, rows: Iterable[int]) -> Floats:
        """(rows, columns), over the datasets. Tables, charts and sort orders all take them from here."""
        table = self.table
        if self.leading:
            return table.by_criterion.values[list(rows)]
        counted = counted_criteria(table.values[table.ranked], self.tasks, table.columns)
        medians = medians_over_datasets(
            table.values[list(rows)], counted, self.tasks, table.columns, not self.leaves_failures_out
        )
        return np.round(medians, 9 if self.secrets else 3)

    @cached_property
    def criteria(self) -> list[str]:
        """Those that are ranked on some dataset."""
        if self.is_qualification:
            return [Criterion.ACCURACY]
        if self.leading:
            return [key for key in self.table.method.criteria if key in self._applicable]
        return [key for key in self._applicable if key in self.table.method.criteria]

    @cached_property
    def shown_criteria(self) -> list[str]:
        """Those of a breakdown, which has more than the ranked ones."""
        return [
            key
            for key in self._applicable
            if key in self.criteria or self.secrets or not CRITERIA[key].is_secret(self.table.of_formulas)
        ]

    @cached_property
    def _applicable(self) -> list[str]:
        tasks = set(self.tasks) or {None}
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
        values = self.medians(chosen).tolist()
        ranks = np.round(mean_of_known(table.ranks[chosen], axis=1), 3).tolist()
        counts = table.counts[chosen].sum(axis=1).tolist()
        failed = self._failed[chosen].sum(axis=1).tolist()
        missing = table.ratings_missing[chosen].sum(axis=1).tolist()
        columns = [(criterion, table.columns.index(criterion)) for criterion in self.criteria]
        return [
            LeaderboardRow(
                index=index,
                evaluation_id=int(table.evaluation_ids[index]),
                place=int(table.places[index]),
                tied=bool(self.tied_with(index)),
                score=known(round(float(table.scores[index]), 9)),
                criteria={
                    criterion: Mark(known(values[row][column]), known(ranks[row][column]))
                    for criterion, column in columns
                },
                runs_finished=counts[row][0],
                runs=counts[row][1],
                datasets_failed=failed[row],
                ratings_missing=missing[row],
                **table.entries[index]._asdict(),
                **(self._by_criterion(index) if self.leading else {}),
                **(self._record(index) if self.is_qualification else self._interval(index)),
            )
            for row, index in enumerate(chosen)
        ]

    def only(self, columns: Sequence[int]) -> "Board":
        """The board that these datasets alone would give."""
        full = (self._full or self.table).of_datasets(list(columns), self.is_qualification)
        return replace(
            self,
            datasets=[self.datasets[column] for column in columns],
            table=full if self.secrets else full.as_public(),
            history=History(),
            is_part=True,
            _full=full,
        )

    @cached_property
    def datasets_that_count(self) -> int:
        return datasets_that_count(self.table.dataset_merits[self.table.ranked])

    @cached_property
    def uncertainty_state(self) -> UncertaintyState:
        if self.is_qualification or self.is_part or self.ranked_count < 2:
            return UncertaintyState.NONE
        if self.datasets_that_count < FEWEST_DATASETS:
            return UncertaintyState.TOO_FEW_DATASETS
        return UncertaintyState.CURRENT if self.uncertainty_is_current else UncertaintyState.PENDING

    @property
    def current_uncertainty(self) -> RankUncertainty | None:
        """An older one is never shown: its intervals would stand beside places that they do not describe."""
        return self.uncertainty if self.uncertainty_state == UncertaintyState.CURRENT else None

    @cached_property
    def uncertainty_rows(self) -> dict[int, int]:
        """An evaluation's id to its row in `current_uncertainty`."""
        found = self.current_uncertainty.evaluation_ids.tolist() if self.current_uncertainty else []
        return {evaluation_id: row for row, evaluation_id in enumerate(found)}

    def _interval(self, index: int) -> dict:
        row = self.uncertainty_rows.get(int(self.table.evaluation_ids[index]))
        if self.uncertainty is None or row is None:
            return {}
        return {
            "interval": (int(self.uncertainty.best_places[row]), int(self.uncertainty.worst_places[row])),
            "chance_of_first": known(round(float(self.uncertainty.chance_of_first[row]), 3)),
        }

    @cached_property
    def _failed(self) -> Mask:
        none = np.isnan(self.table.values[..., ACCURACY])
        if not self.leading:
            return none
        # Published results can lack a dataset, or its R², without having failed on it.
        return none & (self.table.counts[..., 0] < self.table.counts[..., 1])

    def _by_criterion(self, index: int) -> dict:
        found, places, datasets = self.table.by_criterion, {}, {}
        for key in self.criteria:
            column = found.columns.index(key)
            datasets[key] = int(found.datasets[index, column])
            places[key] = int(found.places[index, column]) if datasets[key] and self.has_median(key) else None
        return {"criterion_places": places, "criterion_datasets": datasets}

    def _record(self, index: int) -> dict:
        results = self.table.dataset_scores[index].tolist()
        wins, losses = results.count(1), results.count(-1)
        return {"wins": wins, "ties": results.count(0), "losses": losses, "qualified": wins > losses}
