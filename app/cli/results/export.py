"""srarena export: a results archive or a static copy, from the portal on this machine."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer
from sqlmodel import select

from app.competitions.visibility import Viewer
from app.exports.export_cache import settle
from app.faults import NotFound, Refusal
from app.portal import Portal
from app.settings import Settings
from app.store.tables.competitions import Competition, Role
from app.store.tables.exports import ExportKind


def export(
    slug: Annotated[str, typer.Argument(help="The competition's slug.")],
    kind: Annotated[ExportKind, typer.Argument(case_sensitive=False, help="Which of the two.")],
    out: Annotated[Path, typer.Argument(help="The zip to write.")],
    settled: Annotated[bool, typer.Option("--settled", hidden=True)] = False,  # a worker has done that
) -> None:
    """Write a competition's results archive, or a static copy of its site.

    The archive holds the datasets' names and the formulas, also before the reveal.
    """
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(f"{out} must name a file in a folder that exists.")
    portal = Portal(Settings())
    portal.migrate()
    with portal.work() as work:
        competition = work.db.exec(select(Competition).where(Competition.slug == slug)).first()
    if competition is None:
        raise NotFound(f"This portal has no competition with the slug {slug!r}.")
    if not settled:
        settle(portal, competition)
    with portal.work() as work, tempfile.TemporaryDirectory(dir=out.parent) as folder:
        operator = Viewer(work.get(Competition, competition.id), work.now, roles=frozenset({Role.ORGANIZER}))
        draft = Path(folder) / out.name
        if kind == ExportKind.ARCHIVE:
            from app.exports.archive import write_archive

            write_archive(work, operator, draft)
        else:
            from app.web.files.static_site import write_site

            write_site(portal, operator, draft)
        draft.replace(out)
    print(f"Wrote {out}")
