"""Record the portal's and each worker's version, and shut out the workers that know of neither."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    versions = op.create_table(
        "portal_version",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_portal_version"),
    )
    op.bulk_insert(versions, [{"id": 1, "version": ""}])
    # An older worker that was left running loses its jobs and its row, without which it can claim none.
    op.execute(
        "UPDATE job SET state = 'queued', tries = tries - 1, cpus = '[]', lease = NULL, lease_ends_at = NULL"
        " WHERE state = 'leased'"
    )
    op.execute("DELETE FROM worker")
    with op.batch_alter_table("worker") as worker:
        worker.add_column(sa.Column("spare_cores", sa.Integer(), nullable=False, server_default="0"))
        worker.add_column(sa.Column("version", sa.Text(), nullable=True))
        worker.create_check_constraint("this_worker_is_too_old_so_upgrade_it", "version IS NOT NULL")
