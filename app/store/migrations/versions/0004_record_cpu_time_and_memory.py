"""Record each run's CPU time and peak memory."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("cpu_seconds", "memory_mb"):
        op.add_column("run", sa.Column(name, sa.Float(), nullable=True))
