"""What a worker needs beside the portal's settings."""

import hashlib
import os
import socket
from pathlib import Path
from typing import Annotated, Any

import psutil
from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from app.settings import Settings
from tasks.settings import BuildSettings


class WorkerSettings(Settings, BuildSettings):
    worker_name: str | None = None
    worker_cpus: Annotated[list[int], NoDecode] = Field(
        default_factory=lambda: sorted(os.sched_getaffinity(0))
    )
    worker_memory_mb: int = Field(default_factory=lambda: psutil.virtual_memory().total * 9 // 10 >> 20, gt=0)
    # Workers that share this folder each take `worker_cores` of `worker_cpus` that no other has.
    core_claims_dir: Path | None = None
    worker_cores: int = Field(default=1, gt=0)
    build_slots: int = Field(default=2, ge=0)
    min_free_disk_mb: int = Field(default=1024, ge=0)

    @property
    def name(self) -> str:
        """The same after a restart, and another for each data folder on a machine."""
        folder = hashlib.sha256(bytes(self.data_dir)).hexdigest()[:6]
        return self.worker_name or f"{socket.gethostname()}-{folder}"

    @property
    def check_cpus(self) -> tuple[int, ...]:
        """For public checks: cores that no run gets, or else those that runs are given last."""
        spare = sorted(os.sched_getaffinity(0) - set(self.worker_cpus))
        return tuple((spare or self.worker_cpus)[-4:])

    @field_validator("worker_cpus", mode="before")
    @classmethod
    def _cpu_list(cls, written: Any) -> Any:
        """As taskset spells it: 0,2,4-7."""
        if not isinstance(written, str):
            return written
        spans = [part.split("-") for part in written.split(",")]
        cpus = {cpu for span in spans for cpu in range(int(span[0]), min(int(span[-1]), 2**16) + 1)}
        if not cpus or not cpus <= os.sched_getaffinity(0):
            raise ValueError(f"this process may use only the cores {sorted(os.sched_getaffinity(0))}")
        return sorted(cpus)
