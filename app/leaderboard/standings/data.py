"""A track's standings in full, secrets included: what a snapshot holds."""

import json
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np

from app.judging.problem import Floats, Mask
from app.judging.ranking.ranks import Counts
from app.judging.ranking.standings import standings_of
from app.judging.ranking.summaries import ACCURACY, COLUMNS, columns_for, comparable
from app.judging.rule_sets import rule_set
from app.leaderboard.standings.counted_entries import Contender, contenders
from app.leaderboard.standings.packing import digest, pack, unpack
from app.leaderboard.standings.summaries import baseline_evaluation, evaluations_in_force, load_summaries
from app.portal import UnitOfWork
from app.store.tables.competitions import Track

VERSION = 2  # of the packed arrays. 1 had neither a version nor the names of its columns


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

    @cached_property
    def ranked(self) -> Mask:
        return np.array([entry.unranked is None for entry in self.entries], bool)

    def field(self, track: Track) -> str:
        """Changes with whatever the bootstrap depends on, and not with names or unranked entries."""
        method = track.competition.settings.rules, track.settings.criteria, track.settings.aggregate
        results = self.evaluation_ids[self.ranked], self.values[self.ranked], self.dataset_ids
        return digest(json.dumps(method).encode(), *(array.tobytes() for array in results))

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays["entries"] = np.frombuffer(json.dumps(self.entries).encode(), np.uint8)
        arrays["ranks"] = self.ranks.astype(np.float32)  # halves, so this is exact
        return pack(version=VERSION, **arrays)

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        arrays = unpack(packed)
        entries = [Contender(*entry) for entry in json.loads(arrays.pop("entries").tobytes())]
        columns = tuple(arrays.pop("columns").tolist()) if arrays.pop("version", 1) > 1 else COLUMNS
        return cls(entries=entries, columns=columns, ranks=arrays.pop("ranks").astype(float), **arrays)

    @classmethod
    def empty(cls, track: Track) -> Self:
        datasets, columns = len(track.datasets), columns_for(track.settings.criteria)
        none, by_criterion = np.zeros(0, np.int64), np.zeros((0, datasets, len(columns)))
        return cls(
            entries=[],
            evaluation_ids=none,
            dataset_ids=np.array([dataset.id for dataset in track.datasets], np.int64),
            places=none,
            scores=np.zeros(0),
            values=by_criterion,
            ranks=by_criterion,
            dataset_scores=np.zeros((0, datasets)),
            counts=np.zeros((0, datasets, 2), np.int64),
            ratings_missing=np.zeros((0, datasets), bool),
            baseline=np.full(datasets, np.nan),
            columns=columns,
        )


def compute_standings(
    work: UnitOfWork, track: Track, staging_id: int | None = None, as_of: datetime | None = None
) -> StandingsData:
    """From the stored summaries: with a staging's evaluations in force, or only those ended by `as_of`."""
    shown = contenders(work, track.competition, as_of)
    evaluation_of = evaluations_in_force(work, track, staging_id, as_of)
    entries = [entry for entry in shown if entry.submission_id in evaluation_of]
    empty, settings = StandingsData.empty(track), track.settings
    if not entries or not track.datasets:
        return empty
    evaluation_ids = [evaluation_of[entry.submission_id] for entry in entries]
    summaries = load_summaries(work, track, evaluation_ids, as_of)
    values, ranked = summaries.values, [entry.unranked is None for entry in entries]

    baseline = None
    if settings.kind == "qualification":
        baseline_id = baseline_evaluation(work, track, staging_id)
        if baseline_id is None:
            return empty
        baseline = load_summaries(work, track, [baseline_id]).values[0, :, ACCURACY]
    tasks, rules = (
        [dataset.spec.task for dataset in track.datasets],
        rule_set(track.competition.settings.rules),
    )
    found = standings_of(values, tasks, rules, settings.criteria, settings.aggregate, ranked, baseline)
    places, scores = found.places, found.scores

    sort_keys = [
        (place, -score, entry.unranked is not None, entry.name.casefold())
        for place, score, entry in zip(places.tolist(), comparable(scores).tolist(), entries, strict=True)
    ]
    order = sorted(range(len(entries)), key=sort_keys.__getitem__)
    return StandingsData(
        entries=[entries[index] for index in order],
        evaluation_ids=np.array(evaluation_ids, np.int64)[order],
        dataset_ids=empty.dataset_ids,
        places=places[order],
        scores=scores[order],
        values=values[order],
        ranks=found.ranks[order],
        dataset_scores=found.dataset_scores[order],
        counts=summaries.counts[order],
        ratings_missing=found.ratings_missing[order],
        baseline=empty.baseline if baseline is None else baseline,
        columns=empty.columns,
    )
