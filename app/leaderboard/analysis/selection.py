"""Which datasets and entries a view has, and what is known of them."""

from collections.abc import Collection, Iterable

import numpy as np

from app.charts.entrants import Entrant
from app.faults import Refusal
from app.judging.criteria import CRITERIA
from app.judging.problem import Floats, Mask
from app.leaderboard.board import Board
from app.leaderboard.filtering import filtered, in_order

MOST_ENTRIES = 25
MOST_CHOSEN = 10


def narrowed(board: Board, task: str = "", difficulty: str = "", noise: float | None = None) -> Board:
    board = filtered(board, task, difficulty)
    if noise is None:
        return board
    columns = [column for column, dataset in enumerate(board.datasets) if dataset.noise == noise]
    if not columns:
        raise Refusal("None of these datasets has that level of noise.")
    return board.only(columns)


def noise_levels(board: Board) -> list[float]:
    return sorted({dataset.noise for dataset in board.datasets})


def shown_rows(board: Board, chosen: Collection[int] = ()) -> list[int]:
    """The best entries, and those whose submissions are chosen. An id not on the board adds nothing."""
    entries = board.table.entries
    return [
        row
        for at, row in enumerate(in_order(board))
        if at < MOST_ENTRIES or entries[row].submission_id in chosen
    ]


def entrants(board: Board, rows: Iterable[int], by_team: bool = False) -> list[Entrant]:
    """Entries that have the same name are told apart by their teams."""
    chosen = [(row, board.table.entries[row]) for row in rows]
    teams: dict[tuple[str, str | None], set[str]] = {}
    for _, entry in chosen:
        teams.setdefault((entry.name, entry.reference), set()).add(entry.team)
    # Where all are level, nobody leads.
    leaders = set(board.leaders) if len(board.leaders) < len(board) or len(board) == 1 else set()
    return [
        Entrant(
            entry.team
            if by_team and not entry.reference
            else f"{entry.name}, {entry.team}"
            if len(teams[entry.name, entry.reference]) > 1
            else entry.name,
            row in leaders,
            mark_of(board, row),
        )
        for row, entry in chosen
    ]


def mark_of(board: Board, row: int) -> str | None:
    entry = board.table.entries[row]
    return entry.reference or entry.unranked


def is_shown(board: Board, criterion: str) -> bool:
    """Whether the board has its values, for this viewer."""
    return criterion in board.table.columns and (
        board.secrets or not CRITERIA[criterion].is_secret(board.table.of_formulas)
    )


def values_of(board: Board, rows: list[int], criterion: str) -> Floats:
    """(rows, datasets)"""
    return board.table.values[rows, :, board.table.columns.index(criterion)]


def is_measured(board: Board, rows: list[int], values: Floats) -> Mask:
    """False for a row whose runs finished without any such value, as in results from elsewhere.

    That says nothing about the method, unlike a failure.
    """
    finished, runs = np.moveaxis(board.table.counts[rows], -1, 0)
    failed = (2 * finished <= runs).all(axis=1) & runs.any(axis=1)
    return np.asarray(~np.isnan(values).all(axis=1) | failed, bool)
