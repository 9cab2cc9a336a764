"""The spread of accuracy and size over the seeds, which a board does not hold."""

import warnings
from typing import NamedTuple

import numpy as np

from app.judging.metrics import median_of_known
from app.judging.outcomes import Criterion
from app.judging.problem import Floats
from app.leaderboard.board import Board
from app.leaderboard.standings.uncertainty import trials_of
from app.portal import UnitOfWork


class Quartiles(NamedTuple):
    """Over the finished runs. Each is (entries, datasets)."""

    accuracy_range: Floats  # NaN where there is only one run
    nodes_range: Floats
    nodes: Floats

    @property
    def overall_nodes(self) -> Floats:
        return median_of_known(self.nodes, axis=1)


def quartiles_of(work: UnitOfWork, board: Board) -> Quartiles:
    ids = board.table.evaluation_ids.tolist()
    trials = trials_of(work, ids, board.table.dataset_ids, [Criterion.ACCURACY, "nodes"])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of cells without a value
        found = [np.nanpercentile(trials[each], [25, 50, 75], axis=1) for each in ids]
    low, middle, high = np.stack(found, 1)
    ranges = np.where(board.table.counts[..., :1] > 1, high - low, np.nan)
    return Quartiles(ranges[..., 0], ranges[..., 1], middle[..., 1])
