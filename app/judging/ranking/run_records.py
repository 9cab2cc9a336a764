"""Standings straight from a list of runs."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from app.faults import Refusal
from app.judging.outcomes import DEFAULT_CRITERIA
from app.judging.problem import Floats
from app.judging.ranking.ranks import Aggregate, Standings
from app.judging.ranking.standings import Scores, standings_of, summarise_cells, with_implied_task_score
from app.judging.ranking.summaries import COLUMNS, columns_for
from app.judging.rule_sets import RuleSet


@dataclass(frozen=True, slots=True)
class RunRecord:
    """A run without `r2` is a failed one. For trust, `task_score` is the run's mean rating."""

    entry: str
    dataset: str
    trial: int = 0  # orders the runs, which only breaks ties in choosing a representative
    task: str | None = None
    r2: float | None = None
    simplicity: float | None = None
    task_score: float | None = None
    hessian: float | None = None
    more_scores: Scores = field(default_factory=dict, kw_only=True)  # of any other criteria

    @property
    def scores(self) -> Scores:
        first = zip(COLUMNS, (self.r2, self.simplicity, self.task_score, self.hessian), strict=True)
        return {} if self.r2 is None else {**self.more_scores, **dict(first)}


@dataclass(frozen=True, eq=False)
class RankedRuns:
    entries: list[str]
    datasets: list[str]
    tasks: list[str | None]
    summaries: Floats
    standings: Standings

    def table(self) -> list[dict[str, Any]]:
        """`entry`, `place` and `score`, best first."""
        rows = zip(self.standings.places.tolist(), self.entries, self.standings.scores.tolist(), strict=True)
        return [
            {"entry": entry, "place": place, "score": None if math.isnan(score) else score}
            for place, entry, score in sorted(rows)
        ]


def rank_runs(
    records: Iterable[RunRecord],
    rules: RuleSet,
    criteria: Sequence[str] = DEFAULT_CRITERIA,
    aggregate: Aggregate = "mean",
    unranked: Collection[str] = (),
) -> RankedRuns:
    """An entry is summarised over the runs that it has; with none on a dataset, it has no summary there."""
    trials: dict[tuple[str, str], list[RunRecord]] = defaultdict(list)
    task_of: dict[str, str | None] = {}
    for record in records:
        trials[record.entry, record.dataset].append(record)
        known = task_of[record.dataset] = task_of.get(record.dataset) or record.task
        if record.task not in (None, known):
            raise Refusal(f"The dataset {record.dataset} has two tasks, {known} and {record.task}.")

    entries, datasets = sorted({entry for entry, _ in trials}), sorted(task_of)
    tasks = [task_of[dataset] for dataset in datasets]
    cells = [
        [with_implied_task_score(run.scores, task) for run in sorted(trials[entry, dataset], key=_trial)]
        for entry in entries
        for dataset, task in zip(datasets, tasks, strict=True)
    ]
    columns = columns_for(criteria)
    summaries = summarise_cells(cells, tasks * len(entries), rules, columns, len(entries)).values
    summaries = summaries.reshape(len(entries), len(datasets), len(columns))
    ranked = [entry not in unranked for entry in entries]
    standings = standings_of(summaries, tasks, rules, criteria, aggregate, ranked)
    return RankedRuns(entries, datasets, tasks, summaries, standings)


def _trial(run: RunRecord) -> int:
    return run.trial
