"""Results as a board of a temporary portal, so that a report has the portal's own ranks and figures."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.formats.competitions.spec import CompetitionSpec
from app.formats.results.collected import Results
from app.leaderboard.board import Board
from app.leaderboard.imported import show_results
from app.leaderboard.reading import read_board
from app.leaderboard.standings.snapshots import refresh_uncertainty
from app.portal import Portal, UnitOfWork
from app.settings import Settings
from app.store.tables.accounts import User


@contextmanager
def ranked(results: Results) -> Iterator[tuple[UnitOfWork, Board]]:
    with tempfile.TemporaryDirectory(prefix="srarena-") as scratch:
        # Not from the environment, whose variables may name a real portal's database.
        portal = Portal(Settings.model_construct(data_dir=Path(scratch)))
        try:
            portal.migrate()
            with portal.work() as work:
                host = work.add(
                    User(
                        email="host@example.invalid",
                        name="Host",
                        password_hash="",
                        is_host=True,
                        created_at=work.now,
                    )
                )
                viewer = show_results(work, host, CompetitionSpec(slug="study", title="Study"), results)
                [track] = viewer.competition.tracks
                refresh_uncertainty(work, track.id)
                yield work, read_board(work, viewer, track)
        finally:
            portal.engine.dispose()
