"""What a run needs and a worker has, and whether the one fits the other."""

from dataclasses import asdict, dataclass
from typing import Self

from sqlalchemy import ColumnElement
from sqlmodel import and_

from app.store.tables.competitions import Track
from app.store.tables.jobs import Job, Worker


@dataclass(frozen=True)
class Resources:
    """Each field is also a column of Job, which holds what the job needs."""

    cores: int
    memory_mb: int

    @classmethod
    def of_track(cls, track: Track) -> Self:
        """What each of its runs needs."""
        return cls(track.settings.cores, track.settings.memory_mb)

    @classmethod
    def of_job(cls, job: Job) -> Self:
        return cls(job.cores, job.memory_mb)

    @classmethod
    def of_worker(cls, worker: Worker) -> Self:
        return cls(len(worker.cpus), worker.memory_mb)

    def covers(self, needs: Self) -> bool:
        return all(getattr(needs, name) <= amount for name, amount in asdict(self).items())

    def covers_job(self) -> ColumnElement[bool]:
        """`covers`, as a condition on the table of jobs."""
        return and_(*(getattr(Job, name) <= amount for name, amount in asdict(self).items()))

    def __str__(self) -> str:
        return f"{self.cores} core{'' if self.cores == 1 else 's'} and {self.memory_mb:,} MB"
