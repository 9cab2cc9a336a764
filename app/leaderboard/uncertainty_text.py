"""The board's ties and uncertainty, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.ranking.evidence import FEWEST_DATASETS, datasets_that_differ, paired_scores
from app.judging.ranking.uncertainty import ALPHA
from app.leaderboard.board import Board, LeaderboardRow, UncertaintyState
from app.leaderboard.standings.uncertainty import RESAMPLES
from app.wording import listed

_MOST_NAMED = 4


@dataclass(frozen=True)
class Friedman:
    p_value: float
    significant: bool
    difference: float
    mean_places: list[tuple[int, float]]  # a row of the board and its mean place, best first
    groups: list[tuple[float, float]]  # stretches of mean places that do not differ


def verdict(board: Board) -> str | None:
    """Who leads, and how sure that is. None where there is no order to be sure of."""
    if board.is_qualification or board.ranked_count < 2:
        return None
    leaders = board.rows(board.leaders)
    level = sorted({row for each in leaders for row in level_with(board, each) or ()} - set(board.leaders))
    names, alone = _listed(board, board.leaders), len(leaders) == 1
    if not board.table.ranked[board.table.merits.argmax()]:
        names = f"Among the ranked entries, {names}"
    on = f" on {_name_of(board, board.leading)}" if board.leading else ""
    stands = f"{names} leads{on}" if alone else f"{names} tie for first place{on}"
    if board.uncertainty_state != UncertaintyState.CURRENT:
        return f"{stands}. {why_no_intervals(board)}"
    if not alone:
        if level:
            return f"{stands}, and cannot be told apart from {_listed(board, level)}."
        return f"{stands}, clearly ahead of the rest." if len(leaders) < board.ranked_count else f"{stands}."
    (leader,) = leaders
    first = f"comes first in {percent(leader.chance_of_first or 0)} of the resamples"
    if level:
        found = f"{stands}, but cannot be told apart from {_listed(board, level)}."
        if leader.chance_of_first is not None:
            return f"{found} It {first}."
        return f"{found} They differ on too few datasets."
    if leader.interval != (1, 1):
        return f"{names} is clearly ahead of each other entry taken alone{on}. Against them all, it {first}."
    return f"{names} is clearly ahead of every other entry{on}. It {first}."


def why_no_intervals(board: Board) -> str | None:
    if board.is_part and not board.is_qualification:
        return "Intervals are computed for the whole track only, so this order could be chance."
    if board.uncertainty_state == UncertaintyState.TOO_FEW_DATASETS:
        count = board.datasets_that_count
        return (
            f"With only {count} dataset{'s' * (count != 1)}, any order could be chance: "
            f"it takes {FEWEST_DATASETS} to tell two entries apart."
        )
    if board.uncertainty_state == UncertaintyState.PENDING:
        return "The uncertainty of this order will be computed shortly."
    return None


def verdict_on(board: Board, entry: LeaderboardRow) -> str | None:
    tied, level = board.tied_with(entry.index), level_with(board, entry)
    said = [f"It ties with {_listed(board, tied)}."] if tied else []
    if level is None:
        said += [reason] if not entry.unranked and (reason := why_no_intervals(board)) else []
    elif others := [row for row in level if row not in tied]:
        said += [f"It cannot be told apart from {_listed(board, others)}."]
    elif len(tied) < board.ranked_count - 1:
        said += [f"It can be told apart from {'the rest' if tied else 'every other entry'}."]
    return " ".join(said) or None


def level_names(board: Board, entry: LeaderboardRow) -> str | None:
    level = level_with(board, entry)
    return None if level is None else _listed(board, level) if level else ""


def verdict_between(board: Board, first: LeaderboardRow, second: LeaderboardRow) -> str | None:
    names = board.names
    if np.ptp(board.table.merits[[first.index, second.index]]) == 0:
        tie = f" on {_name_of(board, board.leading)}" if board.leading else ": they have the same score"
        return f"{names[first.index]} and {names[second.index]} tie{tie}."
    if first.unranked or second.unranked:
        return None
    uncertainty = board.current_uncertainty
    if uncertainty is None:
        return why_no_intervals(board)
    first, second = sorted([first, second], key=lambda entry: entry.place)
    one, other = (board.uncertainty_rows[entry.evaluation_id] for entry in (first, second))
    share, other_share = (
        percent(uncertainty.ahead[pair] / RESAMPLES) for pair in ((one, other), (other, one))
    )
    if uncertainty.clearly_ahead[one, other]:
        ahead = f"{names[first.index]} is clearly ahead of {names[second.index]}"
        return f"{ahead}: it leads in {share} of the resamples."
    level = f"{names[first.index]} and {names[second.index]} cannot be told apart"
    differ = int(
        datasets_that_differ(*paired_scores(board.table.dataset_merits[[first.index, second.index]]))
    )
    if differ < FEWEST_DATASETS:
        datasets = f"{differ} dataset{'s' * (differ != 1)}"
        return f"{level}: they differ on only {datasets}, and it takes {FEWEST_DATASETS}."
    ahead = f"{names[first.index]} is ahead in {share} of the resamples"
    return f"{level}: {ahead}, and {names[second.index]} in {other_share}."


def level_with(board: Board, entry: LeaderboardRow) -> list[int] | None:
    """The rows of the entries that cannot be told from this one. None where that is not known."""
    uncertainty, own = board.current_uncertainty, board.uncertainty_rows.get(entry.evaluation_id)
    if uncertainty is None or own is None:
        return None
    rows = _board_rows(board)
    return sorted(rows[other] for other in uncertainty.level_with(own))


def friedman(board: Board) -> Friedman | None:
    uncertainty = board.current_uncertainty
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
    """Never 0% or 100%, which no number of resamples can show."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def _name_of(board: Board, criterion: str) -> str:
    return CRITERIA[criterion].label_for(board.tasks)


def _board_rows(board: Board) -> list[int]:
    """A current bootstrap has the ranked entries in the board's order."""
    return np.flatnonzero(board.table.ranked).tolist()


def _listed(board: Board, rows: Sequence[int]) -> str:
    names = [board.names[row] for row in rows]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} others"]
    return listed(names)
