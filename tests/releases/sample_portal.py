"""Fills the small portal from which a release's samples are taken. It runs on that release's code."""

import runpy
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from app.competitions.datasets import problem_of
from app.competitions.visibility import view_competition
from app.formats.results.srbench_2022 import write_result
from app.judging.answer import Answer
from app.judging.baseline import linear_baseline
from app.judging.outcomes import Outcome, Task
from app.judging.rule_sets import rule_set
from app.judging.score import Score
from app.leaderboard import trust
from app.leaderboard.imported import import_results
from app.pipeline.score import StoredSizes, record_run
from app.store.tables.competitions import Role, Staff, State, Team
from app.store.tables.results import Run
from tasks.judge import verdict_for
from tests.fixtures.exports import change, write_table
from tests.fixtures.portal import CURVE, PLANE, REGRESSOR, Factory, entry_files, write_files

# Long ago, so that the frozen board is frozen whenever the tests run.
START = datetime(2025, 3, 1, tzinfo=UTC)
FIXED = """\
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Fixed(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        x1, x2 = np.asarray(X)[:, :2].T
        return {values}


est = Fixed()


def model(est, X):
    return "{formula}"
"""
# An entry's name: the formula that it prints, and the code of its predictions.
METHODS = {
    "Exact": ("x1**2 + sin(x2)", "x1**2 + np.sin(x2)"),
    "Wordy": ("x1*(x1 + 1) - x1 + 0.8*x2", "x1**2 + 0.8 * x2"),
    "Fragile": ("x1**2 + x2/3", "x1**2 + x2 / 3"),
    "Dialect": ("np.float64(1.0)*x1**2 + np.float64(0.4)*x2", "x1**2 + 0.4 * x2"),
    "Protected": ("Piecewise((x1**3/x1, Abs(x1) > 0.001), (0, True)) + 0.5*x2", "x1**2 + 0.5 * x2"),
}
# The runs that gave no answer, by entry, dataset and trial.
FAILURES = {("Fragile", "curve", 1): Outcome.CRASHED, ("Fragile", "noisy", 0): Outcome.TIMED_OUT}
DATASETS = [
    {"name": "curve", "generate": CURVE, "task": "solution", "group": "Exact"},
    {"name": "plane", "generate": PLANE, "task": "absence", "group": "Exact"},
    {"name": "noisy", "generate": CURVE | {"noise": 0.1}, "task": "accuracy", "difficulty": "hard"},
]


def day(number):
    return START + timedelta(days=number)


def files_of(name):
    if name not in METHODS:
        return entry_files(name, REGRESSOR)
    formula, values = METHODS[name]
    return entry_files(name, FIXED.format(formula=formula, values=values))


class SampleMaker(Factory):
    """Fits each entry in this process, because a real build holds third-party files and their addresses."""

    def do(self, work, job, *_):
        if job.kind not in ("run", "score"):
            return super().do(work, job)
        run = work.get(Run, job.subject_id)
        submission = run.evaluation.submission
        rules = rule_set(submission.competition.settings.rules)
        problem = problem_of(self.portal, run.dataset, run.data_seed)
        if submission.team.kind == "baseline":
            score = linear_baseline(problem, rules)
            return record_run(work, job, Outcome.FINISHED, score, None, formula=score.details["formula"])
        if failure := FAILURES.get((submission.name, run.dataset.spec.name, run.trial)):
            return record_run(work, job, failure, None, 20.0, message="It gave no formula.", log="Fitting.\n")
        answer = _answer(submission.name, problem, rules)
        verdict = verdict_for(answer, problem, rules, StoredSizes(self.portal))
        detail = {"formula": answer.formula, "answer": work.blobs.put_bytes(answer.to_bytes())}
        message = "\n".join(filter(None, (verdict.message, *verdict.warnings)))
        return record_run(work, job, verdict.outcome, verdict.score, 1.5, message=message, **detail)

    def enter(self, competition, name, now, user=None):
        submission = self.submission(competition, user or self.user(f"Team {name}"), files_of(name), now)
        self.work_off(now=now)
        return submission


def fill(portal, folder):
    """Makes the competitions `cup`, `classic` and `imported`, and returns their organizer."""
    factory = SampleMaker(portal)
    host = factory.user("Olga Organizer", is_host=True)
    _revealed_cup(factory, host, folder)
    _frozen_classic(factory, host)
    _imported(portal, host, folder / "results")
    factory.work_off(now=day(30))
    return host


def _answer(name, problem, rules):
    with tempfile.TemporaryDirectory() as folder:
        entry = runpy.run_path(str(write_files(Path(folder), files_of(name)) / "regressor.py"))
    train, test = (pd.DataFrame(x, columns=problem.features) for x in (problem.x_given, problem.x_test))
    train = train.fillna(train.mean())
    est = entry["est"].fit(train, problem.y_train)
    tested = None if rules.accuracy_from_formula else est.predict(test)
    return Answer(entry["model"](est, train), est.predict(train), tested)


def _revealed_cup(factory, host, folder):
    table = {"name": "measured", "file": write_table(folder / "measured.csv").name}
    gaps = {"name": "gappy", "generate": CURVE, "task": "imputation", "gaps": 0.2}
    criteria = ["accuracy", "simplicity", "task", "hessian"]
    tracks = [
        {"slug": "gate", "title": "Gate", "kind": "qualification", "datasets": [table]},
        {"slug": "main", "title": "Main", "after": "gate", "trials": 3, "criteria": criteria}
        | {"datasets": [*DATASETS, gaps]},
        {"slug": "real", "title": "Real", "datasets": [table | {"task": "trust"}]},
    ]
    cup = factory.competition(
        host, folder=folder, title="Sample Cup", tracks=tracks, closes=day(10), late_entries=True
    )
    change(factory.portal, cup, secret_seed="the sample's seed")
    member = factory.user("Team Exact")
    factory.enter(
        cup, "Line", day(1), member
    )  # it does not qualify, and its team's next entry takes its place
    shared = factory.enter(cup, "Exact", day(2), member)
    change(factory.portal, Team(id=shared.team_id), shares_code=True)
    factory.enter(cup, "Fragile", day(3))
    factory.enter(cup, "Dialect", day(4))
    factory.enter(cup, "Wordy", day(5))
    factory.enter(cup, "Guest", day(6), host)
    for number, expert in enumerate([factory.user(f"Expert {letter}") for letter in "AB"]):
        with factory.portal.work(day(7)) as work:
            work.add(Staff(competition_id=cup.id, user_id=expert.id, role=Role.EXPERT))
            viewer = view_competition(work, expert, "cup")
            for place, item in enumerate(trust.to_rate(work, viewer)):
                trust.rate(work, viewer, item.dataset.id, item.key, 1 + (place + 2 * number) % 5)
    factory.enter(cup, "Protected", day(11))
    change(factory.portal, cup, state=State.REVEALED)


def _frozen_classic(factory, host):
    track = {"slug": "main", "title": "Main", "trials": 2, "aggregate": "harmonic", "datasets": DATASETS}
    fields = {"rules": "srbench-2022", "board": "frozen", "freezes": day(20), "tracks": [track]}
    classic = factory.competition(host, slug="classic", title="Sample Classic", **fields)
    change(factory.portal, classic, secret_seed="another seed")
    for number, name in {15: "Line", 16: "Fragile", 17: "Dialect", 21: "Exact"}.items():
        factory.enter(classic, name, day(number))


def _imported(portal, host, folder):
    folder.mkdir()
    for entry, r2, simplicity in ("first", 0.9, -1.5), ("second", 0.7, -1.0), ("third", 0.5, -2.0):
        score = Score(r2, 5, simplicity, task_score=r2)
        name, content = write_result(entry, "wind", 1, score=score, task=Task.ACCURACY, formula="x1")
        (folder / name).write_bytes(content)
    with portal.work(day(25)) as work:
        import_results(work, host, folder, "imported", "Sample Import")
