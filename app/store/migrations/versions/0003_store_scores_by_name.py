"""Store a run's scores by criterion, and name the columns of each summary's arrays."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_CRITERION_OF = {"r2": "accuracy", "simplicity": "simplicity", "task_score": "task", "hessian": "hessian"}
_BATCH = 5_000


def upgrade() -> None:
    columns = ",".join(_CRITERION_OF.values())
    op.add_column("summary", sa.Column("columns", sa.Text(), nullable=False, server_default=columns))
    op.add_column("run", sa.Column("scores", sa.JSON(), nullable=False, server_default="{}"))
    _copy_scores()
    for name in _CRITERION_OF:
        op.drop_column("run", name)


def _copy_scores() -> None:
    """In Python, since SQLite's own JSON keeps only 15 digits of a number."""
    run = sa.table("run", sa.column("id"), sa.column("scores", sa.JSON()), *map(sa.column, _CRITERION_OF))
    scored = sa.select(run.c.id, *(run.c[name] for name in _CRITERION_OF)).where(run.c.r2.is_not(None))
    update = run.update().where(run.c.id == sa.bindparam("run_id")).values(scores=sa.bindparam("by_name"))
    db, last = op.get_bind(), 0
    while rows := db.execute(scored.where(run.c.id > last).order_by(run.c.id).limit(_BATCH)).all():
        keys = _CRITERION_OF.values()
        db.execute(
            update, [{"run_id": row.id, "by_name": dict(zip(keys, row[1:], strict=True))} for row in rows]
        )
        last = rows[-1].id
