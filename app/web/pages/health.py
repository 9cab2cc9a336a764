"""For load balancers and health checks."""

from fastapi import Response
from fastapi.responses import JSONResponse
from sqlmodel import select

from app.store.tables.accounts import User
from app.web.dependencies import WorkDep
from app.web.requests.routing import page_router

router = page_router()


@router.get("/healthz")
def health(work: WorkDep) -> Response:
    """Ready means that the database answers. Without Redis or a worker, uploads still queue."""
    work.db.exec(select(User.id).limit(1)).first()
    return JSONResponse({"status": "ok"})
