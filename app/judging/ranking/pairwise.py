"""Wilcoxon's signed-rank test for each pair of entries on one metric, and the verdicts in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.problem import Floats
from app.judging.ranking.ranks import Counts
from app.judging.ranking.uncertainty import ALPHA
from app.wording import listed

# SciPy's own choice: the exact test up to so many datasets, without and with ties or zeros.
_MOST_EXACT, _MOST_EXACT_WITH_TIES = 50, 13
_COMPARATIVES = {
    "accuracy": ("more accurate", "less accurate"),
    "simplicity": ("smaller", "larger"),
    "nodes": ("smaller", "larger"),
    "time": ("faster", "slower"),
    "exact": ("more often exact", "less often exact"),
}


@dataclass(frozen=True, eq=False)
class PairwiseTests:
    p_values: Floats  # (entries, entries), two-sided
    verdicts: Counts  # (entries, entries): 1 where the row is better than the column, -1 where worse, else 0
    level: float  # ALPHA divided by the number of pairs


def pairwise_tests(values: Floats, higher_is_better: bool = True) -> PairwiseTests:
    """From values of shape (entries, datasets). NaN is worse than any value, and equal to another NaN."""
    values = np.asarray(values, float)
    merits = np.where(np.isnan(values), -np.inf, values if higher_is_better else -values)
    first, second = np.triu_indices(len(values), 1)
    with np.errstate(invalid="ignore", over="ignore"):
        # Rounded, so that float noise breaks no tie.
        differences = np.nan_to_num(np.round(merits[first] - merits[second], 9))
    found, leads = _signed_rank_tests(differences)
    level = ALPHA / max(len(first), 1)
    p_values, verdicts = np.ones((len(values),) * 2), np.zeros((len(values),) * 2, np.int64)
    p_values[first, second] = p_values[second, first] = found
    verdicts[first, second] = np.sign(leads) * (found < level)
    return PairwiseTests(p_values, verdicts - verdicts.T, level)


def fewest_datasets(level: float) -> int:
    """With fewer, even an entry that wins them all has a p-value of at least this level."""
    return int(np.floor(np.log2(2 / level))) + 1


def comparatives(criterion: str, label: str | None = None) -> tuple[str, str]:
    """The words for better and for worse on it."""
    label = label or CRITERIA[criterion].label
    return _COMPARATIVES.get(criterion, (f"better on “{label}”", f"worse on “{label}”"))


def in_words(verdicts: Sequence[int], words: Sequence[tuple[str, str]]) -> str | None:
    """Such as "more accurate but larger", from one pair's verdict on each metric. None if nothing differs."""
    pairs = list(zip(verdicts, words, strict=True))
    better = [word for verdict, (word, _) in pairs if verdict > 0]
    worse = [word for verdict, (_, word) in pairs if verdict < 0]
    return " but ".join(listed(each) for each in (better, worse) if each) or None


def _signed_rank_tests(differences: Floats) -> tuple[Floats, Floats]:
    """For (pairs, datasets): each pair's p-value from `scipy.stats.wilcoxon`, and sum of signed ranks."""
    from scipy import stats  # slow to import

    pairs, datasets = differences.shape
    if not differences.size:
        return np.ones(pairs), np.zeros(pairs)
    zeros = (differences == 0).sum(axis=1, keepdims=True)
    ranks = np.where(differences == 0, 0, stats.rankdata(np.abs(differences), axis=1) - zeros)
    signed = ranks * np.sign(differences)
    leads, p_values = signed.sum(axis=1), np.ones(pairs)
    if datasets <= _MOST_EXACT_WITH_TIES:
        # SciPy tries each pattern of signs too, but takes most of a second for one pair.
        signs = 1.0 - 2 * (np.arange(2**datasets)[:, None] >> np.arange(datasets) & 1)
        shares = [(np.abs(signs @ own) >= abs(lead)).mean() for own, lead in zip(ranks, leads, strict=True)]
        return np.array(shares), leads
    untied = (np.sort(ranks, axis=1) == np.arange(1, datasets + 1)).all(axis=1)
    exact = untied & (datasets <= _MOST_EXACT)
    for method, chosen in (("exact", exact), ("asymptotic", ~exact & signed.any(axis=1))):
        if chosen.any():
            p_values[chosen] = stats.wilcoxon(signed[chosen], method=method, axis=1).pvalue
    return p_values, leads
