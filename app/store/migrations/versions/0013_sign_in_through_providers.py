"""Link accounts to those at OpenID Connect providers, and record whether an address is verified."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "provider_account",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["account.id"], name="fk_provider_account_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_provider_account"),
        sa.UniqueConstraint("issuer", "subject", name="uq_provider_account_issuer_subject"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_provider_account_user_id", "provider_account", ["user_id"])
    op.add_column(
        "account", sa.Column("email_verified", sa.Boolean(), nullable=False, server_default=sa.false())
    )
