"""Count each evaluation's runs by outcome, and index what pages ask of runs and jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_COUNT = """
INSERT INTO outcome_count (evaluation_id, outcome, runs, latest_at)
SELECT evaluation_id, outcome, count(*), max(ended_at) FROM run
WHERE outcome IS NOT NULL GROUP BY evaluation_id, outcome
"""


def upgrade() -> None:
    op.create_table(
        "outcome_count",
        sa.Column("evaluation_id", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("latest_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["evaluation_id"], ["evaluation.id"], name="fk_outcome_count_evaluation_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("evaluation_id", "outcome", name="pk_outcome_count"),
    )
    op.create_index("ix_run_outcome", "run", ["evaluation_id", "outcome", "ended_at"])
    op.execute(_COUNT)
    op.create_index("ix_job_of_submission", "job", ["submission_id", "state", "kind", "id"])
    op.create_index("ix_job_of_competition", "job", ["competition_id", "state", "kind", "not_before"])
    op.drop_index("ix_job_competition_id", "job")
