"""A competition made small enough to try out."""

from app.formats.competitions.spec import CompetitionSpec
from app.formats.validation import validated


def turn_down(
    spec: CompetitionSpec,
    *,
    trials: int | None = None,
    seconds: int | None = None,
    cores: int | None = None,
    memory_mb: int | None = None,
    datasets: int | None = None,
) -> CompetitionSpec:
    """`spec` with each given value as a ceiling on every track. `datasets` keeps a track's first few."""
    document = spec.model_dump(mode="json")
    for track in document["tracks"]:
        for field, ceiling in ("trials", trials), ("cores", cores), ("memory_mb", memory_mb):
            if ceiling is not None:
                track[field] = min(track[field], ceiling)
        if seconds is not None:
            for step in track["budget"]:
                step["seconds"] = min(step["seconds"], seconds)
            if len({step["seconds"] for step in track["budget"]}) == 1:
                track["budget"] = track["budget"][-1:]
        track["seeds"] = track["seeds"] and track["seeds"][: track["trials"]]
        track["datasets"] = track["datasets"][:datasets]
    return validated(CompetitionSpec, document)
