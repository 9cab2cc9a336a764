"""Keep every rating: one that is changed or dropped gets the date of that, and stays."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    with op.batch_alter_table("rating") as rating:
        rating.drop_constraint("uq_rating_dataset_id_formula_key_user_id", type_="unique")
        rating.add_column(sa.Column("rater", sa.Integer(), nullable=False, server_default="0"))
        rating.add_column(sa.Column("replaced_at", sa.DateTime(), nullable=True))
        rating.add_column(sa.Column("dropped_at", sa.DateTime(), nullable=True))
        rating.create_index("ix_rating_dataset_id", ["dataset_id"])
    # Experts whose accounts are gone can no longer be told apart, so they share the number 0.
    op.execute("UPDATE rating SET rater = user_id WHERE user_id IS NOT NULL")
