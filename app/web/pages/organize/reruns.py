"""Staged reruns and rescores."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.competitions.readiness import readiness_of
from app.leaderboard.standings.snapshots import preview
from app.pipeline.reevaluate import apply_reevaluation, discard_reevaluation, is_ready, runs_left
from app.store.tables.results import EvaluationState, ReevaluationKind
from app.submissions.listing import reevaluation_in, reevaluations_of, stage_by_ids
from app.web.dependencies import OrganizerDep, WorkDep
from app.web.pages.organize.forms import PREFIX
from app.web.rendering import redirect, render
from app.web.requests.routing import page_router
from app.web.urls import url_in

router = page_router(PREFIX + "/reruns")


@router.get("")
def reruns(request: Request, work: WorkDep, viewer: OrganizerDep) -> Response:
    stagings, tracks = reevaluations_of(work, viewer), readiness_of(work, viewer)
    return render(request, "organize/reruns.html", viewer=viewer, stagings=stagings, tracks=tracks)


@router.post("")
def stage(
    request: Request,
    work: WorkDep,
    viewer: OrganizerDep,
    track: Annotated[str, Form()],
    kind: Annotated[ReevaluationKind, Form()],
    submission: Annotated[int | None, Form()] = None,
    run: Annotated[int | None, Form()] = None,
) -> Response:
    staging = stage_by_ids(work, viewer, track, kind, submission, run)
    return redirect(request, url_in(viewer, "organize.reruns.staging_page", staging_id=staging.id))


@router.get("/{staging_id}")
def staging_page(request: Request, work: WorkDep, viewer: OrganizerDep, staging_id: int) -> Response:
    staging = reevaluation_in(work, viewer, staging_id)
    ready = staging.standing == EvaluationState.STAGED and is_ready(work, staging)
    return render(
        request,
        "organize/staging.html",
        viewer=viewer,
        staging=staging,
        ready=ready,
        left=runs_left(work, staging),
        changes=preview(work, staging) if ready else [],
    )


@router.post("/{staging_id}/apply")
def apply(request: Request, work: WorkDep, viewer: OrganizerDep, staging_id: int) -> Response:
    apply_reevaluation(work, viewer, reevaluation_in(work, viewer, staging_id))
    return redirect(
        request, url_in(viewer, "organize.reruns.reruns"), "Applied. The board follows in a moment."
    )


@router.post("/{staging_id}/discard")
def discard(request: Request, work: WorkDep, viewer: OrganizerDep, staging_id: int) -> Response:
    discard_reevaluation(work, viewer, reevaluation_in(work, viewer, staging_id))
    return redirect(
        request, url_in(viewer, "organize.reruns.reruns"), "Discarded. The board stays as it was."
    )
