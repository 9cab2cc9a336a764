"""From what a board shows to the charts of `app.charts`. A page and its downloads both come through here."""

from collections.abc import Sequence

import numpy as np

from app.charts import fronts, pairwise, places, profiles, rates, scores, trials
from app.charts.entrants import Entrant
from app.charts.style import LOWEST_R2, Spec
from app.competitions.visibility import Viewer
from app.judging.criteria import CRITERIA
from app.judging.ranking.profiles import Profile
from app.leaderboard import runs
from app.leaderboard.analysis.fronts import Point, pareto_points
from app.leaderboard.analysis.pairwise import Metric
from app.leaderboard.analysis.rates import Rates
from app.leaderboard.analysis.selection import entrants
from app.leaderboard.board import Board, LeaderboardRow
from app.leaderboard.filtering import in_order
from app.leaderboard.uncertainty_text import Friedman
from app.portal import UnitOfWork

MOST_LINES = 8
MOST_PLACES = 20
MOST_DATASETS = 50


def pareto(board: Board, points: Sequence[Point]) -> Spec:
    return fronts.accuracy_against_size(
        entrants(board, [point.row for point in points]),
        [point.size for point in points],
        [point.r2 for point in points],
        [point.front for point in points],
    )


def best_points(board: Board) -> list[Point]:
    """Those of the entries at the top. Their fronts are those among all entries."""
    best = set(in_order(board)[:MOST_PLACES])
    return [point for point in pareto_points(board) if point.row in best]


def heat_map(board: Board, rows: Sequence[int]) -> Spec:
    return scores.heat_map(
        entrants(board, rows),
        [(dataset.number, dataset.label) for dataset in board.datasets],
        board.table.dataset_scores[list(rows)],
        None if board.is_qualification else _worst_and_best(board),
        [f"cell-{row}-" for row in rows],
        CRITERIA[board.leading].label_for(board.tasks) if board.leading else "Score",
    )


def _worst_and_best(board: Board) -> tuple[float, float]:
    if not board.leading:
        lowest, top = board.rank_range
        return lowest, max(top, lowest + 1)
    values = board.table.dataset_scores[~np.isnan(board.table.dataset_scores)]
    low, high = (max(values.min(), LOWEST_R2), values.max()) if values.size else (0, 1)
    ends = float(low), float(high if high > low else low + 1)
    return ends if CRITERIA[board.leading].higher_is_better else (ends[1], ends[0])


def spread_on_dataset(work: UnitOfWork, board: Board, rows: Sequence[int]) -> Spec | None:
    """For a board of one dataset."""
    rows = rows[:MOST_PLACES]
    return _spread(entrants(board, rows), runs.spread(work, board, rows, [0]))


def spread_of_entry(work: UnitOfWork, board: Board, row: int) -> Spec | None:
    datasets = [Entrant(dataset.label) for dataset in board.datasets[:MOST_DATASETS]]
    return _spread(datasets, runs.spread(work, board, [row], range(len(datasets))))


def _spread(subjects: Sequence[Entrant], r2: list[list[float]]) -> Spec | None:
    return trials.spread(subjects, r2) if any(len(own) > 1 for own in r2) else None


def intervals(board: Board, entries: Sequence[LeaderboardRow]) -> Spec:
    entries = entries[:MOST_PLACES]
    ends = [entry.interval or (entry.place, entry.place) for entry in entries]
    return places.intervals(
        entrants(board, [each.index for each in entries]), [each.place for each in entries], ends
    )


def critical_difference(board: Board, test: Friedman) -> Spec:
    rows, means = zip(*test.mean_places[:MOST_PLACES], strict=True)
    return places.critical_difference(entrants(board, rows), means, test.groups, test.difference)


def ranked_rows(board: Board) -> list[int]:
    return [row for row in in_order(board) if board.table.ranked[row]]


def followed_rows(board: Board, viewer: Viewer) -> list[int]:
    """The leading teams' rows, with the viewer's own among them."""
    ranked = ranked_rows(board)
    own = [row for row in ranked if viewer.team and board.table.entries[row].team_id == viewer.team.id]
    return sorted([*own, *(row for row in ranked if row not in own)][:MOST_LINES])


def history(board: Board, entries: Sequence[LeaderboardRow]) -> Spec:
    return places.history(
        entrants(board, [entry.index for entry in entries], by_team=True),
        board.history.times.tolist(),
        [board.history.of_team(entry.team_id) for entry in entries],
    )


def rates_by_noise(board: Board, rows: Sequence[int], found: Rates) -> Spec:
    of = f"{found.group or 'All'}: {found.datasets} dataset{'s' * (found.datasets != 1)}"
    return rates.rates_by_noise(entrants(board, rows), found.levels, found.rates, found.label, of)


def performance_profiles(board: Board, found: dict[int, Profile]) -> Spec:
    curves, areas = [each.curve for each in found.values()], [each.area for each in found.values()]
    return profiles.performance_profiles(entrants(board, found), np.array(curves), np.array(areas))


def pairwise_matrix(board: Board, metric: Metric) -> Spec:
    return pairwise.pairwise_matrix(entrants(board, metric.rows), metric.tests, metric.label, metric.words)
