"""One run's page."""

from fastapi import Request, Response

from app.leaderboard.runs import read_run
from app.web.dependencies import MaybeUserDep, WorkDep
from app.web.rendering import render
from app.web.requests.routing import page_router

router = page_router()


@router.get("/runs/{run_id}")
def run(request: Request, work: WorkDep, user: MaybeUserDep, run_id: int) -> Response:
    report = read_run(work, user, run_id)
    return render(request, "board/run.html", viewer=report.viewer, report=report)
