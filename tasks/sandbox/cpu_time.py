"""Counts a sandbox's CPU time from what the kernel says of its processes."""

import os
from collections.abc import Iterable
from pathlib import Path

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
# Positions in /proc/PID/stat, counted from the field after the command's name.
_OWN, _OF_ENDED_CHILDREN, _START_TIME = slice(11, 13), slice(13, 15), 19


class CpuTime:
    """The kernel adds an ended process's time to its parent's only if the parent waits for it.

    So each process's last reading is kept too. Either sum can fall short, and the larger counts.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self._own: dict[tuple[str, bytes], int] = {}  # by the id and start time of each living process
        self._of_ended = 0

    def read(self, processes: Iterable[Path]) -> None:
        """Takes folders of /proc, parents first, so that a child that ends meanwhile is not counted twice."""
        own, waited_for = {}, 0
        for process in processes:
            try:
                # The name, which the entry chooses, may hold spaces and brackets.
                fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
            except OSError:
                continue
            own[process.name, fields[_START_TIME]] = sum(map(int, fields[_OWN]))
            waited_for += sum(map(int, fields[_OF_ENDED_CHILDREN]))
        self._of_ended += sum(ticks for process, ticks in self._own.items() if process not in own)
        self._own = own
        ticks = sum(own.values()) + max(waited_for, self._of_ended)
        self.seconds = max(self.seconds, ticks / _TICKS_A_SECOND)
