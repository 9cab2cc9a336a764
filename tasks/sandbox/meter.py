"""Measures a sandbox from outside: its processes, their CPU time and memory, and what they have written."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from app.faults import DiskFull
from tasks.sandbox.contention import Contention, WaitingTime, busy_seconds
from tasks.sandbox.cpu_time import CpuTime
from tasks.sandbox.plan import PARTS, PREFIX, Breach, Plan
from tasks.sandbox.trees import UnreadableTree, footprint, walk
from tasks.settings import MB, BuildSettings

_FIELD = re.compile(rb"^(\w+):\s+(\d+)", re.MULTILINE)
_INODE_BYTES = 1024
# A build is stopped before the last of the disk is gone, which the portal may need too.
RESERVE_BYTES = 128 * MB


class Meter:
    """Made before any of the entry's code runs, while the sandbox's mounts can surely be opened."""

    def __init__(self, init_pid: int, plan: Plan, settings: BuildSettings, exits: ExitStack) -> None:
        def opened(inside: str) -> int:
            descriptor = os.open(f"/proc/{init_pid}/root{inside}", os.O_PATH)
            exits.callback(os.close, descriptor)
            return descriptor

        self._plan = plan
        self._max_tasks = settings.max_processes
        self._proc = Path(f"/proc/self/fd/{opened('/proc')}")
        self.tmp = Path(f"/proc/self/fd/{opened('/tmp')}")
        in_memory = ["/dev/shm"]
        if plan.scratch is None:
            # What is written to a temporary overlay lies in the root's tmpfs.
            in_memory += ["/tmp", "/"]
            in_memory += [
                inside
                for part, inside in PARTS.items()
                if inside != PREFIX and not any((layer / part).is_dir() for layer in plan.layers)
            ]
        self._memory_mounts = [opened(inside) for inside in in_memory]
        self._cpu_time, self._waiting_time = CpuTime(), WaitingTime()
        self.peak_bytes = 0
        self._next_walk = self._next_exact_sum = 0.0
        self._free_at_walk = self._on_disk = 0

    def breach(self) -> Breach | None:
        limits = self._plan.limits
        processes = self._processes()
        self._cpu_time.read(processes)
        statuses = {process: _fields(process / "status") for process in processes}
        if sum(status.get(b"Threads", 0) for status in statuses.values()) > self._max_tasks:
            return Breach.PROCESSES
        if self._plan.scratch is None:  # a run
            self._waiting_time.read(processes)
        files = sum(map(_used_bytes, self._memory_mounts))
        if files >= limits.disk_mb * MB:
            return Breach.DISK
        self._raise_peak(statuses, files)
        if self.peak_bytes > limits.memory_mb * MB:
            return Breach.MEMORY
        return self._disk_breach(self._plan.scratch, processes) if self._plan.scratch else None

    def last_breach(self) -> Breach | None:
        """Full folders still show after the sandbox has ended."""
        self._next_walk = 0
        return self.breach()

    def cpu_seconds(self) -> float:
        """So far, of all its processes. It also takes a reading of their memory."""
        processes = self._processes()
        self._cpu_time.read(processes)
        statuses = {process: _fields(process / "status") for process in processes}
        self._next_exact_sum = 0
        self._raise_peak(statuses, sum(map(_used_bytes, self._memory_mounts)))
        return self._cpu_time.seconds

    def contention(self) -> Contention:
        processes = self._processes()
        self._cpu_time.read(processes)
        self._waiting_time.read(processes)
        others = busy_seconds(self._plan.limits.cpus) - self._cpu_time.seconds
        return Contention(others, self._waiting_time.seconds, self._waiting_time.highest_id)

    def _processes(self) -> list[Path]:
        pids = sorted(int(name) for name in os.listdir(self._proc) if name.isdigit() and name != "1")
        return [self._proc / str(pid) for pid in pids]

    def _raise_peak(self, statuses: dict[Path, dict[bytes, int]], files: int) -> None:
        """Summed plainly, pages that forks share count many times. The exact sum is slow, so it is rarer."""
        alone = [_memory({process: status}, files, exact=False) for process, status in statuses.items()]
        self.peak_bytes = max([self.peak_bytes, *alone])
        plain, began = _memory(statuses, files, exact=False), time.monotonic()
        due = began >= self._next_exact_sum or plain > self._plan.limits.memory_mb * MB
        if plain > self.peak_bytes and due:
            self.peak_bytes = max(self.peak_bytes, min(plain, _memory(statuses, files, exact=True)))
            self._next_exact_sum = began + 20 * (time.monotonic() - began)

    def _disk_breach(self, scratch: Path, processes: list[Path]) -> Breach | None:
        limit = self._plan.limits.disk_mb * MB
        disk = os.statvfs(scratch)
        free = disk.f_bavail * disk.f_frsize
        began = time.monotonic()
        full = free < RESERVE_BYTES
        if not full and began < self._next_walk and self._on_disk + self._free_at_walk - free <= limit:
            return None
        used = sum(_unlinked_files(processes, scratch.stat().st_dev).values())
        try:
            for folder in ("layer", "tmp"):
                for _, status in walk(scratch / folder):
                    if (used := used + footprint(status)) > limit:
                        return Breach.DISK
        except UnreadableTree:
            return Breach.UNREADABLE
        if used > limit:
            return Breach.DISK
        if full:
            raise DiskFull(f"The disk that holds {scratch.parents[2]} is full.")
        self._on_disk, self._free_at_walk = used, free
        self._next_walk = began + max(1.0, 20 * (time.monotonic() - began))
        return None


def kills_for_memory() -> int:
    """How many processes the kernel has ended for want of memory, since it started."""
    found = re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE)
    return int(found[1]) if found else 0


def _fields(path: Path) -> dict[bytes, int]:
    try:
        return {name: int(value) for name, value in _FIELD.findall(path.read_bytes())}
    except OSError:
        return {}


def _memory(statuses: dict[Path, dict[bytes, int]], files: int, exact: bool) -> int:
    """Resident memory that the kernel cannot drop. Mapped files in /dev/shm or /tmp count once."""
    private = shared = 0
    for process, status in statuses.items():
        if b"RssAnon" not in status:
            process, status = _living_thread(process)
        shares = _fields(process / "smaps_rollup") if exact else {}
        private += shares.get(b"Pss_Anon", status.get(b"RssAnon", 0))
        private += shares.get(b"SwapPss", status.get(b"VmSwap", 0))
        shared += shares.get(b"Pss_Shmem", status.get(b"RssShmem", 0))
    return private * 1024 + max(shared * 1024, files)


def _living_thread(process: Path) -> tuple[Path, dict[bytes, int]]:
    """A process whose first thread has ended shows its memory only on the other threads."""
    for thread in _listing(process / "task"):
        if b"RssAnon" in (status := _fields(thread / "status")):
            return thread, status
    return process, {}


def _used_bytes(mount: int) -> int:
    usage = os.statvfs(mount)
    return (usage.f_blocks - usage.f_bfree) * usage.f_frsize + (usage.f_files - usage.f_ffree) * _INODE_BYTES


def _unlinked_files(processes: list[Path], device: int) -> dict[int, int]:
    sizes = {}
    for process in processes:
        for descriptor in _listing(process / "fd"):
            with suppress(OSError):
                status = descriptor.stat()
                if status.st_nlink == 0 and status.st_dev == device:
                    sizes[status.st_ino] = status.st_blocks * 512
    return sizes


def _listing(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from folder.iterdir()
