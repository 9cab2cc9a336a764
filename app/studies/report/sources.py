"""The results that a report is about: studies, a portal's archive, and published tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from app.datasets.noise_levels import problems_in
from app.datasets.tables import about
from app.faults import Refusal
from app.formats.results.archive import is_archive, open_archive, results_folder
from app.formats.results.collected import Results, of_study, without_rows
from app.formats.results.matching import match_datasets
from app.formats.results.protocol_text import protocol_of_track
from app.formats.results.published import read_published, require_rankable
from app.formats.results.srbench_2022 import ImportedRun, read_result
from app.formats.results.study import find_study
from app.judging.rule_sets import rule_set
from app.wording import listed


def results_at(path: Path, track: str | None) -> Results:
    if not path.exists():
        raise Refusal(f"There is no file or folder at {path}.")
    with about(path.name or str(path)):
        if path.is_dir() and (study := find_study(path)):
            return of_study(study)
        if is_archive(path):
            return _of_archive(path, track)
        raise Refusal("This is neither a study nor a results archive. Give others' results with --published.")


def joined(parts: Sequence[tuple[str, Results]]) -> Results:
    """An entry with the same code in several of them is one entry. Each has its folder's name."""
    first = parts[0][1]
    if len(parts) == 1:
        return first
    keys: dict[str, str] = {}
    entry_keys: dict[str, str | int] = {}
    whole = Results(first.rules, first.track, [])
    runs: dict[tuple[str, str], dict[object, ImportedRun]] = defaultdict(dict)
    for number, (label, part) in enumerate(parts):
        if part.rules != first.rules:
            raise Refusal(f"{label} was scored under {part.rules}, and {parts[0][0]} under {first.rules}.")
        for name, key in part.dataset_keys.items():
            if keys.setdefault(name, key) != key:
                raise Refusal(f"{label} ran {name} with other rows or settings than an earlier folder did.")
        names = {}
        for name in dict.fromkeys(run.entry for run in part.runs):
            identity = part.entry_keys.get(name, number)
            choices = (name, f"{name} ({label})", f"{name} ({number + 1})")
            names[name] = next(each for each in choices if entry_keys.setdefault(each, identity) == identity)
        for run in sorted(part.runs, key=lambda run: run.trial):
            own = runs[names[run.entry], run.dataset]
            trial = run.seed if part.entry_keys else run.trial
            if trial not in own or not own[trial].columns:
                own[trial] = replace(run, entry=names[run.entry])
        whole = replace(
            whole,
            protocols=[*whole.protocols, *part.protocols],
            marks={**whole.marks, **{names[name]: mark for name, mark in part.marks.items()}},
            unranked=whole.unranked | {names[name] for name in part.unranked},
            packages={**whole.packages, **{names[name]: each for name, each in part.packages.items()}},
        )
    problems = problems_in([spec for _, part in parts for spec in part.track.datasets])
    levels = sorted({level for _, part in parts for level in part.track.target_noise or [0]})
    # Studies are compared seed by seed. An archive's entries have the trials that they have.
    seeds = dict.fromkeys(run.seed for _, part in parts if part.entry_keys for run in part.runs)
    track = without_rows(first.track, datasets=problems, target_noise=levels if any(levels) else [])
    every = []
    for (entry, identity), spec in product(entry_keys.items(), track.datasets):
        own = runs[entry, spec.name]
        for number, which in enumerate(seeds if isinstance(identity, str) else list(own) or [0]):
            every.append(replace(own.get(which) or ImportedRun(entry, spec.name), trial=number))
    track.trials = 1 + max(run.trial for run in every)
    return replace(whole, track=track, runs=every, missing=sum(not run.columns for run in every))


def with_published(results: Results, path: Path) -> Results:
    with about(path.name):
        found = read_published(path)
        require_rankable(found, rule_set(results.rules))
        matched = match_datasets(found, results.track.datasets)
    taken, datasets = {run.entry for run in results.runs}, results.track.datasets
    methods = list(dict.fromkeys(run.entry for _, run in matched if run.scores))
    names = {name: f"{name} ({path.stem})" if name in taken else name for name in methods}
    runs = [
        replace(run, entry=names[run.entry], dataset=datasets[at].name)
        for at, run in matched
        if run.entry in names
    ]
    covered = len({run.dataset for run in runs if run.scores})
    said = (
        f"The results of {listed(methods)} are published ones, from {path.name}, on {covered} of the "
        f"{len(datasets)} datasets. They had their own budgets and machines."
    )
    marks = {**results.marks, **dict.fromkeys(names.values(), "published")}
    return replace(results, runs=results.runs + runs, marks=marks, protocols=[*results.protocols, said])


def _of_archive(path: Path, slug: str | None) -> Results:
    with open_archive(path) as archive:
        ranked = [key for key, (track, _) in archive.tracks.items() if track.kind == "ranked"]
        if (slug := slug or (ranked[0] if len(ranked) == 1 else None)) not in ranked:
            raise Refusal(f"Choose one of its ranked tracks with --track: {', '.join(ranked)}.")
        track, held = archive.tracks[slug]
        entries = [archive.entries[key] for key in held.entries]
        names = {each.label: spec.name for each, spec in zip(held.datasets, track.datasets, strict=True)}
        runs = []
        for entry in entries:
            for file in archive.results.get(results_folder(slug, entry.id), []):
                archive.require_intact(file)
                run = read_result(archive.read(file), file)[0]
                if run.dataset not in names:
                    raise Refusal(f"{file} is no run on a dataset of this track.")
                runs.append(replace(run, entry=entry.label, dataset=names[run.dataset]))
        if not runs:
            raise Refusal(f"The track {slug} has no runs.")
        run_here = [entry.label for entry in entries if not entry.source and not archive.manifest.imported]
        said = (
            [protocol_of_track(track, archive.spec.rules, run_here, archive.manifest.scorer)]
            if run_here
            else []
        )
        for title in dict.fromkeys(entry.source.title for entry in entries if entry.source):
            said.append(f"Published results are from {title}, and had their own budgets and machines.")
        return Results(
            archive.spec.rules,
            without_rows(track),
            runs,
            said,
            marks={entry.label: entry.reference for entry in entries if entry.reference},
            unranked=frozenset(entry.label for entry in entries if entry.role != "ranked"),
        )
