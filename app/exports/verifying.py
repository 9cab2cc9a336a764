"""Whether an archive's files are intact, and its standings follow from its runs."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from app.exports.older_standings import joins_outsiders, with_outsiders_joined
from app.exports.recomputing import Recomputed, recompute
from app.exports.rules_versions import other_rules_notes
from app.exports.text import spreadsheet_text
from app.faults import Refusal
from app.formats.competitions.spec import TrackSpec
from app.formats.results.archive import CHECKSUMS, MAX_INDEX_MB, Archive, results_folder, standings_path
from app.judging.metrics import known
from app.judging.ranking.by_criterion import criterion_standings
from app.judging.rule_sets import rule_set

Sort = Literal["checksum", "run", "standings"]


@dataclass(frozen=True)
class Difference:
    kind: Sort
    path: str
    message: str


@dataclass
class Verification:
    files: int = 0
    tracks: dict[str, Recomputed] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # worth knowing, and no fault of the archive

    def note(self, kind: Sort, path: str, message: str) -> None:
        self.differences.append(Difference(kind, path, message))


class _StatedCell(BaseModel):
    score: float | None
    values: dict[str, float | None]
    ranks: dict[str, float | None]
    runs_finished: int
    runs: int


class _StatedEntry(BaseModel):
    submission_id: int
    name: str
    unranked: str | None
    place: int
    score: float | None
    criterion_places: dict[str, int | None] | None = None
    qualified: bool | None
    datasets: list[_StatedCell]


class _Stated(BaseModel):
    entries: list[_StatedEntry]


def verify_archive(archive: Archive) -> Verification:
    found = Verification(files=len(archive.paths))
    _check_sums(archive, found)
    try:
        tracks = archive.tracks
    except Refusal as refusal:
        found.note("standings", "", f"The standings cannot be computed. {refusal}")
        return found
    folders = {results_folder(slug, key) for slug, (_, held) in tracks.items() for key in held.entries}
    for folder in sorted(archive.results.keys() - folders):
        found.note("run", folder, "These runs belong to no entry of the standings.")
    for slug, (track, _) in tracks.items():
        try:
            _check_track(archive, track, found)
        except Refusal as refusal:
            found.note("standings", standings_path(slug, "json"), str(refusal))
    return found


def _check_sums(archive: Archive, found: Verification) -> None:
    try:
        listed = archive.checksums
    except Refusal as refusal:
        return found.note("checksum", CHECKSUMS, str(refusal))
    for path in sorted((listed.keys() | archive.paths.keys()) - {CHECKSUMS}):
        try:
            if path not in listed:
                found.note("checksum", path, f"It is not listed in {CHECKSUMS}.")
            elif archive.sha256(path) != listed[path]:
                found.note("checksum", path, "It does not match its checksum.")
        except Refusal as refusal:
            found.note("checksum", path, str(refusal))
    return None


def _check_track(archive: Archive, track: TrackSpec, found: Verification) -> None:
    rules = rule_set(archive.spec.rules)
    own = recompute(archive, track, rules, lambda path, message: found.note("run", path, message))
    if joins_outsiders(archive, track, own):
        own = with_outsiders_joined(track, rules, own)
        found.notes.append(
            f"Track {track.slug}: this archive ranks each late or guest entry as if it alone had joined, "
            "so its score is on a larger scale. `srarena rank` puts it on the scale of the ranked entries."
        )
    found.tracks[track.slug] = own
    found.notes += other_rules_notes(track.slug, own.rules_versions, rules)
    path = standings_path(track.slug, "json")
    for message in _against_json(track, own, archive.parsed(path, _Stated).entries):
        found.note("standings", path, message)
    path = standings_path(track.slug, "csv")
    for message in _against_csv(own, archive.read(path, MAX_INDEX_MB)):
        found.note("standings", path, message)


def _against_json(track: TrackSpec, own: Recomputed, stated: list[_StatedEntry]) -> Iterator[str]:
    if sorted(entry.submission_id for entry in stated) != sorted(entry.id for entry in own.entries):
        yield "It does not list the entries that have runs."
    by_id = {entry.submission_id: entry for entry in stated}
    tasks, ranked = [each.task for each in track.datasets], [entry.role == "ranked" for entry in own.entries]
    overall = criterion_standings(own.values, tasks, own.columns, ranked)
    for row, entry in enumerate(own.entries):
        if (said := by_id.get(entry.id)) is None:
            continue
        pairs: list[tuple[str, object, object]] = [
            ("the name", said.name, entry.name),
            ("the standing", said.unranked or "ranked", entry.role),
            ("the place", said.place, int(own.places[row])),
            ("the score", said.score, known(own.scores[row])),
            ("qualified", said.qualified, bool(own.scores[row] > 0) if track.kind != "ranked" else None),
            ("the number of datasets", len(said.datasets), len(track.datasets)),
        ]
        places = {
            key: None if known(value) is None else int(place)
            for key, value, place in zip(own.columns, overall.values[row], overall.places[row], strict=True)
        }
        pairs += [
            (f"the place on {key}", place, places.get(key))
            for key, place in (said.criterion_places or {}).items()
        ]
        for column, (dataset, cell) in enumerate(zip(track.datasets, said.datasets, strict=False)):
            on, (finished, runs) = f"on {dataset.name}", own.counts[row, column].tolist()
            pairs += [(f"runs {on}", cell.runs, runs), (f"runs finished {on}", cell.runs_finished, finished)]
            pairs += [(f"the score {on}", cell.score, known(own.dataset_scores[row, column]))]
            for word, given, computed in (("", cell.values, own.values), (" rank", cell.ranks, own.ranks)):
                due = dict(zip(own.columns, map(known, computed[row, column]), strict=True))
                pairs += [(f"{key}{word} {on}", value, due.get(key)) for key, value in given.items()]
        for what, told, value in pairs:
            if not _same(told, value):
                yield f"{entry.label}: {what} is given as {_shown(told)}; the runs give {_shown(value)}."


def _against_csv(own: Recomputed, content: bytes) -> Iterator[str]:
    try:
        rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
        stated = {
            int(row["submission_id"]): (row["entry"], int(row["place"]), known(float(row["score"] or "nan")))
            for row in rows
        }
    except (csv.Error, KeyError, TypeError, ValueError):
        yield "It is not the table of standings that the portal writes."
        return
    if len(rows) != len(own.entries):
        yield "It does not list the entries that have runs."
    for entry, place, score in zip(own.entries, own.places.tolist(), map(known, own.scores), strict=True):
        due = spreadsheet_text(entry.name), place, score
        if not all(map(_same, stated.get(entry.id, (None,)), due)):
            yield f"{entry.label}: its row differs. The runs give place {place} with {_shown(score)}."


def _same(stated: object, computed: object) -> bool:
    if isinstance(stated, float) and isinstance(computed, float):
        return math.isclose(stated, computed, rel_tol=1e-12, abs_tol=2e-9)  # the standings have 9 decimals
    return stated == computed


def _shown(value: object) -> str:
    return "none" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
