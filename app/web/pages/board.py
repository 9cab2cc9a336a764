"""A track's board, and the pages that explain it."""

from typing import Any

from fastapi import Request, Response

from app.competitions.visibility import BoardView, Viewer
from app.faults import Refusal
from app.judging.ranking.evidence import FEWEST_DATASETS
from app.judging.tasks import is_rated
from app.leaderboard import charts, explaining, runs, uncertainty_text
from app.leaderboard.board import Board
from app.leaderboard.filtering import filter_options, filtered, in_order, paged
from app.leaderboard.reading import read_board
from app.leaderboard.sources import publications_on
from app.leaderboard.standings.notes import MOST_NOTES, notes_on
from app.leaderboard.trust import representative_run
from app.store.tables.results import Evaluation
from app.store.tables.submissions import Submission
from app.submissions.progress import activity_of
from app.web.board_view import PagedViewDep
from app.web.dependencies import ViewerDep, WorkDep
from app.web.rendering import render
from app.web.requests.routing import page_router

router = page_router("/competitions/{slug}/tracks/{track}")


@router.get("")
def standings(request: Request, work: WorkDep, viewer: ViewerDep, track: str, view: PagedViewDep) -> Response:
    whole = read_board(work, viewer, viewer.track(track))
    board, refusal = _narrowed(whole, view.task, view.difficulty)
    part = paged(in_order(board, view.sort, view.reverse), view.page)
    judged_here = board.view == BoardView.LIVE and not viewer.competition.imported
    own = viewer.team and [
        row for row, each in enumerate(board.table.entries) if each.team_id == viewer.team.id
    ]
    return _show(
        request,
        viewer,
        board,
        "standings",
        view=view,
        options=filter_options(whole),
        is_filtered=board is not whole,
        refusal=refusal,
        part=part,
        entries=board.rows(part.indices),
        own_elsewhere=board.rows(row for row in own or () if row not in part.indices),
        moves=board.history.latest_moves(),
        verdict=uncertainty_text.verdict(board),
        activity=activity_of(work, viewer) if judged_here else None,
        latest_notes=notes_on(work, viewer, board.track, limit=1),
        publications=publications_on(work, board),
    )


@router.get("/datasets")
def datasets(request: Request, work: WorkDep, viewer: ViewerDep, track: str, view: PagedViewDep) -> Response:
    whole = read_board(work, viewer, viewer.track(track))
    board, refusal = _narrowed(whole, view.task, view.difficulty)
    part = paged(in_order(board), view.page)
    return _show(
        request,
        viewer,
        board,
        "datasets",
        view=view,
        options=filter_options(whole),
        refusal=refusal,
        part=part,
        entries=board.rows(part.indices),
    )


@router.get("/datasets/{number}")
def dataset(
    request: Request, work: WorkDep, viewer: ViewerDep, track: str, number: int, view: PagedViewDep
) -> Response:
    whole = read_board(work, viewer, viewer.track(track))
    board = whole.only([explaining.column_of(whole, number)])
    part = paged(in_order(board, "accuracy" if board.is_qualification else "place"), view.page)
    stored = next((each for each in board.track.datasets if each.id == board.datasets[0].id), None)
    return _show(
        request,
        viewer,
        board,
        "dataset",
        view=view,
        part=part,
        dataset=board.datasets[0],
        facts=stored if board.secrets else None,
        rows=[(board.table.entries[row], explaining.cell(board, row, 0)) for row in part.indices],
        spread=charts.spread_on_dataset(work, board, part.indices),
    )


@router.get("/certainty")
def uncertainty(
    request: Request, work: WorkDep, viewer: ViewerDep, track: str, view: PagedViewDep
) -> Response:
    board = read_board(work, viewer, viewer.track(track))
    part = paged(charts.ranked_rows(board), view.page)
    entries = board.rows(part.indices)
    return _show(
        request,
        viewer,
        board,
        "uncertainty",
        view=view,
        part=part,
        entries=entries,
        level={entry.index: uncertainty_text.level_names(board, entry) for entry in entries},
        verdict=uncertainty_text.verdict(board),
        friedman=uncertainty_text.friedman(board),
    )


@router.get("/history")
def history(request: Request, work: WorkDep, viewer: ViewerDep, track: str) -> Response:
    board = read_board(work, viewer, viewer.track(track))
    followed = board.rows(charts.followed_rows(board, viewer))
    notes = notes_on(work, viewer, board.track, limit=MOST_NOTES)
    return _show(request, viewer, board, "history", entries=followed, ranked=board.ranked_count, notes=notes)


@router.get("/compare")
def compare(
    request: Request, work: WorkDep, viewer: ViewerDep, track: str, a: int | None = None, b: int | None = None
) -> Response:
    """Where the address names fewer than two entries, the best others stand in."""
    board = read_board(work, viewer, viewer.track(track))
    others = (entry.submission_id for entry in board.table.entries if entry.submission_id not in (a, b))
    a, b = (next(others, None) if chosen is None else chosen for chosen in (a, b))
    duel, refusal = None, None
    if a is not None and b is not None:
        try:
            duel = explaining.duel(board, a, b)
        except Refusal as error:
            refusal = str(error)
    verdict = duel and uncertainty_text.verdict_between(board, duel.first, duel.second)
    return _show(request, viewer, board, "compare", a=a, b=b, duel=duel, refusal=refusal, verdict=verdict)


@router.get("/entries/{submission_id}")
def entry(request: Request, work: WorkDep, viewer: ViewerDep, track: str, submission_id: int) -> Response:
    board = read_board(work, viewer, viewer.track(track))
    shown = board.entry(submission_id)
    return _show(
        request,
        viewer,
        board,
        "entry",
        entry=shown,
        submission=work.get(Submission, submission_id),
        field=explaining.field_size(board, shown),
        cells=explaining.cells(board, shown),
        weakness=explaining.weakness(board, shown),
        verdict=uncertainty_text.verdict_on(board, shown),
        spread=charts.spread_of_entry(work, board, shown.index),
        publications=publications_on(work, board, [shown.index]),
    )


@router.get("/entries/{submission_id}/datasets/{number}")
def entry_on_dataset(
    request: Request, work: WorkDep, viewer: ViewerDep, track: str, submission_id: int, number: int
) -> Response:
    board = read_board(work, viewer, viewer.track(track))
    shown, column = board.entry(submission_id), explaining.column_of(board, number)
    cell, trials = (
        explaining.cell(board, shown.index, column),
        runs.trials_on(work, board, shown.index, column),
    )
    rated = None
    if trials and is_rated(cell.dataset.task):
        rated = representative_run(work, work.get(Evaluation, shown.evaluation_id), trials[0].run.dataset)
    return _show(request, viewer, board, "cell", entry=shown, cell=cell, trials=trials, rated=rated)


def _narrowed(board: Board, task: str, difficulty: str) -> tuple[Board, str | None]:
    """The filter's form offers pairs that match nothing, so that is said on the page itself."""
    try:
        return filtered(board, task, difficulty), None
    except Refusal as error:
        return board, str(error)


def _show(request: Request, viewer: Viewer, board: Board, template: str, **context: Any) -> Response:
    context |= {"percent": uncertainty_text.percent, "FEWEST_DATASETS": FEWEST_DATASETS}
    return render(request, f"board/{template}.html", viewer=viewer, board=board, **context)
