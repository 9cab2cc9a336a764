"""Where the published rows of a board come from."""

from collections.abc import Sequence

from sqlmodel import col, select

from app.leaderboard.board import Board
from app.portal import UnitOfWork
from app.store.tables.competitions import Reference
from app.store.tables.results import Evaluation, Publication


def publications_on(
    work: UnitOfWork, board: Board, rows: Sequence[int] | None = None
) -> Sequence[Publication]:
    table = board.table
    published = [
        int(table.evaluation_ids[row])
        for row in (range(len(board)) if rows is None else rows)
        if table.entries[row].reference == Reference.PUBLISHED
    ]
    if not published:
        return []
    theirs = select(Evaluation.publication_id).where(col(Evaluation.id).in_(published))
    return work.db.exec(select(Publication).where(col(Publication.id).in_(theirs)).order_by("id")).all()
