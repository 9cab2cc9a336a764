"""The performance profiles of a board's entries."""

import numpy as np

from app.judging.outcomes import Criterion
from app.judging.ranking.profiles import Profile, performance_profile
from app.leaderboard.analysis.selection import is_measured, values_of
from app.leaderboard.board import Board
from app.leaderboard.standings.uncertainty import trials_of
from app.portal import UnitOfWork


def profiles_of(work: UnitOfWork, board: Board, rows: list[int]) -> dict[int, Profile]:
    """By row, the largest area first. A row without any R² has none.

    Single trials are secret until the reveal. Until then, each dataset's rounded summary stands for them.
    """
    summaries, ids = values_of(board, rows, Criterion.ACCURACY), board.table.evaluation_ids[rows].tolist()
    trials = (
        trials_of(work, ids, board.table.dataset_ids, [Criterion.ACCURACY]) if board.secrets and rows else {}
    )
    profiles = {}
    for at in np.flatnonzero(is_measured(board, rows, summaries)).tolist():
        own = trials.get(ids[at])
        r2 = summaries[at, :, None] if own is None or np.isnan(own).all() else own[..., 0]
        profiles[rows[at]] = performance_profile(r2)
    return dict(sorted(profiles.items(), key=lambda item: -item[1].area))
