"""Keep a dated public note of each change to published results."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "board_note",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("track_id", sa.Integer(), nullable=False),
        sa.Column("team_id", sa.Integer(), nullable=True),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("published", sa.Boolean(), nullable=False),
        sa.Column("of_frozen_board", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["track_id"], ["track.id"], name="fk_board_note_track_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["team_id"], ["team.id"], name="fk_board_note_team_id", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_board_note"),
    )
    op.create_index("ix_board_note_track_id", "board_note", ["track_id"])
    op.create_index("ix_board_note_team_id", "board_note", ["team_id"])
