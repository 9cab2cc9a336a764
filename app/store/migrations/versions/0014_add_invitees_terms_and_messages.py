"""Keep invitations to take part, accepted terms, announcements and questions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def _create(table: str, references: dict[str, tuple[str, str]], *parts: Any) -> None:
    """`references` gives each such column its table, and what a deletion there does."""
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        *(
            sa.Column(name, sa.Integer(), nullable=rule == "SET NULL")
            for name, (_, rule) in references.items()
        ),
        *parts,
        *(
            sa.ForeignKeyConstraint([name], [f"{other}.id"], name=f"fk_{table}_{name}", ondelete=rule)
            for name, (other, rule) in references.items()
        ),
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        sqlite_autoincrement=True,
    )
    for name in references:
        op.create_index(f"ix_{table}_{name}", table, [name])


def upgrade() -> None:
    competition = {"competition_id": ("competition", "CASCADE")}
    user = {"user_id": ("account", "CASCADE")}
    op.add_column("member", sa.Column("mailbox", sa.Text(), nullable=True))
    _create(
        "invitee",
        competition | user,
        sa.Column("sent_to", sa.Text(), nullable=False),
        sa.Column("accepted_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("competition_id", "user_id", name="uq_invitee_competition_id_user_id"),
    )
    _create(
        "terms",
        competition,
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("markdown", sa.Text(), nullable=False),
        sa.UniqueConstraint("competition_id", "version", name="uq_terms_competition_id_version"),
    )
    _create(
        "acceptance",
        {"terms_id": ("terms", "CASCADE"), "user_id": ("account", "SET NULL")},
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("accepted_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("terms_id", "user_id", name="uq_acceptance_terms_id_user_id"),
    )
    _create(
        "announcement",
        competition,
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("markdown", sa.Text(), nullable=False),
        sa.Column("posted_at", sa.DateTime(), nullable=False),
        sa.Column("edited_at", sa.DateTime(), nullable=True),
    )
    _create(
        "question",
        competition
        | user
        | {"team_id": ("team", "SET NULL"), "announcement_id": ("announcement", "SET NULL")},
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("answered_at", sa.DateTime(), nullable=True),
    )
