"""Never give a deleted row's id to another, and record a mailed link's digest and a team's namesake."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_NAMED_BY_ID = (
    *("account", "api_token", "link", "notice", "competition", "track", "dataset", "staff", "team"),
    *("submission", "staging", "evaluation", "run"),
)

# A team that an upload made has its uploader's name, with a number where that name was taken.
_FIRST_UPLOADERS = """
SELECT team.id, team.name, account.id, account.name FROM team
JOIN submission ON submission.team_id = team.id AND submission.number = 1
JOIN account ON account.id = submission.user_id
"""


def upgrade() -> None:
    op.add_column("link", sa.Column("mailed_digest", sa.Text(), nullable=True))
    with op.batch_alter_table("team") as team:
        team.add_column(sa.Column("named_after_id", sa.Integer(), nullable=True))
        team.create_index("ix_team_named_after_id", ["named_after_id"])
        team.create_foreign_key(
            "fk_team_named_after_id", "account", ["named_after_id"], ["id"], ondelete="SET NULL"
        )
    connection = op.get_bind()
    for team_id, team_name, user_id, user_name in connection.execute(sa.text(_FIRST_UPLOADERS)).all():
        stem, _, number = team_name.rpartition(" ")
        if team_name == user_name or (number.isdecimal() and stem == user_name[:74]):
            update = sa.text("UPDATE team SET named_after_id = :user WHERE id = :team")
            connection.execute(update, {"user": user_id, "team": team_id})
    if connection.dialect.name == "sqlite":  # PostgreSQL's sequences never go back
        for table in _NAMED_BY_ID:
            with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
                pass
