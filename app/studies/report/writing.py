"""Writes a report's folder."""

import base64
import csv
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.bundled_files import TEMPLATES
from app.charts.rendering import files_of
from app.exports.text import pdflatex_text, spreadsheet_formula, spreadsheet_text
from app.faults import Refusal
from app.formats.results.collected import Results, without_rows
from app.formats.results.published import criteria_of
from app.judging.rule_sets import rule_set
from app.studies.display import typeset
from app.studies.report import latex
from app.studies.report.board import ranked
from app.studies.report.contents import contents
from app.studies.report.parts import Figure, Table
from app.studies.report.sources import joined, results_at, with_published

FOLDER, PAGE = "report", "index.html"
_WRITTEN = ".written"  # lists the files of the last report, so that the user's own are never deleted
# Names and keys are added to this width. At the width of an article's text, they then have 6 to 8 points.
_FOR_A_PAGE = {"width": 420, "autosize": {"type": "pad"}}


def write_report(
    sources: Sequence[Path],
    published: Sequence[Path] = (),
    rules: str | None = None,
    track: str | None = None,
    out: Path | None = None,
) -> Path:
    """Returns the path of its page."""
    results = joined([(path.resolve().name, results_at(path, track)) for path in sources])
    if not any(run.columns for run in results.runs):
        raise Refusal("No run has been made yet.")
    results = _under(results, rule_set(rules).name) if rules else results
    for path in published:
        results = with_published(results, path)
    first = sources[0].resolve()
    out = out or (first / FOLDER if first.is_dir() else first.with_name(f"{first.stem}-{FOLDER}"))
    with ranked(results) as (work, board):
        parts = list(contents(work, board, results))
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch), first.stem, parts, results)
        _replace(Path(scratch), out)
    return out / PAGE


def _under(results: Results, rules: str) -> Results:
    if rules == results.rules:
        return results
    track = without_rows(results.track, criteria=criteria_of(results.runs, rule_set(rules)))
    said = f"The runs are summarised and ranked here as under {rules}, without being scored again."
    return replace(results, rules=rules, track=track, protocols=[*results.protocols, said])


def _write(folder: Path, title: str, parts: Sequence[Table | Figure], results: Results) -> None:
    images, protocols = {}, list(results.protocols)
    for part in parts:
        _write_csv(folder / f"{part.name}.csv", part.records)
        source = latex.table(part) if isinstance(part, Table) else latex.figure(part)
        (folder / f"{part.name}.tex").write_text(source, "utf-8")
        if isinstance(part, Figure):
            spec = {key: value for key, value in part.spec.items() if key != "title"}  # it has a caption
            svg, pdf = files_of(spec | _FOR_A_PAGE)
            (folder / f"{part.name}.svg").write_bytes(svg)
            (folder / f"{part.name}.pdf").write_bytes(pdf)
            images[part.name] = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    warning = results.missing and f"{results.missing:,} of the runs have not been made, and count as failed."
    protocols += [warning] if warning else []
    (folder / "protocol.tex").write_text("\n\n".join(map(pdflatex_text, protocols)) + "\n", "utf-8")
    (folder / "report.tex").write_text(latex.document([part.name for part in parts]), "utf-8")
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("report/index.html").render(
        title=title,
        parts=parts,
        images=images,
        protocols=protocols,
        warning=warning,
        packages=results.packages,
        typeset=typeset,
    )
    (folder / PAGE).write_text(page, "utf-8", errors="replace")


def _write_csv(path: Path, records: Sequence[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]) if records else [])
        writer.writeheader()
        for record in records:
            texts = {key: spreadsheet_text(value) for key, value in record.items() if isinstance(value, str)}
            writer.writerow(
                record
                | texts
                | ({"formula": spreadsheet_formula(record["formula"])} if "formula" in record else {})
            )


def _replace(written: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    earlier = (out / _WRITTEN).read_text().split() if (out / _WRITTEN).is_file() else []
    if theirs := [
        path.name for path in written.iterdir() if (out / path.name).exists() and path.name not in earlier
    ]:
        raise Refusal(f"{out} has a {min(theirs)} that no report wrote. Move it, or give another --out.")
    for name in earlier:
        (out / Path(name).name).unlink(missing_ok=True)
    (out / _WRITTEN).write_text("\n".join(path.name for path in written.iterdir()))
    for path in written.iterdir():
        shutil.copyfile(path, out / path.name)
