"""Which page of a track's datasets a request asks for."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Query

from app.competitions.visibility import Viewer

_ABOUT = (
    "Gives one page of each track's datasets, which holds about a hundred runs. Past its last page, a track "
    "gives that page again. Without it, every run is listed, which is slow where there are thousands."
)
DatasetPageNumber = Annotated[int | None, Query(ge=1, description=_ABOUT)]


def on_every_track(viewer: Viewer, page: int | None) -> Mapping[str, int] | None:
    return None if page is None else {track.slug: page for track in viewer.competition.tracks}


def _chosen_page(track: str = "", page: Annotated[int, Query(ge=1)] = 1) -> Mapping[str, int]:
    return {track: page}


ChosenPageDep = Annotated[Mapping[str, int], Depends(_chosen_page)]
