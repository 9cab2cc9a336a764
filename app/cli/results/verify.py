"""srarena verify: whether a results archive is intact, and its standings follow from its runs."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from app.exports.recomputing import Recomputed
from app.exports.text import one_line
from app.exports.verifying import Verification, verify_archive
from app.formats.results.archive import open_archive
from app.judging.metrics import known

ArchivePath = Annotated[Path, typer.Argument(metavar="ARCHIVE", help="A results archive: its zip or folder.")]
_SHOWN = 50


def verify(
    path: ArchivePath, as_json: Annotated[bool, typer.Option("--json", help="Print JSON only.")] = False
) -> None:
    """Check an archive's checksums, and compute its standings again. Exits with 1 on any difference."""
    with open_archive(path) as archive:
        found = verify_archive(archive)
    if as_json:
        report = {"ok": not found.differences, "files": found.files, "notes": found.notes}
        tracks = [_track(slug, track) for slug, track in found.tracks.items()]
        print(json.dumps(report | {"tracks": tracks, "differences": list(map(asdict, found.differences))}))
    else:
        _print(found)
    if found.differences:
        raise typer.Exit(1)


def _track(slug: str, track: Recomputed) -> dict[str, Any]:
    rows = zip(track.entries, track.places.tolist(), map(known, track.scores), strict=True)
    entries = [
        {"entry": entry.label, "role": entry.role, "place": place, "score": score}
        for entry, place, score in rows
    ]
    runs = int(track.counts[..., 1].sum())
    return {"slug": slug, "runs": runs, "rules_versions": track.rules_versions, "entries": entries}


def _print(found: Verification) -> None:
    for slug, track in found.tracks.items():
        print(
            f"Track {slug}: ranked {len(track.entries):,} entries from {track.counts[..., 1].sum():,} runs."
        )
    for note in found.notes:
        print(note)
    if not found.differences:
        print(f"No difference: all {found.files:,} files are intact, and the standings follow from the runs.")
        return
    for difference in found.differences[:_SHOWN]:
        place = "" if difference.path in difference.message else f"{difference.path}: "
        print(one_line(place + difference.message))
    count = len(found.differences)
    print(f"Differences: {count:,}.{' --json lists them all.' if count > _SHOWN else ''}")
