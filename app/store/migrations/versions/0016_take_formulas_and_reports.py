"""Take formulas and reports, keep a jury's scores, and keep the last live board."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("submission", sa.Column("track_id", sa.Integer(), nullable=True))
    op.add_column("submission", sa.Column("report", sa.Text(), nullable=True))
    op.add_column("team", sa.Column("chosen_on_tracks", sa.JSON(), nullable=True))
    op.create_table(
        "live_board",
        sa.Column("track_id", sa.Integer(), nullable=False),
        sa.Column("standings", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["track_id"], ["track.id"], name="fk_live_board_track_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("track_id", name="pk_live_board"),
    )
    op.create_table(
        "jury_score",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("track_id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=True),
        sa.Column("value", sa.Float(), nullable=False),
        sa.Column("scored_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["track_id"], ["track.id"], name="fk_jury_score_track_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submission.id"], name="fk_jury_score_submission_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["account.id"], name="fk_jury_score_user_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_jury_score"),
        sa.UniqueConstraint(
            "track_id", "submission_id", "user_id", name="uq_jury_score_track_id_submission_id_user_id"
        ),
    )
    for column in ("track_id", "submission_id", "user_id"):
        op.create_index(f"ix_jury_score_{column}", "jury_score", [column])
