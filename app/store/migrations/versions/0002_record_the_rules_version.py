"""Record the version of the rules that scored each run."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Until now there was one version. Imported results were scored elsewhere, and a run that gave no answer
# was not scored at all.
_SCORED_HERE = """
UPDATE run SET rules_version = 1
WHERE (
    outcome = 'finished'
    OR outcome = 'invalid_formula'
    AND EXISTS (SELECT 1 FROM run_detail WHERE run_detail.run_id = run.id AND answer IS NOT NULL)
) AND dataset_id IN (
    SELECT dataset.id FROM dataset
    JOIN track ON track.id = dataset.track_id
    JOIN competition ON competition.id = track.competition_id
    WHERE NOT competition.imported
)
"""


def upgrade() -> None:
    op.add_column("run", sa.Column("rules_version", sa.Integer(), nullable=True))
    op.execute(_SCORED_HERE)
    op.create_index("ix_run_rules_version", "run", ["evaluation_id", "rules_version"])
