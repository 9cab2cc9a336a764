"""A judged run of a linear model, beside importing its libraries in the same environment.

The import is timed inside a started sandbox, so the whole cost of starting one counts against the run.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from app.formats.entry import read_entry
from app.judging.rules import STANDARD
from app.judging.scoring import warm_up
from app.resources import EXAMPLES
from tasks.environments.building import Build, build_entry
from tasks.environments.cache import BuiltEntry, use_build
from tasks.judge import Budget, judge, public_problem
from tasks.sandbox.plan import Limits, Plan
from tasks.sandbox.running import start_sandbox
from tasks.settings import BuildSettings

PAIRS = 15
BUDGET = Budget(60, 10, 4096, (max(os.sched_getaffinity(0)),))


def import_seconds(built: BuiltEntry, settings: BuildSettings) -> float:
    script = 'TIMEFORMAT=%R; time python -c "import sklearn.linear_model, pandas"'
    with start_sandbox(Plan(script, built.layers, Limits(4096, 100, BUDGET.cpus)), settings) as sandbox:
        sandbox.receive(time.monotonic() + 120)
    return float(sandbox.output.text())


def run_seconds(built: BuiltEntry, settings: BuildSettings) -> float:
    began = time.perf_counter()
    with use_build(settings, built.key) as held:
        verdict = judge(held, public_problem(), 0, BUDGET, STANDARD, settings)
    assert verdict.answer and verdict.score, verdict.message
    verdict.answer.to_bytes()
    return time.perf_counter() - began


def main() -> None:
    settings = BuildSettings()
    with tempfile.TemporaryDirectory() as scratch:
        entry = read_entry(EXAMPLES / "entries" / "linear", Path(scratch) / "entry", settings)
        build = build_entry(entry, "benchmark", settings, lambda text: None)
    assert isinstance(build, Build), build
    warm_up()
    with use_build(settings, build.key) as built:
        pairs = [(import_seconds(built, settings), run_seconds(built, settings)) for _ in range(PAIRS)]
    imports, runs = zip(*pairs, strict=True)
    print(f"import {statistics.median(imports):.2f} s, judged run {statistics.median(runs):.2f} s")
    print(f"median ratio of {PAIRS} pairs: {statistics.median(run / bare for bare, run in pairs):.2f}")


if __name__ == "__main__":
    main()
