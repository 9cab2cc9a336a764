"""Let a run know the facts that judged it, a track be corrected, and runs be created in batches."""

import struct

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_COUNTERS = {
    "track": ["revision"],
    "dataset": ["facts_version", "task_since"],
    "evaluation": ["revision"],
    "run": ["facts_version"],
}
_OPTIONAL: dict[str, dict[str, sa.types.TypeEngine]] = {
    "track": {"retired_at": sa.DateTime()},
    "staging": {"only_run_id": sa.Integer(), "correction": sa.JSON()},
    "evaluation": {"source_id": sa.Integer(), "next_run": sa.Integer()},
    "submission": {"completed_at": sa.DateTime()},
    "summary": {"facts": sa.LargeBinary()},
    "snapshot": {"original": sa.LargeBinary()},
}

# Only its timeline says that an entry which is running or disqualified now was complete before.
_COMPLETED = """
UPDATE submission SET completed_at = coalesce(
    (SELECT min(at) FROM event WHERE submission_id = submission.id AND message LIKE 'All runs have ended.%'),
    CASE WHEN status = 'complete' THEN created_at END
)
"""
# The track knew only when its facts last changed. That becomes version 1 of each of its datasets.
_CHANGED_DATASETS = """
UPDATE dataset SET facts_version = 1
WHERE track_id IN (SELECT id FROM track WHERE facts_changed_at IS NOT NULL)
"""
_RUNS_SINCE = """
UPDATE run SET facts_version = 1 WHERE ended_at >= (
    SELECT facts_changed_at FROM track JOIN dataset ON dataset.track_id = track.id
    WHERE dataset.id = run.dataset_id
)
"""
_SUMMARIES_SINCE = """
SELECT evaluation_id, layout FROM summary
JOIN evaluation ON evaluation.id = evaluation_id JOIN track ON track.id = evaluation.track_id
WHERE facts_changed_at IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM run WHERE run.evaluation_id = evaluation.id AND outcome = 'finished' AND facts_version = 0
)
"""


def upgrade() -> None:
    for table, names in _COUNTERS.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    for table, columns in _OPTIONAL.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind, nullable=True))
    op.add_column("dataset", sa.Column("state", sa.Text(), nullable=False, server_default="current"))

    db = op.get_bind()
    for statement in (_COMPLETED, _CHANGED_DATASETS, _RUNS_SINCE):
        db.execute(sa.text(statement))
    stamp = sa.text("UPDATE summary SET facts = :facts WHERE evaluation_id = :id")
    for evaluation_id, layout in db.execute(sa.text(_SUMMARIES_SINCE)).all():
        db.execute(stamp, {"id": evaluation_id, "facts": struct.pack("<i", 1) * (len(layout) // 4)})
    op.drop_column("track", "facts_changed_at")
