"""srarena score"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from app.faults import Refusal
from app.judging.formula_cases import SizesInMemory, score_case
from app.judging.rules import RuleSet, rule_set
from app.judging.score import SizeCache
from app.judging.scoring import warm_up


def score(
    formulas: Annotated[
        Path,
        typer.Argument(
            help="JSON lines: id, formula, features; optionally true_formula with box, irrelevant, rows."
        ),
    ],
    rules: Annotated[str, typer.Option(help="standard or srbench-2022.")] = "standard",
) -> None:
    """Score formulas by themselves: one JSON line out for each line in."""
    chosen, sizes = rule_set(rules), SizesInMemory()
    with formulas.open(encoding="utf-8-sig", errors="replace") as lines:
        warm_up()
        for number, line in enumerate(lines, start=1):
            if line.strip():
                print(json.dumps(_result(line, number, chosen, sizes)), flush=True)


def _result(line: str, number: int, rules: RuleSet, sizes: SizeCache) -> dict[str, Any]:
    try:
        case = json.loads(line, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        return {"id": None, "error": f"Line {number} is not JSON: {getattr(error, 'msg', error)}."}
    if not isinstance(case, dict):
        return {"id": None, "error": f"Line {number} is not an object with id, formula and features."}
    try:
        return {"id": case.get("id"), **score_case(case, rules, sizes)}
    except Refusal as refusal:
        return {"id": case.get("id"), "error": str(refusal)}
