"""The portal's back end: builds a conda environment, and fits the entry in a bubblewrap sandbox."""

import json
import math
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from app.faults import PortalFault
from app.formats.entries.entry import Entry
from app.judging.imputation import mean_filled
from app.judging.problem import Floats
from tasks.backends.base import Backend, Budget, Fitting, Given, Log, ReadyEntry
from tasks.environments.building import Build, build_entry
from tasks.environments.cache import BuiltEntry, use_build
from tasks.environments.failures import Failure
from tasks.environments.packing import pack_build, unpack_build
from tasks.sandbox.locks import KeepGoing, always
from tasks.sandbox.meter import kills_for_memory
from tasks.sandbox.plan import HARNESS, Breach, Plan, SandboxLimits, explain_breach
from tasks.sandbox.replies import parse_reply
from tasks.sandbox.running import Sandbox, start_sandbox
from tasks.settings import BuildSettings

if TYPE_CHECKING:
    from app.store.blobs import Blobs

_BYTES_A_NUMBER = 26
_SHARE_OF_GRACE = 0.9
_WITH_FORMULA = ("formula", "train_rows", "x_mean", "x_scale", "y_mean", "y_scale", "imputed")
_WITH_TUNED = ("tuned", "tuning_warning")
_AFTER_FORMULA = ("train_predictions", "test_predictions", "complexity")
_WITH_ERROR = ("error", "kind", "stage", "fault", "fault_name")


class Bubblewrap(Backend):
    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings

    def build(self, entry: Entry, owner: str, log: Log, keep_going: KeepGoing = always) -> Build | Failure:
        return build_entry(entry, owner, self._settings, log, keep_going)

    @contextmanager
    def open(self, key: str) -> Iterator[ReadyEntry]:
        with use_build(self._settings, key) as built:
            yield _SandboxedEntry(built, self._settings)

    def pack(self, key: str, blobs: "Blobs") -> dict[str, Any]:
        return pack_build(self._settings, key, blobs.put, blobs.keep)

    def unpack(self, manifest: dict[str, Any], blobs: "Blobs", keep_going: KeepGoing) -> None:
        unpack_build(self._settings, manifest, blobs.copy, keep_going)


class _SandboxedEntry(ReadyEntry):
    def __init__(self, built: BuiltEntry, settings: BuildSettings) -> None:
        self._built, self._settings = built, settings
        self.imputes = built.imputes

    def fit(self, given: Given, budget: Budget, keep_going: KeepGoing, log: Log | None) -> Fitting:
        built, settings, fitting = self._built, self._settings, Fitting()
        limits = SandboxLimits(budget.memory_mb, settings.run_disk_mb, budget.cpus)
        variables = {
            "SRARENA_TIME_LIMIT": str(_plain_number(budget.seconds)),
            "SRARENA_SEED": str(given.seed),
            "PYTHONHASHSEED": str(given.seed),
        }
        plan = Plan(f"exec python {HARNESS}/run_entry.py run {built.module}", built.layers, limits, variables)
        kills_before = kills_for_memory()
        with start_sandbox(plan, settings, keep_going, log) as sandbox:
            tested = 0 if given.x_test is None else len(given.x_test)
            imputed = given.x.size if np.isnan(given.x).any() else 0
            sandbox.max_reply_bytes += _BYTES_A_NUMBER * (imputed + 2 * sum(given.x.shape) + tested)
            done = _converse(sandbox, fitting, given, budget, settings.import_seconds)
            sandbox.stop(None if done or "error" in fitting.replies else Breach.TIME)
            fitting.breach = sandbox.breach if done else sandbox.last_breach()
        fitting.exit_code, fitting.signal_name = sandbox.exit_code, sandbox.signal_name()
        killed = not done and fitting.signal_name == "SIGKILL" and fitting.breach is None
        if killed and kills_for_memory() > kills_before:
            raise PortalFault("The worker's machine ran out of memory, and the kernel ended the run.")
        if fitting.breach:
            fitting.breach_reason = explain_breach(fitting.breach, limits, settings)
        fitting.log = sandbox.output.text()
        return fitting


def _converse(
    sandbox: Sandbox, fitting: Fitting, given: Given, budget: Budget, import_seconds: float
) -> bool:
    """Gives the entry its rows, keeps its time, and collects its replies. Says whether all of them came."""
    replies = fitting.replies

    def hear(awaited: str, deadline: float, kept: Sequence[str]) -> bool:
        ends = {awaited, "error", *({"formula"} & {*kept})}
        while ends.isdisjoint(replies):
            if (line := sandbox.receive(deadline)) is None:
                break
            reply = parse_reply(line)
            replies.update({name: reply[name] for name in (*kept, *_WITH_ERROR) if name in reply})
        return awaited in replies

    # The import has its own allowance. It sees no row, so the entry gains nothing by being slow there.
    if not hear("ready", time.monotonic() + import_seconds, ("ready", "warnings")):
        return False
    try:
        harness = psutil.Process(sandbox.sender_pid)
    except psutil.NoSuchProcess:
        harness = None
    uncounted_cpu = sandbox.cpu_seconds()
    sandbox.send(_job(given, budget) + _raw(given.x) + _raw(given.y))
    fitting.started, began = True, time.monotonic()
    if given.setup.tuning != "none":
        hear("tuning", began + budget.seconds, ("tuning", *_WITH_FORMULA))
        if replies.get("tuning") is True:
            # What the search takes beyond its own time comes out of the budget.
            allowed, tuning_began = _tuning_seconds(given, budget), time.monotonic()
            cpu_before = sandbox.cpu_seconds()
            hear("tuned", began + allowed + budget.seconds, (*_WITH_TUNED, *_WITH_FORMULA))
            spent = time.monotonic() - tuning_began
            fitting.tuning_seconds = min(spent, allowed)
            began += fitting.tuning_seconds
            uncounted_cpu += (sandbox.cpu_seconds() - cpu_before) * allowed / max(spent, allowed)
    last_call = began + budget.seconds + budget.grace_seconds

    # SRBench's methods look at their clocks between long steps, and lose everything to an interruption.
    overrun = _SHARE_OF_GRACE * budget.grace_seconds if given.takes_srbench_methods else 0
    if not hear("formula", began + budget.seconds + overrun, _WITH_FORMULA) and "error" not in replies:
        fitting.alarmed = not sandbox.ended
        # From outside, so that an entry which sets an alarm of its own does not cancel this one.
        if harness and fitting.alarmed:
            with suppress(psutil.NoSuchProcess):
                harness.send_signal(signal.SIGALRM)
        hear("formula", last_call, _WITH_FORMULA)
    fitting.seconds = time.monotonic() - began
    fitting.cpu_seconds = sandbox.cpu_seconds() - uncounted_cpu
    fitting.memory_mb = sandbox.peak_memory_mb()
    if "formula" not in replies:
        return False
    # The formula is settled: nothing that the entry says after it has seen test features can replace it.
    if given.x_test is not None:
        sandbox.send(_raw(given.x_test))
    return hear("train_predictions", last_call, _AFTER_FORMULA)


def _job(given: Given, budget: Budget) -> bytes:
    gaps = np.isnan(given.x)
    means = mean_filled(given.x)[gaps.argmax(axis=0), np.arange(gaps.shape[1])] if gaps.any() else np.empty(0)
    job = {
        "features": list(given.features),
        "rows": len(given.y),
        "test_rows": 0 if given.x_test is None else len(given.x_test),
        "means": means.tolist(),  # what each column's gaps get where the entry has no `impute`
        "seed": given.seed,
        "seconds": _plain_number(budget.seconds),
        "check": given.is_check,
        "srbench": given.takes_srbench_methods,
        "scaling": given.setup.scaling,
        "y_scaling": given.setup.y_scaling,
        "tuning": given.setup.tuning,
        "tuning_seconds": _tuning_seconds(given, budget),
    }
    return json.dumps(job).encode() + b"\n"


def _tuning_seconds(given: Given, budget: Budget) -> float:
    return given.setup.tuning_budgets * budget.seconds


def _raw(values: Floats) -> bytes:
    return np.asarray(values, dtype=np.float64).tobytes(order="C")


def _plain_number(seconds: float) -> int:
    """Entries read it with int(), and pass it to signal.alarm, where 0 means never."""
    return max(1, math.floor(seconds))
