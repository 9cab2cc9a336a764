"""Plotly's script, from its installed package."""

import gzip
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import FileResponse

from app.leaderboard import charts
from app.web.rendering import templates
from app.web.requests.routing import page_router
from app.web.urls import url_for

router = page_router()


@dataclass(frozen=True)
class Plotly:
    file: Path
    address: str
    # Plotly adds inline styles, which the CSP forbids, unless elements with these ids are there already.
    style_ids: list[str]


@cache
def installed_plotly() -> Plotly:
    package = distribution("plotly")
    file = Path(str(package.locate_file("plotly/package_data/plotly.min.js")))
    bundled = re.findall(rb'getElementById\("([0-9a-f]{64})"\)', file.read_bytes())
    style_ids = ["plotly.js-style-global", *(found.decode() for found in bundled)]
    return Plotly(file, f"{url_for('plotly.plotly_script')}?v={package.version}", style_ids)


@router.get("/static-plotly/plotly.min.js")
def plotly_script(request: Request) -> Response:
    headers = {"cache-control": "public, max-age=31536000, immutable", "vary": "accept-encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_compressed(), 200, headers | {"content-encoding": "gzip"}, "text/javascript")
    return FileResponse(installed_plotly().file, 200, headers, "text/javascript")


@cache
def _compressed() -> bytes:
    return gzip.compress(installed_plotly().file.read_bytes(), compresslevel=5)


templates.globals.update(installed_plotly=installed_plotly, charts=charts)
