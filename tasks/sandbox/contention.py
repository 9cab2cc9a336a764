"""How much CPU time a sandbox lost to other processes on its cores."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_IDLE = slice(4, 6)  # idle and iowait, in a CPU's line of /proc/stat


class Contention(NamedTuple):
    """Two running totals in seconds. An entry can raise each: by hiding CPU time, or with many threads."""

    taken_by_others: float = 0
    waited: float = 0

    def lost_since(self, before: Self) -> float:
        """Time that others had while the sandbox wanted it. One that sleeps loses nothing."""
        return max(0, min(self.taken_by_others - before.taken_by_others, self.waited - before.waited))


class WaitingTime:
    """The time that threads were ready to run, and had no CPU. An ended thread keeps its last reading."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._last: dict[str, int] = {}

    def read(self, processes: Iterable[Path]) -> None:
        now = {}
        for process in processes:
            with suppress(OSError):
                for thread in os.listdir(process / "task"):
                    with suppress(OSError, IndexError):
                        now[thread] = int((process / "task" / thread / "schedstat").read_bytes().split()[1])
        self.seconds += (
            sum(max(0, waited - self._last.get(thread, 0)) for thread, waited in now.items()) / 1e9
        )
        self._last = now


def busy_seconds(cpus: Sequence[int]) -> float:
    """A running total, of which only differences mean anything. Idle time is what the kernel has exactly."""
    names, now = {f"cpu{cpu}" for cpu in cpus}, time.monotonic()
    lines = (line.split() for line in Path("/proc/stat").read_text().splitlines() if line.startswith("cpu"))
    return sum(now - sum(map(int, line[_IDLE])) / _TICKS_A_SECOND for line in lines if line[0] in names)
