"""Runs become standings here, for the portal, the results archive and the command line alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.outcomes import Criterion
from app.judging.problem import Floats
from app.judging.ranking.qualification import qualify
from app.judging.ranking.ranks import Aggregate, Counts, Standings, rank
from app.judging.ranking.summaries import ACCURACY, comparable, is_missing, summarise
from app.judging.rule_sets import RuleSet
from app.judging.tasks import TASKS

# One run's scores by criterion. A failed run has no accuracy.
Scores = Mapping[str, float | None]


@dataclass(frozen=True, eq=False)
class Summarised:
    """Each array has one row for each cell: an entry's runs on one dataset."""

    values: Floats  # (cells, columns); NaN where there is no summary
    counts: Counts  # (cells, 2): runs finished, and runs in all
    trials: list[Floats]  # each (trials, columns)


def summarise_cells(
    cells: Sequence[Sequence[Scores]],
    tasks: Sequence[str | None],
    rules: RuleSet,
    columns: Sequence[str],
    entries: int = 1,
) -> Summarised:
    """Each cell holds its runs in trial order, and has one of `tasks`. They come entry by entry."""
    values, counts = np.full((len(cells), len(columns)), np.nan), np.zeros((len(cells), 2), np.int64)
    trials = [np.zeros((0, len(columns)))] * len(cells)
    alike = defaultdict(list)  # these are summarised in one step
    for at, (cell, task) in enumerate(zip(cells, tasks, strict=True)):
        if cell:
            alike[task, len(cell)].append(at)
    for (task, count), places in alike.items():
        runs = np.array([[list(map(run.get, columns)) for run in cells[at]] for at in places], float)
        values[places] = summarise(runs, task, rules, columns)
        counts[places, 0], counts[places, 1] = (~is_missing(runs, rules)).sum(axis=1), count
        for at, own in zip(places, runs, strict=True):
            trials[at] = own
    for column, key in enumerate(columns):
        if rules.each_criterion_by_itself and CRITERIA[key].from_median_trial and alike:
            for rows in np.split(np.arange(len(cells)), entries):
                found = _in_median_trial([trials[row][:, column] for row in rows])
                values[rows, column] = np.where(np.isnan(values[rows, column]), np.nan, found)
    return Summarised(values, counts, trials)


def _in_median_trial(trials: Sequence[Floats]) -> Floats:
    """Each dataset's value in the trial whose mean is the median one, so their mean is that median."""
    table = np.zeros((len(trials), count := max(1, *map(len, trials))))
    for row, own in zip(table, trials, strict=True):
        row[: len(own)] = np.nan_to_num(own)
    order = np.argsort(comparable(table.mean(axis=0)), kind="stable")
    return comparable(table[:, order[[(count - 1) // 2, count // 2]]].mean(axis=1))


def standings_of(
    values: Floats,
    tasks: Sequence[str | None],
    rules: RuleSet,
    criteria: Sequence[str],
    aggregate: Aggregate,
    ranked: Sequence[bool],
    baseline: Floats | None = None,
) -> Standings:
    """From summaries, (entries, datasets, columns). With a baseline's accuracy, it is a qualification."""
    if baseline is None:
        return rank(values, tasks, rules, criteria, aggregate, ranked)
    verdict = qualify(values[..., ACCURACY], baseline, ranked)
    return Standings(
        places=verdict.places,
        scores=verdict.scores.astype(float),
        dataset_scores=verdict.results.astype(float),
        ranks=np.full(values.shape, np.nan),
        ratings_missing=np.zeros(verdict.results.shape, bool),
    )


def with_implied_task_score(scores: Scores, task: str | None) -> Scores:
    """For a run from elsewhere, whose file may leave out the scores that follow from its accuracy."""
    r2 = scores.get(Criterion.ACCURACY)
    if r2 is None:
        return scores
    implied = {key: criterion.implied_score(r2) for key, criterion in CRITERIA.items()}
    implied[Criterion.TASK] = TASKS[task].implied_score(r2) if task else None
    return {
        **scores,
        **{key: value for key, value in implied.items() if value is not None and scores.get(key) is None},
    }
