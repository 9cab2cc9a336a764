"""Each entry's accuracy and size, and the Pareto front that it is on."""

from dataclasses import dataclass

import numpy as np

from app.judging.problem import Floats
from app.judging.ranking.fronts import successive_fronts
from app.judging.ranking.summaries import ACCURACY, SIMPLICITY
from app.leaderboard.analysis.selection import is_shown, mark_of
from app.leaderboard.board import Board


@dataclass(frozen=True)
class Point:
    row: int
    name: str
    size: float
    r2: float
    front: int | None  # from 1; None for a late or guest entry

    @property
    def on_front(self) -> bool:
        return self.front == 1


def pareto_points(board: Board, nodes: Floats | None = None) -> list[Point]:
    """The medians over the datasets, smallest first. Late and guest entries push nobody off a front.

    Unless the board or the caller has the `nodes`, a size follows from the rounded simplicity.
    """
    if not len(board):
        return []
    medians = board.medians(range(len(board)))
    r2, sizes = np.round(medians[:, ACCURACY], 6), np.round(5.0 ** -medians[:, SIMPLICITY], 1)
    if nodes is None and is_shown(board, "nodes"):
        nodes = medians[:, board.table.columns.index("nodes")]
    if nodes is not None:
        sizes = np.where(np.isnan(nodes), sizes, nodes)
    takes_part = [mark_of(board, row) not in ("late", "guest") for row in range(len(board))]
    fronts = successive_fronts(np.where(takes_part, r2, np.nan), sizes).tolist()
    return [
        Point(row, board.names[row], float(sizes[row]), float(r2[row]), fronts[row] or None)
        for row in np.lexsort((-r2, sizes)).tolist()
        if np.isfinite(r2[row] + sizes[row])
    ]


def not_drawn(board: Board, points: list[Point]) -> list[str]:
    """The names of the entries that lack an accuracy or a size."""
    drawn = {point.row for point in points}
    return [name for row, name in enumerate(board.names) if row not in drawn]
