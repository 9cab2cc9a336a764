"""Makes those runs of a study that have no result. Any number of workers may share its folder."""

import json
import os
import shutil
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from app.datasets.sources import load_problem
from app.exports.versions import scorer_versions
from app.faults import PortalFault, Refusal
from app.formats.results.srbench_2022 import write_result
from app.formats.results.study import StudyEntry, StudyPlan, StudyRun
from app.judging.judged_run import Measuring
from app.judging.protocol import under_protocol
from app.judging.rule_sets import rule_set
from app.judging.scoring import warm_up
from app.studies.entries import source_of
from app.studies.files import claimed, whole
from app.studies.own_packages import hash_of
from app.studies.sources import opened
from tasks.backends.base import Budget, ReadyEntry
from tasks.judge import Verdict, judge
from tasks.settings import BuildSettings

DATA = "data"


class Worker:
    def __init__(self, out: Path, plan: StudyPlan, cpus: Sequence[int]) -> None:
        self.out, self.plan, self.cpus = out, plan, tuple(cpus)
        self.rules, self.settings = rule_set(plan.rules), BuildSettings()
        self._ready: dict[tuple[str, bool], ReadyEntry] = {}
        self._exits = ExitStack()

    def work(self, only: Collection[str] | None = None) -> None:
        """The second pass waits for the runs that others hold, since those may be killed."""
        if self.rules.size != "smaller":
            warm_up()
        with self._exits:
            for wait in (False, True):
                for run in self.plan.runs():
                    if (only is None or run.path in only) and not (self.out / run.path).exists():
                        with claimed(self.out, run.path, wait) as mine:
                            if mine and not (self.out / run.path).exists():
                                self._make(run)

    def _make(self, run: StudyRun) -> None:
        track, spec, path = self.plan.track, run.dataset, self.out / run.path
        tables = {role: self.out / DATA / name for role, name in self.plan.tables[spec.problem].items()}
        drawn = load_problem(spec, tables, run.seed)
        problem = under_protocol(drawn, track.protocol(spec.target_noise), self.rules, run.seed)
        budget = Budget(
            track.seconds_for(len(drawn.y_train)), track.grace_seconds, track.memory_mb, self.cpus
        )
        files = path.with_suffix(".files")
        shutil.rmtree(files, ignore_errors=True)  # of a try that was cut short
        verdict = judge(
            self._opened(run.entry),
            problem,
            run.seed,
            budget,
            self.rules,
            self.settings,
            measuring=Measuring(track.criteria, self.plan.watts_per_core),
            parameters=run.entry.parameters,
            keep_files_in=files,
        )
        for own, known in run.entry.own_code.items():
            if hash_of(Path(own)) != known:
                raise Refusal(f"{own} has changed during the study. The same command starts on the new code.")
        with suppress(OSError):
            files.rmdir()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".log").write_text(verdict.log, "utf-8")
        with whole(path) as partial:
            partial.write_bytes(self._result(run, verdict))

    def _opened(self, entry: StudyEntry) -> ReadyEntry:
        if (key := (entry.digest, entry.here)) not in self._ready:
            how = {"cores": len(self.cpus), "preload": entry.preload}
            ready = opened(source_of(entry, self.out), self.settings, lambda _: None, **how)
            self._ready[key], packages = self._exits.enter_context(ready)
            if not entry.here and packages != entry.packages:
                raise Refusal(
                    f"On this machine, {entry.name} was built with other packages than the study has."
                )
        return self._ready[key]

    def _result(self, run: StudyRun, verdict: Verdict) -> bytes:
        score, details = verdict.score, verdict.score.details if verdict.score else {}
        more: dict[str, Any] = {
            "outcome": verdict.outcome,
            "data_seed": run.seed,
            "rules_version": self.rules.version,
            "scorer": scorer_versions(),
            "message": verdict.message,
            "warnings": verdict.warnings,
            "scored_formula": details.get("formula"),
            "cpu_seconds": verdict.cpu_seconds,
            "memory_mb": verdict.memory_mb,
            **{name: getattr(score, name, None) for name in ("nodes", "agrees", "simplified")},
            **{name: details[name] for name in ("tuning_seconds", "size_from") if name in details},
            "params": details.get("parameters", {}) | run.entry.parameters,
        }
        return write_result(
            run.entry.name,
            run.dataset.name,
            run.seed,
            score=score,
            task=run.dataset.task,
            formula=(verdict.answer.formula or None) if verdict.answer else None,
            seconds=verdict.seconds,
            trial=run.trial,
            more=more,
        )[1]


def _end_with_the_command() -> None:
    """It holds the other end of standard input, however it ends."""
    while os.read(0, 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    try:
        Worker(Path(job["out"]), StudyPlan.model_validate(job["plan"]), job["cpus"]).work()
    except (Refusal, PortalFault, OSError) as error:
        sys.exit(str(error))
