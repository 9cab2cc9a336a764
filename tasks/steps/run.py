"""The jobs that end a run: in the sandbox, or by scoring alone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from app.competitions.datasets import problem_of
from app.judging.answer import Answer
from app.judging.baseline import linear_baseline
from app.judging.outcomes import Outcome
from app.judging.rules import rule_set
from app.store.tables.competitions import TeamKind
from app.store.tables.results import Run, RunDetail
from app.pipeline.advance import build_record_of
from app.pipeline.score import StoredSizes, record_run
from tasks.environments.cache import BuildMissing, BuiltEntry, use_build
from tasks.environments.packing import unpack_build
from tasks.heartbeat import LeaseHeartbeat
from tasks.judge import Budget, Verdict, judge, verdict_for
from tasks.worker_settings import WorkerSettings


class _HeldSizes:
    """Waits for the database, and stores nothing from a worker that was paused while it simplified."""

    def __init__(self, hold: LeaseHeartbeat) -> None:
        self._hold, self._stored = hold, StoredSizes(hold.portal)

    def get(self, key: str) -> dict[str, Any] | None:
        return self._hold.persist(lambda: self._stored.get(key))

    def put(self, key: str, value: dict[str, Any]) -> dict[str, Any]:
        return self._hold.persist(lambda: self._stored.put(key, value))


def run(hold: LeaseHeartbeat, settings: WorkerSettings) -> None:
    portal, job = hold.portal, hold.job
    with portal.work() as work:
        run = work.get(Run, job.subject_id)
        dataset, track = run.dataset, run.evaluation.track
        rules = rule_set(track.competition.settings.rules)
        manifest = build_record_of(work, run.evaluation.submission).manifest
    assert manifest is not None
    problem = problem_of(portal, dataset, run.data_seed)
    budget = Budget(job.budget_seconds, track.settings.grace_seconds, job.memory_mb, tuple(job.cpus))
    with _build_here(hold, settings, manifest) as built:
        verdict = judge(
            built, problem, run.entry_seed, budget, rules, settings, _HeldSizes(hold), hold.wanted
        )
    answer, detail = verdict.answer, {"log": verdict.log}
    if answer:
        detail |= {
            "formula": answer.formula,
            "answer": hold.persist(lambda: portal.blobs.put_bytes(answer.to_bytes())),
        }
    _record(hold, verdict, verdict.seconds, **detail)


def score(hold: LeaseHeartbeat, _settings: WorkerSettings) -> None:
    """A run of the baseline, or a stored answer scored again."""
    portal = hold.portal
    with portal.work() as work:
        run = work.get(Run, hold.job.subject_id)
        dataset, submission = run.dataset, run.evaluation.submission
        rules = rule_set(submission.competition.settings.rules)
        is_baseline = submission.team.kind == TeamKind.BASELINE
        stored = work.db.get(RunDetail, run.id)
    problem = problem_of(portal, dataset, run.data_seed)
    if is_baseline:
        scored = linear_baseline(problem, rules)
        _record(hold, Verdict(Outcome.FINISHED, score=scored), None, formula=scored.details.get("formula"))
    else:
        assert stored and stored.answer
        answer = Answer.from_bytes(portal.blobs.read(stored.answer))
        _record(hold, verdict_for(answer, problem, rules, _HeldSizes(hold)), None)


def _record(hold: LeaseHeartbeat, verdict: Verdict, seconds: float | None, **detail: Any) -> None:
    detail["message"] = "\n".join(filter(None, (verdict.message, *verdict.warnings)))
    hold.store(lambda work: record_run(work, hold.job, verdict.outcome, verdict.score, seconds, **detail))


@contextmanager
def _build_here(
    hold: LeaseHeartbeat, settings: WorkerSettings, manifest: dict[str, Any]
) -> Iterator[BuiltEntry]:
    """The very build that passed the check: fetched where this machine lacks it, and never made again."""
    with ExitStack() as stack:
        try:
            built = stack.enter_context(use_build(settings, manifest["key"]))
        except BuildMissing:
            unpack_build(settings, manifest, hold.portal.blobs.copy, hold.wanted)
            built = stack.enter_context(use_build(settings, manifest["key"]))
        yield built
