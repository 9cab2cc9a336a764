"""The board's uncertainty, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.judging.ranking.uncertainty import ALPHA
from app.leaderboard.board import Board, LeaderboardRow
from app.leaderboard.standings.uncertainty import RESAMPLES, RankUncertainty

_MOST_NAMED = 4


@dataclass(frozen=True)
class Friedman:
    p_value: float
    significant: bool
    difference: float
    mean_places: list[tuple[int, float]]  # a row of the board and its mean place, best first
    groups: list[tuple[float, float]]  # stretches of mean places that do not differ


def verdict(board: Board) -> str | None:
    """One or two sentences on the lead. None where there is nothing to be sure of."""
    ranked = [row for row, entry in enumerate(board.table.entries) if not entry.unranked]
    if board.is_qualification or len(ranked) < 2:
        return None
    if board.uncertainty is None or not board.uncertainty_is_current:
        return "The uncertainty of this order will be computed shortly."
    if not board.uncertainty.informative:
        return "With one dataset and one trial, the uncertainty of this order cannot be estimated."
    (leader,) = board.rows(ranked[:1])
    first = f"It comes first in {percent(leader.chance_of_first or 0)} of the resamples."
    if level := level_with(board, leader):
        shared = board.table.places[ranked[1]] == leader.place
        stands = "shares first place, and" if shared else "leads, but"
        return f"{leader.name} {stands} cannot be told apart from {_listed(board, level)}. {first}"
    return f"{leader.name} is clearly ahead of every other entry. {first}"


def verdict_on(board: Board, entry: LeaderboardRow) -> str | None:
    names = level_names(board, entry)
    if names is None:
        return None
    return (
        f"It cannot be told apart from {names}." if names else "It can be told apart from every other entry."
    )


def level_names(board: Board, entry: LeaderboardRow) -> str | None:
    level = level_with(board, entry)
    return None if level is None else _listed(board, level) if level else ""


def verdict_between(board: Board, first: LeaderboardRow, second: LeaderboardRow) -> str | None:
    uncertainty, rows = _current(board), board.uncertainty_rows
    if uncertainty is None or not {first.evaluation_id, second.evaluation_id} <= rows.keys():
        return None
    one, other = rows[first.evaluation_id], rows[second.evaluation_id]
    if uncertainty.ahead[one, other] < uncertainty.ahead[other, one]:
        first, second, one, other = second, first, other, one
    share, other_share = (
        percent(uncertainty.ahead[pair] / RESAMPLES) for pair in ((one, other), (other, one))
    )
    if other in uncertainty.level_with(one):
        return (
            f"{first.name} and {second.name} cannot be told apart: {first.name} is ahead in {share} "
            f"of the resamples, and {second.name} in {other_share}."
        )
    return f"{first.name} is clearly ahead of {second.name}: it leads in {share} of the resamples."


def level_with(board: Board, entry: LeaderboardRow) -> list[int] | None:
    """The rows of the entries that cannot be told from this one. None where that is not known."""
    uncertainty, own = _current(board), board.uncertainty_rows.get(entry.evaluation_id)
    if uncertainty is None or own is None:
        return None
    rows = _board_rows(board)
    return sorted(rows[other] for other in uncertainty.level_with(own))


def friedman(board: Board) -> Friedman | None:
    uncertainty = _current(board)
    if uncertainty is None or not len(uncertainty.mean_places):
        return None
    mean_places = uncertainty.mean_places.tolist()
    return Friedman(
        uncertainty.p_value,
        uncertainty.p_value < ALPHA,
        uncertainty.difference,
        sorted(zip(_board_rows(board), mean_places, strict=True), key=lambda pair: pair[::-1]),
        [(mean_places[first], mean_places[last]) for first, last in uncertainty.groups.tolist()],
    )


def percent(share: float) -> str:
    """Never rounds a doubt away."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _current(board: Board) -> RankUncertainty | None:
    return board.uncertainty if board.uncertainty_is_current and board.uncertainty_rows else None


def _board_rows(board: Board) -> list[int]:
    """A current bootstrap has the ranked entries in the board's order."""
    return np.flatnonzero(board.table.ranked).tolist()


def _listed(board: Board, rows: Sequence[int]) -> str:
    names = [board.table.entries[row].name for row in rows]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
