"""A submission's first job: build it, run the public check, and pack it for other workers."""

import time
from dataclasses import asdict
from typing import Any

from app.formats.entries.entry import read_entry
from app.judging.rules import rule_set
from app.store.tables.submissions import Status, Submission
from app.pipeline.advance import build_record_of
from app.pipeline.score import record_preparation, report_preparation
from tasks.public_check import public_check
from tasks.environments.building import build_entry
from tasks.environments.cache import use_build
from tasks.environments.failures import Failure
from tasks.environments.packing import pack_build
from tasks.heartbeat import LeaseHeartbeat
from tasks.judge import Verdict
from tasks.worker_settings import WorkerSettings

_KEPT_CHARACTERS = 150_000  # of the log's beginning, and as many of its end


class _LiveLog:
    """Collects the log, and shows it to the team at each beat of the lease."""

    def __init__(self, hold: LeaseHeartbeat) -> None:
        self._hold = hold
        self.text = self._shown = ""
        hold.on_beat = self._show

    def write(self, lines: str) -> None:
        text = self.text + lines
        if len(text) > 2 * _KEPT_CHARACTERS:
            text = f"{text[:_KEPT_CHARACTERS]}\n[... left out ...]\n{text[100 - _KEPT_CHARACTERS :]}"
        self.text = text

    def _show(self) -> None:
        if (text := self.text) != self._shown:
            with self._hold.portal.work() as work:
                report_preparation(work, self._hold.job, log=text)
            self._shown = text


def prepare(hold: LeaseHeartbeat, settings: WorkerSettings) -> None:
    portal, job = hold.portal, hold.job
    with portal.work() as work:
        submission = work.get(Submission, job.subject_id)
        rules = rule_set(submission.competition.settings.rules)
        # The time tells this portal's teams from those of another that shares the cache.
        owner = f"{submission.team_id}:{submission.team.created_at.isoformat()}"
        warnings = build_record_of(work, submission).warnings
        tracks = [track.settings for track in submission.competition.tracks]
        report_preparation(work, job, Status.BUILDING)
    log = _LiveLog(hold)

    def end(failed: Status | None, **fields: Any) -> None:
        hold.store(lambda work: record_preparation(work, job, failed, log=log.text, **fields))

    assert submission.archive is not None
    began = time.monotonic()
    with portal.scratch() as scratch:
        portal.blobs.copy(submission.archive, scratch / "entry.zip")
        # It was admitted, and the portal's zip of it may be larger than what was uploaded.
        roomy = settings.model_copy(update={"max_upload_mb": 2 * settings.max_unpacked_mb})
        entry = read_entry(scratch / "entry.zip", scratch / "entry", roomy)
        build = build_entry(entry, owner, settings, log.write, hold.wanted)
    if isinstance(build, Failure):
        return end(Status.BUILD_FAILED, failure=asdict(build))

    facts = {"build_key": build.key, "packages": build.packages, "build_seconds": time.monotonic() - began}
    with use_build(settings, build.key) as built:
        hold.store(lambda work: report_preparation(work, job, Status.CHECKING, **facts))
        check = public_check(
            built,
            rules,
            settings,
            log.write,
            hold.wanted,
            settings.check_cpus,
            run_seconds=max((step.seconds for track in tracks for step in track.budget), default=0),
            run_grace_seconds=max((track.grace_seconds for track in tracks), default=0),
        )
        found = {"check": _shown(check.verdict), "warnings": [*warnings, *check.warnings]}
        if check.failure:
            return end(Status.CHECK_FAILED, failure=asdict(check.failure), **found)
        manifest = hold.persist(lambda: pack_build(settings, build.key, portal.blobs.put, portal.blobs.has))
    return end(None, manifest=manifest, **found)


def _shown(verdict: Verdict) -> dict[str, Any]:
    shown = {"outcome": verdict.outcome, "formula": verdict.answer and verdict.answer.formula}
    if score := verdict.score:
        facts = {name: getattr(score, name) for name in ("r2", "nodes", "simplicity", "agrees")}
        return shown | facts | {"mathml": score.details.get("mathml")}
    return shown
