"""Fits an entry in the user's own Python, with no build or sandbox. It is never for the portal.

It uses nothing that only Linux has.
"""

import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from app.faults import PortalFault
from tasks import harness
from tasks.backends.base import Budget, Fitting, Given, Log, ReadyEntry
from tasks.backends.conversation import converse, hear_import, variables_of
from tasks.sandbox.contention import Contention
from tasks.sandbox.locks import KeepGoing
from tasks.sandbox.output import Output
from tasks.sandbox.plan import THREAD_COUNTS, Breach
from tasks.settings import MB, BuildSettings

WARNING = "Entries run in this Python, with your rights and no sandbox. That is only for code that you trust."
_TICK = 0.1
_SEND_SECONDS = 600


@contextmanager
def open_here(
    folder: Path,
    module: str,
    settings: BuildSettings,
    *,
    cores: int = 1,
    preload: Sequence[str] = (),
    python_path: Sequence[str] = (),
    interactive: bool = False,
) -> Iterator[ReadyEntry]:
    """An `interactive` run has the terminal, and no time limit once it has entered the debugger."""
    variables = os.environ | dict.fromkeys(THREAD_COUNTS, str(cores))
    variables |= {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"}
    variables |= {} if interactive else {"PYTHONBREAKPOINT": "0"}
    # Each run has a working folder of its own, so these must not be relative.
    paths = [*python_path, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
    script = Path(harness.__file__).with_name("srarena_forks.py")
    control, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, script, str(theirs.fileno()), *preload],
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=variables,
        )
    with server, control:
        yield _EntryHere(control, folder, module, settings, interactive)


class _EntryHere(ReadyEntry):
    def __init__(
        self, control: socket.socket, folder: Path, module: str, settings: BuildSettings, interactive: bool
    ) -> None:
        self._control, self._folder, self._settings = control, folder.resolve(), settings
        self._job = {"module": module, "interactive": interactive}

    def describe(self) -> dict[str, Any]:
        with self._started("import", {}, None) as run:
            return hear_import(run, self._settings.import_seconds) | {"folder": run.folder}

    def fit(self, given: Given, budget: Budget, keep_going: KeepGoing, log: Log | None) -> Fitting:
        fitting = Fitting()
        with self._started("run", variables_of(given, budget), given.keep_files_in, log) as run:
            done = converse(run, fitting, given, budget, self._settings.import_seconds)
            died = not done and "error" not in fitting.replies and run.ended
        fitting.log = run.output.text()
        if died:
            fitting.exit_code = run.exit_code
            fitting.signal_name = signal.Signals(-run.exit_code).name if run.exit_code < 0 else None
            if fitting.signal_name in ("SIGKILL", "SIGTERM"):
                time.sleep(1)  # whoever is ending the whole study gets to us before this counts as a crash
        elif not done and "error" not in fitting.replies:
            fitting.breach = Breach.TIME
        return fitting

    @contextmanager
    def _started(
        self, mode: str, variables: Mapping[str, str], kept: Path | None, log: Log | None = None
    ) -> Iterator["_Run"]:
        with ExitStack() as exits:
            scratch = Path(exits.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            # Of links, so that runs side by side do not write over each other's files.
            (folder := scratch.resolve() / "entry").mkdir()
            for path in self._folder.iterdir():
                (folder / path.name).symlink_to(path)
            printed = exits.enter_context((scratch / "log").open("ab+"))
            variables = {**variables, "SRARENA_OUTPUT": str(kept or scratch / "output")}
            job = self._job | {"mode": mode, "folder": str(folder), "variables": variables}
            channel, theirs = socket.socketpair()
            exits.enter_context(channel)
            with theirs:
                output = 2 if self._job["interactive"] else printed.fileno()
                run = _Run(self._ask(json.dumps(job).encode(), theirs.fileno(), output), channel, folder, log)
            try:
                yield run
            finally:
                run.exit_code = self._ask(b".")
            run.read_output(printed)

    def _ask(self, message: bytes, *descriptors: int) -> int:
        try:
            socket.send_fds(self._control, [message], descriptors)
            return int(self._control.recv(16, socket.MSG_WAITALL))
        except (OSError, ValueError):
            raise PortalFault("The process that starts the runs has ended.") from None


class _Run:
    def __init__(self, pid: int, channel: socket.socket, folder: Path, log: Log | None) -> None:
        self.sender_pid, self.folder, self.output, self.exit_code = pid, str(folder), Output(log), 0
        self._process, self._channel = psutil.Process(pid), channel
        self._incoming, self._peak = bytearray(), 0
        self._debugging = self._closed = False
        channel.settimeout(_SEND_SECONDS)

    @property
    def ended(self) -> bool:
        """It stays a zombie until we ask for its exit code."""
        if self._closed:
            time.sleep(_TICK)  # its socket closes just before it is gone
        return not self._process.is_running() or self._process.status() == psutil.STATUS_ZOMBIE

    def send(self, data: bytes) -> None:
        with suppress(OSError):
            self._channel.sendall(data)

    def receive(self, deadline: float) -> bytes | None:
        while (line := self._next_line(deadline)) == b"debugging":
            self._debugging = True
        return line

    def contention(self) -> Contention:
        """It is pinned to no core, so there is none to measure."""
        return Contention()

    def cpu_seconds(self) -> float:
        return sum(sum(times[:4]) for times in self._of_each("cpu_times"))

    def peak_memory_mb(self) -> float:
        self._peak = max(self._peak, sum(memory.rss for memory in self._of_each("memory_info")))
        return self._peak / MB

    def read_output(self, printed: IO[bytes]) -> None:
        printed.seek(0)
        while data := printed.read(MB):
            self.output.add(data)
        self.output.close()

    def _next_line(self, deadline: float) -> bytes | None:
        searched = 0
        with selectors.DefaultSelector() as selector:
            selector.register(self._channel, selectors.EVENT_READ)
            while (end := self._incoming.find(b"\n", searched)) < 0:
                searched, left = (
                    len(self._incoming),
                    _TICK if self._debugging else deadline - time.monotonic(),
                )
                if selector.select(max(0, min(left, _TICK))):
                    if not self._read():
                        return None
                elif left <= 0 or self.ended:
                    return None
                else:
                    self.peak_memory_mb()
        line = bytes(self._incoming[:end])
        del self._incoming[: end + 1]
        return line

    def _read(self) -> bool:
        data = b""
        with suppress(OSError):
            data = self._channel.recv(MB)
        self._incoming += data
        self._closed = not data
        return bool(data)

    def _of_each(self, reading: str) -> Iterator[Any]:
        with suppress(psutil.Error):
            for process in (self._process, *self._process.children(recursive=True)):
                with suppress(psutil.Error):
                    yield getattr(process, reading)()
