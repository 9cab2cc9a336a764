"""How often entries find the true formula, or fit exactly, at each level of noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.metrics import mean_of_known
from app.judging.outcomes import Criterion
from app.judging.problem import Floats
from app.judging.tasks import TASKS
from app.leaderboard.analysis.selection import is_measured, is_shown, values_of
from app.leaderboard.board import Board

MOST_GROUPS = 6
_EXACT = "exact"


@dataclass(frozen=True, eq=False)
class Rates:
    key: str  # of the task or criterion
    label: str
    description: str
    group: str | None  # None for all the datasets
    datasets: int
    levels: list[float]
    rates: Floats  # (rows, levels); NaN where a row has no results


def has_rates(board: Board) -> bool:
    return any(_measures(board))


def groups_of(board: Board) -> list[str]:
    return list(dict.fromkeys(dataset.group for dataset in board.datasets if dataset.group))


def rates_by_noise(board: Board, rows: list[int]) -> list[Rates]:
    """The mean over the datasets of the share of trials. A failed dataset counts as on the board."""
    found, groups = [], [None, *groups_of(board)[:MOST_GROUPS]]
    noise = np.array([dataset.noise for dataset in board.datasets])
    for key, label, description, criterion, applies in _measures(board):
        values = values_of(board, rows, criterion)
        if not board.leaves_failures_out:
            counts = (board.table.counts[rows, :, 1] > 0) & is_measured(board, rows, values)[:, None]
            values = np.where(counts, np.nan_to_num(values), values)
        for group in groups:
            chosen = np.array(applies) & [group in (None, dataset.group) for dataset in board.datasets]
            if chosen.any() and (group is None or chosen.sum() < sum(applies)):
                levels = np.unique(noise[chosen]).tolist()
                means = [mean_of_known(values[:, chosen & (noise == level)], axis=1) for level in levels]
                found.append(
                    Rates(key, label, description, group, int(chosen.sum()), levels, np.column_stack(means))
                )
    return sorted(found, key=lambda rates: groups.index(rates.group))


def _measures(board: Board) -> Iterator[tuple[str, str, str, str, list[bool]]]:
    """Each rate's key, label and description, the criterion that holds it, and the datasets that have it."""
    for key in dict.fromkeys(board.tasks):
        if key and (task := TASKS[key]).verdicts:
            yield (
                key,
                f"{task.label} rate",
                task.description,
                Criterion.TASK,
                [each == key for each in board.tasks],
            )
    if board.datasets and is_shown(board, _EXACT):
        yield (
            _EXACT,
            "Rate of R² above 0.999",
            CRITERIA[_EXACT].description,
            _EXACT,
            [True] * len(board.datasets),
        )
