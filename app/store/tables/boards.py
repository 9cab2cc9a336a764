"""What is computed from results, so that no page has to."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON

from app.store.columns import Row, column, instant, reference


class Snapshot(Row, table=True):
    track_id: int = reference("track")
    created_at: datetime = instant()
    board: dict[str, Any] = column(JSON)
