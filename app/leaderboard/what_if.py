"""The order that other criteria and datasets would give, from what the reader's board shows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from app.judging.metrics import mean_of_known
from app.judging.problem import Floats
from app.judging.ranking.by_criterion import criterion_standings
from app.judging.ranking.ranks import Counts, places_of, rank, track_scores
from app.leaderboard.analysis.selection import is_shown
from app.leaderboard.board import Board


@dataclass(frozen=True, eq=False)
class WhatIf:
    criteria: list[str]
    columns: list[int]  # of the chosen datasets
    scores: Floats  # by the board's rows
    places: Counts

    @property
    def order(self) -> list[int]:
        return np.argsort(self.places, kind="stable").tolist()


def criteria_offered(board: Board) -> list[str]:
    """Before the reveal, only those whose points or values the board shows."""
    if board.is_qualification:
        return []
    if board.secrets:
        return board.shown_criteria
    return [key for key in board.criteria if not board.leading or is_shown(board, key)]


def what_if(board: Board, criteria: Collection[str] = (), numbers: Collection[int] = ()) -> WhatIf:
    """`numbers` are those of datasets. Where nothing on offer is chosen, the official choice holds."""
    table, offered = board.table, criteria_offered(board)
    chosen = [key for key in offered if key in criteria] or [key for key in board.criteria if key in offered]
    every = range(len(board.datasets))
    columns = [column for column in every if board.datasets[column].number in numbers] or list(every)
    if board.leading:
        key = board.leading if board.leading in chosen else next(iter(chosen), board.leading)
        tasks = [board.tasks[column] for column in columns]
        found = criterion_standings(table.values[:, columns], tasks, table.columns, table.ranked)
        at = found.columns.index(key)
        return WhatIf([key], columns, found.values[:, at], found.places[:, at])
    if board.is_qualification:
        scores = table.dataset_scores[:, columns].sum(axis=1)
    else:
        ranks = _ranks(board, chosen)[:, columns][..., [table.columns.index(key) for key in chosen]]
        with np.errstate(divide="ignore"):
            scores = track_scores(1 / mean_of_known(1 / ranks, axis=-1), table.method.aggregate)
    return WhatIf(chosen, columns, scores, places_of(scores, among=scores[table.ranked]))


def _ranks(board: Board, criteria: Collection[str]) -> Floats:
    """Each criterion is ranked by itself on each dataset, so leaving some out changes no rank."""
    table = board.table
    if set(criteria) <= set(board.criteria):
        return table.ranks
    return rank(table.values, board.tasks, board.rules, table.columns, ranked=table.ranked).ranks
