"""A track's standings in full, secrets included: what a snapshot holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from app.competitions.design import staged_design
from app.competitions.rescoring import RescoreReason, rescore_reasons
from app.judging.criteria.base import rounded
from app.judging.problem import Floats, Mask
from app.judging.ranking.by_criterion import CriterionStandings, criterion_standings, leading_criterion
from app.judging.ranking.ranks import Aggregate, Counts, places_of, track_scores
from app.judging.ranking.standings import standings_of
from app.judging.ranking.summaries import ACCURACY, COLUMNS, columns_for, comparable
from app.judging.rule_sets import rule_set
from app.leaderboard.rounding import public_values
from app.leaderboard.standings.counted_entries import Contender, contenders
from app.leaderboard.standings.packing import digest, pack, unpack
from app.leaderboard.standings.summaries import baseline_evaluation, evaluations_in_force, load_summaries
from app.portal import UnitOfWork
from app.store.tables.competitions import Dataset, Track

VERSION = 2  # of the packed arrays. 1 had no version, no names of columns, no method and no rescore reasons

_BY_ENTRY = (
    "evaluation_ids",
    "places",
    "scores",
    "values",
    "ranks",
    "dataset_scores",
    "counts",
    "ratings_missing",
)
_NOT_PACKED = ("by_itself", "public_by_criterion", "of_formulas")


class Method(NamedTuple):
    """How the standings were ranked. They keep it, so that a later change of settings cannot reach them."""

    rules: str
    criteria: list[str]
    aggregate: Aggregate
    tasks: list[str | None]  # of each dataset

    @classmethod
    def of(cls, track: Track, tasks: Sequence[str | None]) -> Self:
        settings = track.settings
        return cls(track.competition.settings.rules, list(settings.criteria), settings.aggregate, list(tasks))


@dataclass(frozen=True, eq=False)
class StandingsData:
    """Entries are in the order of their places."""

    entries: list[Contender]
    evaluation_ids: Counts
    dataset_ids: Counts
    places: Counts
    scores: Floats
    values: Floats  # (entries, datasets, columns)
    ranks: Floats  # like `values`; NaN where a criterion does not count
    dataset_scores: Floats  # in a qualification: 1, 0 or -1 for a win, tie or loss
    counts: Counts  # (entries, datasets, 2): runs finished, and runs in all
    ratings_missing: Mask  # (entries, datasets)
    baseline: Floats  # (datasets,): the accuracy to beat in a qualification
    columns: tuple[str, ...]  # the criteria along the last axis of `values` and `ranks`
    method: Method
    awaits_rescore: tuple[RescoreReason, ...] = ()
    # Each criterion stands by itself, and the scores are the leading one's values: NaN where there is none.
    by_itself: bool = False
    public_by_criterion: CriterionStandings | None = None  # in a public copy, whose values cannot give it
    of_formulas: bool = False  # its track takes formulas, which makes fewer criteria secret

    @cached_property
    def leading(self) -> str | None:
        """The criterion that orders the entries, where each stands by itself."""
        return leading_criterion(self.method.criteria, self.method.tasks) if self.by_itself else None

    @cached_property
    def by_criterion(self) -> CriterionStandings:
        return self.public_by_criterion or criterion_standings(
            self.values, self.method.tasks, self.columns, self.ranked
        )

    @property
    def merits(self) -> Floats:
        """Compare these, not the scores: higher is always better, and they are never rounded or secret."""
        if self.leading is None:
            return comparable(self.scores)
        return -self.by_criterion.order[:, self.columns.index(self.leading)].astype(float)

    @property
    def dataset_merits(self) -> Floats:
        """The same for the scores on each dataset. NaN where there is none."""
        if self.leading is None:
            return self.dataset_scores
        return self.ranks[..., self.columns.index(self.leading)]

    @cached_property
    def ranked(self) -> Mask:
        return np.array([entry.unranked is None for entry in self.entries], bool)

    @cached_property
    def field(self) -> str:
        """Changes with whatever the bootstrap depends on, and not with names or unranked entries."""
        results = self.evaluation_ids[self.ranked], self.values[self.ranked], self.dataset_ids
        return digest(json.dumps(self.method[:3]).encode(), *(array.tobytes() for array in results))

    def team_places(self) -> dict[int, int]:
        """Of the teams that are ranked."""
        places = zip(self.entries, self.places.tolist(), strict=True)
        return {entry.team_id: place for entry, place in places if not entry.unranked}

    def of_rows(self, rows: Sequence[int]) -> Self:
        arrays = {name: getattr(self, name)[list(rows)] for name in _BY_ENTRY}
        return replace(self, entries=[self.entries[row] for row in rows], **arrays)

    def of_datasets(self, columns: list[int], is_qualification: bool) -> Self:
        """What these datasets alone would give. Ranks are per dataset, so they stay as stored."""
        by_dataset = ("values", "ranks", "dataset_scores", "counts", "ratings_missing")
        part = replace(
            self,
            dataset_ids=self.dataset_ids[columns],
            baseline=self.baseline[columns],
            method=self.method._replace(tasks=[self.method.tasks[column] for column in columns]),
            **{name: getattr(self, name)[:, columns] for name in by_dataset},
        )
        if self.by_itself:
            return part._ranked(is_qualification) if self.entries else part
        if is_qualification:
            scores = part.dataset_scores.sum(axis=1)
        else:
            scores = track_scores(part.dataset_scores, self.method.aggregate)
        return replace(part, scores=scores, places=places_of(scores, among=scores[self.ranked]))

    def as_public(self) -> Self:
        """As it is shown before the reveal: values are rounded, and a secret criterion has none."""
        values = public_values(self.values, self.columns, self.of_formulas)
        public, leading = replace(self, values=values, baseline=rounded(self.baseline)), self.leading
        if leading is None:
            return public

        def shown(scores: Floats) -> Floats:
            return public_values(scores[..., None], [leading], self.of_formulas)[..., 0]

        overall = self.by_criterion
        return replace(
            public,
            scores=shown(self.scores),
            dataset_scores=shown(self.dataset_scores),
            public_by_criterion=replace(
                overall, values=public_values(overall.values, self.columns, self.of_formulas)
            ),
        )

    def ranked_afresh(self, is_qualification: bool) -> Self:
        """From its own values and method, and nothing else."""
        if not self.entries:
            return self
        table = self._ranked(is_qualification)
        sort_keys = [
            (place, -merit, entry.unranked is not None, entry.name.casefold(), entry.submission_id)
            for place, merit, entry in zip(
                table.places.tolist(), table.merits.tolist(), self.entries, strict=True
            )
        ]
        return table.of_rows(sorted(range(len(self.entries)), key=sort_keys.__getitem__))

    def _ranked(self, is_qualification: bool) -> Self:
        rules, criteria, aggregate, tasks = self.method
        baseline = self.baseline if is_qualification else None
        found = standings_of(
            self.values, tasks, rule_set(rules), criteria, aggregate, self.ranked.tolist(), baseline
        )
        return replace(self, **{field.name: getattr(found, field.name) for field in fields(found)})

    def to_bytes(self) -> bytes:
        arrays = {
            field.name: getattr(self, field.name) for field in fields(self) if field.name not in _NOT_PACKED
        }
        for name in ("entries", "method", "awaits_rescore"):
            arrays[name] = np.frombuffer(json.dumps(arrays[name]).encode(), np.uint8)
        arrays["ranks"] = self.ranks.astype(np.float32)  # halves, so this is exact
        return pack(version=VERSION, **arrays)

    @classmethod
    def from_bytes(cls, packed: bytes, track: Track) -> Self:
        arrays = unpack(packed)
        entries = [Contender(*entry) for entry in json.loads(arrays.pop("entries").tobytes())]
        if arrays.pop("version", 1) > 1:
            columns, method = (
                tuple(arrays.pop("columns").tolist()),
                Method(*json.loads(arrays.pop("method").tobytes())),
            )
            reasons = tuple(map(RescoreReason, json.loads(arrays.pop("awaits_rescore").tobytes())))
        else:
            task_of = {dataset.id: dataset.spec.task for dataset in track.datasets}
            columns, reasons = COLUMNS, ()
            method = Method.of(track, [task_of.get(each) for each in arrays["dataset_ids"].tolist()])
        ranks = arrays.pop("ranks").astype(float)
        return cls(
            entries=entries,
            columns=columns,
            method=method,
            awaits_rescore=reasons,
            ranks=ranks,
            by_itself=_by_itself(track, method.rules),
            public_by_criterion=None,
            of_formulas=track.settings.takes_formulas,
            **arrays,
        )

    @classmethod
    def empty(cls, track: Track, datasets: Sequence[Dataset], entries: int = 0) -> Self:
        """With room for the results of so many entries."""
        shape, columns = (entries, len(datasets)), columns_for(track.settings.criteria)
        return cls(
            entries=[],
            evaluation_ids=np.zeros(entries, np.int64),
            dataset_ids=np.array([dataset.id for dataset in datasets], np.int64),
            places=np.zeros(entries, np.int64),
            scores=np.zeros(entries),
            values=np.zeros((*shape, len(columns))),
            ranks=np.zeros((*shape, len(columns))),
            dataset_scores=np.zeros(shape),
            counts=np.zeros((*shape, 2), np.int64),
            ratings_missing=np.zeros(shape, bool),
            baseline=np.full(len(datasets), np.nan),
            columns=columns,
            method=Method.of(track, [dataset.spec.task for dataset in datasets]),
            by_itself=_by_itself(track, track.competition.settings.rules),
            of_formulas=track.settings.takes_formulas,
        )


def _by_itself(track: Track, rules: str) -> bool:
    return track.settings.kind != "qualification" and rule_set(rules).each_criterion_by_itself


def compute_standings(
    work: UnitOfWork, track: Track, staging_id: int | None = None, as_of: datetime | None = None
) -> StandingsData:
    """From the stored summaries: with a staging's evaluations in force, or only those ended by `as_of`."""
    datasets = [] if track.retired_at else staged_design(work, track, staging_id).datasets
    evaluation_of = evaluations_in_force(work, track, staging_id, as_of)
    entries = [
        entry for entry in contenders(work, track.competition, as_of) if entry.submission_id in evaluation_of
    ]
    is_qualification = track.settings.kind == "qualification"
    baseline_id = baseline_evaluation(work, track, staging_id) if is_qualification else None
    if not entries or not datasets or (is_qualification and baseline_id is None):
        return StandingsData.empty(track, datasets)
    evaluation_ids = [evaluation_of[entry.submission_id] for entry in entries]
    summaries = load_summaries(work, track, evaluation_ids, as_of, datasets)
    table = replace(
        StandingsData.empty(track, datasets, len(entries)),
        entries=entries,
        evaluation_ids=np.array(evaluation_ids, np.int64),
        values=summaries.values,
        counts=summaries.counts,
        method=Method.of(track, summaries.tasks),
        awaits_rescore=rescore_reasons(work, track),
    )
    if baseline_id:
        bar = load_summaries(work, track, [baseline_id], datasets=datasets)
        table = replace(table, baseline=bar.values[0, :, ACCURACY])
    return table.ranked_afresh(is_qualification)
