"""The uncertainty of a ranking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from app.judging.outcomes import DEFAULT_CRITERIA
from app.judging.problem import Floats
from app.judging.ranking.by_criterion import leading_criterion, over_datasets, places_by, where_it_applies
from app.judging.ranking.ranks import Aggregate, Counts, mean_ranks, places_of, rank, track_scores
from app.judging.ranking.summaries import ACCURACY, TASK, columns_for, comparable, summarise
from app.judging.rule_sets import RuleSet
from app.judging.tasks import is_rated

ALPHA = 0.05
# The runs that one bootstrap summarises in all. A large track shares redrawn trials between resamples.
WORK = 20_000_000
FEWEST_REDRAWS = 20


@dataclass(frozen=True, eq=False)
class Bootstrap:
    best_places: Counts  # (entries,): the ends of the 95% interval of each place
    worst_places: Counts
    chance_of_first: Floats  # a shared first place is split, so these add up to 1
    ahead: Floats  # (entries, entries): the share of resamples in which the row beats the column
    informative: bool  # False with one dataset and one trial, where there is nothing to resample

    def level_with(self, entry: int) -> list[int]:
        """The other entries that cannot be told apart from it: neither leads in 97.5% of the resamples."""
        apart = (np.maximum(self.ahead[entry], self.ahead[:, entry]) >= 1 - ALPHA / 2) & self.informative
        return [other for other in np.flatnonzero(~apart).tolist() if other != entry]


def bootstrap(
    runs: Floats,
    tasks: Sequence[str | None],
    rules: RuleSet,
    criteria: Sequence[str] = DEFAULT_CRITERIA,
    aggregate: Aggregate = "mean",
    seed: int = 0,
    resamples: int = 1000,
    summaries: Floats | None = None,
) -> Bootstrap:
    """Resamples datasets, then trials within each, from `runs`: (ranked entries, datasets, trials, columns).

    All entries get the same trials, since they ran on the same splits. Where each criterion stands by itself,
    `summaries` stand in for runs that are not known, as of published results.
    """
    runs = np.asarray(runs, float)
    leading = leading_criterion(criteria, tasks) if rules.each_criterion_by_itself else None
    if leading and (applies := where_it_applies(leading, tasks)).any():
        runs, tasks = runs[:, applies], list(compress(tasks, applies))
        summaries = None if summaries is None else summaries[:, applies]
    entries, datasets, trials, _ = runs.shape
    if 0 in runs.shape:
        ones = np.ones(entries, np.int64)
        return Bootstrap(ones, ones * entries, ones / max(entries, 1), np.zeros((entries, entries)), False)
    random = np.random.default_rng(seed)
    redraws = min(max(WORK // (entries * datasets * trials), FEWEST_REDRAWS), resamples)
    redrawn = np.empty((datasets, redraws, entries))
    for dataset, task in enumerate(tasks):
        picks = random.integers(trials, size=(redraws, trials))
        redrawn[dataset] = _redrawn_scores(runs[:, dataset], picks, task, rules, criteria, leading).T
        if leading and summaries is not None:
            unknown = np.isnan(runs[:, dataset, :, ACCURACY]).all(axis=1)
            redrawn[dataset][:, unknown] = summaries[unknown, dataset, columns_for(criteria).index(leading)]

    places = np.empty((resamples, entries), np.int32)
    for resample in range(resamples):
        drawn = redrawn[random.integers(datasets, size=datasets), random.integers(redraws, size=datasets)]
        if leading:
            places[resample] = places_by(leading, over_datasets(drawn.T, leading, tasks))
        else:
            places[resample] = places_of(track_scores(drawn.T, aggregate))

    best, worst = np.quantile(places, [ALPHA / 2, 1 - ALPHA / 2], axis=0, method="inverted_cdf")
    first = places == 1
    chance_of_first = (first / first.sum(axis=1, keepdims=True)).mean(axis=0)
    ahead = np.array([np.count_nonzero(own[:, None] < places, axis=0) for own in places.T]) / resamples
    return Bootstrap(
        best.astype(np.int64), worst.astype(np.int64), chance_of_first, ahead, datasets * trials > 1
    )


def _redrawn_scores(
    runs: Floats,
    picks: Counts,
    task: str | None,
    rules: RuleSet,
    criteria: Sequence[str],
    leading: str | None,
) -> Floats:
    """(entries, redraws): one dataset's scores for each row of trials in `picks`."""
    columns = columns_for(criteria)
    if is_rated(task):
        # Only the representative run is rated, so its rating stands for whichever is drawn.
        runs = runs.copy()
        runs[..., TASK] = summarise(runs, task, rules, columns)[:, None, TASK]
    at_once = max(200_000 // (len(runs) * picks.shape[1]), 1)
    batches = [picks[start : start + at_once] for start in range(0, len(picks), at_once)]
    summaries = (summarise(runs[:, batch], task, rules, columns) for batch in batches)
    if leading:
        return np.hstack([each[..., columns.index(leading)] for each in summaries])
    return np.hstack(
        [rank(each, [task] * each.shape[1], rules, criteria).dataset_scores for each in summaries]
    )


@dataclass(frozen=True, eq=False)
class CriticalDifference:
    mean_places: Floats  # (entries,): the mean place over the datasets; 1 is best
    statistic: float  # Friedman's chi-squared, corrected for ties
    p_value: float
    difference: float  # Nemenyi: mean places at least this far apart differ, at the 5% level
    groups: list[list[int]]  # the longest stretches of entries, best first, that do not differ

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA


def critical_difference(dataset_scores: Floats) -> CriticalDifference | None:
    """From scores of shape (entries, datasets), with NaN worst. None with fewer than two of either."""
    from scipy import stats  # slow to import, and pages that only show the result do not need it

    scores = np.asarray(dataset_scores, float)
    if min(scores.shape) < 2:
        return None
    entries, datasets = scores.shape
    places = mean_ranks(np.where(np.isnan(scores), np.inf, -comparable(scores)))
    mean_places = places.mean(axis=1)
    middle = (entries + 1) / 2
    spread = float(((places - middle) ** 2).sum())
    between = datasets**2 * float(((mean_places - middle) ** 2).sum())
    statistic = (entries - 1) * between / spread if spread else 0.0
    p_value = float(stats.chi2.sf(statistic, entries - 1))
    quantile = float(stats.studentized_range.ppf(1 - ALPHA, entries, np.inf))
    difference = quantile * math.sqrt(entries * (entries + 1) / (12 * datasets))

    # Nemenyi's test follows Friedman's: where that finds no difference, no pair differs.
    order = np.argsort(mean_places, kind="stable")
    reach = difference if p_value < ALPHA else np.inf
    ends = np.searchsorted(mean_places[order], mean_places[order] + reach)
    groups = [
        order[start:end].tolist()
        for start, end in enumerate(ends)
        if end - start > 1 and (start == 0 or end > ends[start - 1])
    ]
    return CriticalDifference(mean_places, statistic, p_value, difference, groups)
