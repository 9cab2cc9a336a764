"""A formula scored by itself, without a dataset: one line of `srarena score`."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from app.faults import Refusal
from app.judging import criteria
from app.judging.child import Exhausted, in_child
from app.judging.formulas.numeric import evaluate_rewritten
from app.judging.formulas.parser import parse
from app.judging.names import identifiers
from app.judging.rules import RuleSet
from app.judging.score import SizeCache
from app.judging.scoring import EVALUATE_SECONDS, bounded_hessian
from app.judging.size import simplicity, size_of
from app.judging.truth import read_organizers


class FormulaCase(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    formula: str
    features: list[str]
    true_formula: str | None = None
    box: list[Any] | None = None
    irrelevant: list[str] | None = None
    rows: list[list[float | None]] | None = None


class SizesInMemory:
    def __init__(self) -> None:
        self.sizes: dict[str, dict[str, Any]] = {}

    def get(self, key: str) -> dict[str, Any] | None:
        return self.sizes.get(key)

    def put(self, key: str, value: dict[str, Any]) -> dict[str, Any]:
        return self.sizes.setdefault(key, value)


def score_case(data: dict[str, Any], rules: RuleSet, sizes: SizeCache | None = None) -> dict[str, Any]:
    """`nodes`, `simplicity` and `simplified`, and where they apply `solution`, `absence` and `hessian`."""
    try:
        case = FormulaCase.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    features, irrelevant = identifiers(case.features), identifiers(dict.fromkeys(case.irrelevant or ()))
    if unknown := [name for name in irrelevant if name not in features]:
        raise Refusal(f"irrelevant: {unknown[0]} is not one of the features.")
    if any(len(row) != len(features) for row in case.rows or ()):
        raise Refusal(f"rows: each row needs one value for each of the {len(features)} features.")
    if case.true_formula is not None and case.box is None:
        raise Refusal("A true_formula needs its box, such as [-5, 5].")
    program = parse(case.formula, features)
    sized = size_of(program, rules, sizes)

    def measure() -> dict[str, Any]:
        measured: dict[str, Any] = {}
        if case.true_formula is not None and case.box is not None:
            truth = read_organizers(case.true_formula, features, "true_formula")
            points, true = criteria.solution_points(truth, features, case.box)
            found = evaluate_rewritten(sized.program, program, features, points)
            measured["solution"] = criteria.is_solution(found, true)
        if case.rows is not None:
            measured["hessian"] = bounded_hessian(sized.written.program, features, np.array(case.rows, float))
        return measured

    nodes = sized.scored.nodes
    result = {"nodes": nodes, "simplicity": simplicity(nodes), "simplified": sized.simplified}
    if irrelevant:
        result["absence"] = criteria.absence(sized.scored.features, irrelevant)
    if case.true_formula is not None or case.rows is not None:
        try:
            result |= in_child(measure, EVALUATE_SECONDS)
        except Exhausted:
            raise Refusal("The formula takes too much time or memory to evaluate.") from None
    return result
