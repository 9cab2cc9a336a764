"""One run's page."""

from fastapi import Request, Response

from app.exports.export_cache import shares_tables
from app.faults import NotFound
from app.leaderboard.fit import fit_of, residuals_of
from app.leaderboard.runs import Superseded, read_run
from app.web.dependencies import MaybeUserDep, WorkDep
from app.web.rendering import is_static_copy, render
from app.web.requests.routing import page_router

router = page_router()


@router.get("/runs/{run_id}")
def run(request: Request, work: WorkDep, user: MaybeUserDep, run_id: int, feature: str = "") -> Response:
    try:
        report = read_run(work, user, run_id)
    except Superseded as gone:
        return render(request, "board/superseded.html", status=404, viewer=gone.viewer, gone=gone)
    fit, why_no_fit = None, ""
    # A copy would read each table again for thousands of runs.
    if not is_static_copy(request):
        try:
            fit = fit_of(work, report, shares_tables(work, report.viewer.competition), feature)
        except NotFound as reason:
            why_no_fit = str(reason)
    residuals = fit.residuals if fit else residuals_of(report)
    return render(
        request,
        "board/run.html",
        viewer=report.viewer,
        report=report,
        fit=fit,
        why_no_fit=why_no_fit,
        residuals=residuals,
    )
