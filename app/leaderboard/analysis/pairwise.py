"""Pairwise tests between a board's entries on each of its metrics, and what they say together."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.outcomes import Criterion
from app.judging.ranking.pairwise import (
    PairwiseTests,
    comparatives,
    fewest_datasets,
    in_words,
    pairwise_tests,
)
from app.leaderboard.analysis.selection import is_measured, is_shown, values_of
from app.leaderboard.board import Board


@dataclass(frozen=True, eq=False)
class Metric:
    key: str
    label: str
    words: tuple[str, str]  # for better and for worse
    datasets: int
    rows: list[int]  # those that have it
    tests: PairwiseTests

    @property
    def datasets_needed(self) -> int:
        return fewest_datasets(self.tests.level)

    @property
    def has_too_few_datasets(self) -> bool:
        return self.datasets < self.datasets_needed


def metrics_of(board: Board, rows: list[int]) -> list[Metric]:
    """Accuracy, size, and whatever else is ranked, as far as the viewer sees the values."""
    size = "nodes" if is_shown(board, "nodes") else Criterion.SIMPLICITY
    others = [key for key in board.criteria if key not in (Criterion.SIMPLICITY, "nodes")]
    metrics = []
    for key in dict.fromkeys([Criterion.ACCURACY, size, *others]):
        if not (is_shown(board, key) and board.has_median(key)):
            continue
        criterion = CRITERIA[key]
        values = values_of(board, rows, key)[:, [criterion.applies_to(task) for task in board.tasks]]
        measured = is_measured(board, rows, values)
        if measured.sum() < 2 or np.isnan(values).all():
            continue
        values = values[measured]
        if criterion.over_datasets_for(board.tasks) == "mean" and criterion.higher_is_better:
            values = np.nan_to_num(values)  # a rate can be no worse than 0
        label = "Size" if key == size else criterion.label_for(board.tasks)
        tests = _tested(values.tobytes(), len(values), criterion.higher_is_better)
        kept = [row for row, has in zip(rows, measured, strict=True) if has]
        metrics.append(Metric(key, label, comparatives(key, label), values.shape[1], kept, tests))
    return metrics


def findings(metrics: list[Metric], rows: list[int]) -> dict[int, dict[str | None, list[int]]]:
    """For each row, the others by what it is against them, best first. None is for no difference shown."""
    verdicts: dict[tuple[int, int], list[int]] = defaultdict(lambda: [0] * len(metrics))
    for at, metric in enumerate(metrics):
        for row, own in zip(metric.rows, metric.tests.verdicts.tolist(), strict=True):
            for other, verdict in zip(metric.rows, own, strict=True):
                verdicts[row, other][at] = verdict
    words, found = [metric.words for metric in metrics], {}
    for row in rows:
        others = [other for other in rows if other != row and (row, other) in verdicts]
        by_words = defaultdict(list)
        for other in sorted(others, key=lambda other: (-sum(verdicts[row, other]), verdicts[row, other])):
            by_words[in_words(verdicts[row, other], words)].append(other)
        found[row] = dict(sorted(by_words.items(), key=lambda item: item[0] is None))
    return found


def incomplete(board: Board, rows: list[int]) -> dict[int, int]:
    """The rows that were not run on every dataset, with the number that they lack."""
    lacking = (board.table.counts[rows, :, 1] == 0).sum(axis=1).tolist()
    return {row: count for row, count in zip(rows, lacking, strict=True) if count}


@lru_cache(maxsize=64)
def _tested(values: bytes, entries: int, higher_is_better: bool) -> PairwiseTests:
    """The key is the content, so nothing here is ever stale."""
    return pairwise_tests(np.frombuffer(values).reshape(entries, -1), higher_is_better)
