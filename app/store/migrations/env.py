"""Run by Alembic, on the connection that `app.store.schema` hands it."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from app.store.schema import METADATA


def _plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration names the stored type, so that it outlives changes to our column classes."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{type(item.impl_instance).__name__}()"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=METADATA,
    render_as_batch=True,
    render_item=_plain_type,
)
with context.begin_transaction():
    context.run_migrations()
