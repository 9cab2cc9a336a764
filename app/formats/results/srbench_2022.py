"""Result files as the 2022 SRBench archive has them: one JSON file a run."""

import hashlib
import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app.faults import Refusal, TooLarge
from app.formats.unpacking import MB, Limits, folder_members
from app.formats.uploads import Upload, unpack
from app.judging.criteria import CRITERIA
from app.judging.outcomes import Task
from app.judging.ranking.run_records import RunRecord
from app.judging.score import Score
from app.judging.tasks import TASKS

LIMITS = Limits(packed_mb=500, unpacked_mb=2048, files=100_000)
MAX_RESULT_MB = 10
MAX_RUNS = 1_000_000
ARCHIVE_MANIFEST = "srarena-archive.json"
_TASKS = {
    "exact_formula": Task.SOLUTION,
    "featureselection": Task.ABSENCE,
    "localopt": Task.ABSENCE,
    "extrapolation": Task.ACCURACY,
    "noise": Task.ACCURACY,
}
# Each trial had its own draw of a synthetic dataset, with the draw's seed in front of the name.
_SYNTHETIC = re.compile(rf"\d+_(?P<name>(?P<task>{'|'.join(_TASKS)})_[a-z]+)_data")
_ERRORS = tuple(f"{measure}_{part}" for part in ("train", "test") for measure in ("mse", "mae", "r2"))


@dataclass(frozen=True, slots=True)
class ImportedRun(RunRecord):
    formula: str | None = None  # a stranger's text, never parsed here
    seed: int | None = None
    seconds: float | None = None


def read_results(source: Upload) -> list[ImportedRun]:
    """The runs in a folder (at any depth), an archive or loose files.

    A run that failed left no file in 2022, so an entry with fewer runs on a dataset than another entry
    gets failed ones for the difference.
    """
    if isinstance(source, Path) and source.is_dir():
        return _read_folder(source)
    with tempfile.TemporaryDirectory() as scratch:
        unpack(source, Path(scratch), LIMITS)
        return _read_folder(Path(scratch))


def read_result(content: bytes, name: str) -> tuple[ImportedRun, dict[str, Any]]:
    """One file's run, and all its fields."""
    fields = _load(content, name)
    return _run(fields, name), fields


def write_result(
    entry: str,
    dataset: str,
    seed: int,
    *,
    score: Score | None,
    task: str | None = None,
    formula: str | None = None,
    seconds: float | None = None,
    trial: int | None = None,
    more: Mapping[str, Any] | None = None,
) -> tuple[str, bytes]:
    """A file name and its content. Without a score the run is a failed one.

    `task`, `task_score`, `hessian`, `scores`, `trial` and `more` are ours, which the 2022 scripts ignore.
    """
    fields: dict[str, Any] = {"dataset": dataset, "algorithm": entry, "params": {}, "random_state": seed}
    fields |= {"time_time": seconds, "symbolic_model": formula}
    fields |= {name: score.details.get(name) if score else None for name in _ERRORS}
    fields |= {"simplicity": None, "task": task, "trial": trial}
    if score:
        fields |= {"r2_test": score.r2, "simplicity": score.simplicity}
        fields |= {"task_score": score.task_score, "hessian": score.hessian, "scores": score.more_scores}
        if task == Task.SOLUTION:
            fields["symbolic_equivalence"] = {"equivalent": bool(score.task_score)}
        elif task == Task.ABSENCE:
            fields["feature_absence_score"] = score.task_score
        elif task == Task.ACCURACY:
            fields["accuracy"] = round(score.r2, 3)
    name = f"{_file_word(dataset)}_{_file_word(entry)}_{seed}.json"
    return name, json.dumps({**fields, **(more or {})}, indent=4).encode()


def _file_word(text: str) -> str:
    word = re.sub(r"[^A-Za-z0-9_-]+", "-", text)[:80].strip("-")
    return word if word == text else f"{word}-{hashlib.sha256(text.encode()).hexdigest()[:8]}".lstrip("-")


def _read_folder(folder: Path) -> list[ImportedRun]:
    found: dict[tuple[Any, ...], tuple[str, ImportedRun]] = {}
    if any(folder.glob(ARCHIVE_MANIFEST)) or any(folder.glob(f"*/{ARCHIVE_MANIFEST}")):
        raise Refusal("This is a whole results archive. Give the folder of one track, under results/.")
    for member in folder_members(folder):
        if not member.name.lower().endswith(".json") or not (folder / member.name).is_file():
            continue
        if (folder / member.name).stat().st_size > MAX_RESULT_MB * MB:
            raise TooLarge(f"{member.name} is larger than {MAX_RESULT_MB} MB, so it is no result file.")
        run, fields = read_result((folder / member.name).read_bytes(), member.name)
        key = (run.entry, run.dataset, run.trial, fields["dataset"], run.seed or 0)
        if key in found:
            raise Refusal(
                f"{member.name} and {found[key][0]} hold the same entry, dataset and seed. Keep one."
            )
        found[key] = member.name, run
    if not found:
        raise Refusal("There are no result files (.json) here.")

    runs, counts = [], Counter[tuple[str, str]]()
    most: dict[str, int] = {}
    for _, (_, run) in sorted(found.items()):
        runs.append(replace(run, trial=counts[run.entry, run.dataset]))
        counts[run.entry, run.dataset] += 1
        most[run.dataset] = max(most.get(run.dataset, 0), counts[run.entry, run.dataset])
    entries = sorted({run.entry for run in runs})
    if len(entries) * sum(most.values()) > MAX_RUNS:
        raise TooLarge(f"Entries times datasets times trials is more than the limit of {MAX_RUNS:,} runs.")
    tasks = {run.dataset: run.task for run in runs if run.task}
    return runs + [
        ImportedRun(entry, dataset, trial, tasks.get(dataset))
        for entry in entries
        for dataset, trials in most.items()
        for trial in range(counts[entry, dataset], trials)
    ]


def _load(content: bytes, name: str) -> dict[str, Any]:
    try:
        fields = json.loads(content)
    except json.JSONDecodeError as error:
        raise Refusal(f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise Refusal(f"{name} is not JSON text that can be read.") from None
    for key in ("algorithm", "dataset"):
        text = fields.get(key) if isinstance(fields, dict) else None
        if not (
            isinstance(text, str) and 0 < len(text.strip()) <= 300 and " ".join(text.split()).isprintable()
        ):
            raise Refusal(f"{name} is not a 2022 result file: it gives no name under '{key}'.")
    return fields


def _run(fields: dict[str, Any], name: str) -> ImportedRun:
    def value(key: str, among: Mapping[str, Any] = fields) -> float | None:
        try:
            read = math.nan if among.get(key) is None else float(among[key])
        except (TypeError, ValueError, OverflowError):
            raise Refusal(f"{name}: '{key}' is not a number.") from None
        return read if math.isfinite(read) else None

    dataset, task, task_score = fields["dataset"].strip(), None, value("task_score")
    if "data_seed" not in fields and (synthetic := _SYNTHETIC.fullmatch(dataset)):
        dataset, task = synthetic["name"], _TASKS[synthetic["task"]]
    if "symbolic_equivalence" in fields:
        task = Task.SOLUTION
    elif "feature_absence_score" in fields:
        task, task_score = Task.ABSENCE, value("feature_absence_score")
    elif "accuracy" in fields:
        task = Task.ACCURACY  # its score is r2_test, which this field only rounds
    if fields.get("task") in list(TASKS):
        task = fields["task"]
    if task == Task.SOLUTION:
        verdict = fields.get("symbolic_equivalence")
        verdict = verdict.get("equivalent") if isinstance(verdict, dict) else verdict
        task_score = float(str(verdict).lower() in ("true", "1"))
    more = fields["scores"] if isinstance(fields.get("scores"), dict) else {}
    seed, formula = value("random_state"), fields.get("symbolic_model")
    return ImportedRun(
        entry=fields["algorithm"].strip(),
        dataset=dataset,
        trial=int(value("trial") or 0),
        task=task,
        r2=value("r2_test"),
        simplicity=value("simplicity"),
        task_score=task_score,
        hessian=value("hessian"),
        more_scores={key: value(key, more) for key in CRITERIA if key in more},
        formula=formula if isinstance(formula, str) else None,
        seed=None if seed is None else int(seed),
        seconds=value("time_time"),
    )
