"""What the database knows of the file store itself."""

from datetime import datetime

from app.store.columns import Row, instant, text


class Cleanup(Row, table=True):
    """Its one row says when stored files are next cleaned up. A restore leaves it out."""

    token: str = text()  # tells this database from any other that is given the same store
    due_at: datetime = instant()
