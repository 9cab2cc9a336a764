"""Empty files in the store, by which its users and its cleanup keep out of each other's way.

They lie in the store and not in the database, because a file is stored while its writer's transaction is
open, and because a backup or a restore writes no row.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

EVERYTHING = "all"
_FILE_NAME = re.compile(r"(hold|lock|portal)\.(\w+)\.(\d+)\.(\w+)")


class Kind(StrEnum):
    HOLD = "hold"  # its subject, a file or EVERYTHING, is not to be deleted
    LOCK = "lock"  # files whose names begin with its subject are being deleted
    PORTAL = "portal"  # the database with this token keeps its files here


@dataclass(frozen=True)
class Mark:
    """Its name says it all, so one listing reads every mark. Holds and locks lapse by themselves."""

    kind: Kind
    subject: str
    until: int  # seconds since 1970
    nonce: str  # so that two writers never share one mark

    @property
    def file_name(self) -> str:
        return f"{self.kind}.{self.subject}.{self.until}.{self.nonce}"

    @classmethod
    def read(cls, file_name: str) -> Self | None:
        found = _FILE_NAME.fullmatch(file_name)
        return cls(Kind(found[1]), found[2], int(found[3]), found[4]) if found else None
