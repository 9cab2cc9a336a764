"""Standings straight from a list of runs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.faults import Refusal
from app.judging.outcomes import DEFAULT_CRITERIA, Criterion, Task
from app.judging.problem import Floats
from app.judging.ranking.ranks import Aggregate, Standings, rank
from app.judging.ranking.summaries import COLUMNS, summarise
from app.judging.rules import RuleSet


@dataclass(frozen=True, slots=True)
class RunRecord:
    """A run without `r2` is a failed one. For trust, `task_score` is the run's mean rating."""

    entry: str
    dataset: str
    trial: int = 0  # orders the runs, which only breaks ties in choosing a representative
    task: Task | None = None
    r2: float | None = None
    simplicity: float | None = None
    task_score: float | None = None
    hessian: float | None = None


@dataclass(frozen=True, eq=False)
class RankedRuns:
    entries: list[str]
    datasets: list[str]
    tasks: list[Task | None]
    summaries: Floats
    standings: Standings

    def table(self) -> list[dict[str, Any]]:
        """`entry`, `place` and `score`, best first."""
        rows = zip(self.standings.places.tolist(), self.entries, self.standings.scores.tolist(), strict=True)
        return [{"entry": entry, "place": place, "score": score} for place, entry, score in sorted(rows)]


def rank_runs(
    records: Iterable[RunRecord],
    rules: RuleSet,
    criteria: Sequence[Criterion] = DEFAULT_CRITERIA,
    aggregate: Aggregate = "mean",
    unranked: Collection[str] = (),
) -> RankedRuns:
    """An entry is summarised over the runs that it has; with none on a dataset, it has no summary there."""
    trials: dict[tuple[str, str], list[RunRecord]] = defaultdict(list)
    task_of: dict[str, Task | None] = {}
    for record in records:
        trials[record.entry, record.dataset].append(record)
        known = task_of[record.dataset] = task_of.get(record.dataset) or record.task
        if record.task not in (None, known):
            raise Refusal(f"The dataset {record.dataset} has two tasks, {known} and {record.task}.")

    entries, datasets = sorted({entry for entry, _ in trials}), sorted(task_of)
    tasks = [task_of[dataset] for dataset in datasets]
    summaries = np.full((len(entries), len(datasets), len(COLUMNS)), np.nan)
    for column, (dataset, task) in enumerate(zip(datasets, tasks, strict=True)):
        with_equal_trials = defaultdict(list)
        for row, entry in enumerate(entries):
            with_equal_trials[len(trials[entry, dataset])].append(row)
        with_equal_trials.pop(0, None)
        for rows in with_equal_trials.values():
            runs = np.array([_values(trials[entries[row], dataset], task) for row in rows], float)
            summaries[rows, column] = summarise(runs, task, rules)

    ranked = [entry not in unranked for entry in entries]
    standings = rank(summaries, tasks, rules, criteria, aggregate, ranked)
    return RankedRuns(entries, datasets, tasks, summaries, standings)


def _values(runs: list[RunRecord], task: Task | None) -> list[tuple[float | None, ...]]:
    def task_score(run: RunRecord) -> float | None:
        return run.r2 if task == Task.ACCURACY and run.task_score is None else run.task_score

    in_order = sorted(runs, key=lambda run: run.trial)
    return [(run.r2, run.simplicity, task_score(run), run.hessian) for run in in_order]
