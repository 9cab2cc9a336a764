import json

import numpy as np
import pytest

from app.judging import criteria
from app.judging.answer import Answer
from app.judging.formulas.numeric import evaluate
from app.judging.formulas.parser import parse
from app.judging.formulas.program import FEATURE, features_in, number
from app.judging.outcomes import Task
from app.judging.problem import Problem, split
from app.judging.rule_sets import SRBENCH_2022, STANDARD
from app.judging.scoring import score_answer
from app.judging.solution import solution_test

XYZ = ["x", "y", "z"]


def solves(formula, true, box):
    return solution_test(parse(true, XYZ), XYZ, box).is_passed_by(parse(formula, XYZ))


@pytest.mark.parametrize(
    ("formula", "true", "box", "solved"),
    [
        ("2*x*y - 70", "2*x*y + 1", [-3, 3], True),
        ("-3*(2*x*y + 1)", "2*x*y + 1", [-3, 3], True),
        ("4*x*y + 30", "2*x*y + 1", [-3, 3], False),
        ("2*x*y + 1 + 0.02*x", "2*x*y + 1", [-3, 3], False),
        ("2*x*y + 1 + 0.0002*x", "2*x*y + 1", [-3, 3], True),
        ("0", "2*x*y + 1", [-3, 3], False),
        # Right on the near points only.
        ("2*x*y + 1 + max(x - 3, 0)", "2*x*y + 1", [-3, 3], False),
        ("x - x**3/6", "sin(x)", [-0.5, 0.5], False),
        ("x - x**3/6 + x**5/120", "sin(x)", [-0.5, 0.5], True),
        # No pole lies between the points to widen the tolerance, and no sign changes.
        ("x/(y*z**2) + 0.1*sin(3*x)", "x/(y*z**2)", [1, 5], False),
        ("sqrt(x)*sqrt(y)", "sqrt(x*y)", [1, 5], True),
        ("sqrt(x)*sqrt(y)", "sqrt(x*y)", [-5, 5], False),
        # The features count after simplifying, in both formulas.
        ("x", "x + 1e-9*y", [1, 5], False),
        ("x + y - y", "x + 1e-9*y", [1, 5], False),
        ("x", "x*y/y", [1, 5], True),
        # The true formula is undefined on many far points, or 0 on most near ones.
        ("3/sqrt(1 - x**2)", "1/sqrt(1 - x**2)", [0.1, 0.9], True),
        ("2*max(x - 2, 0)", "max(x - 2, 0)", [-3, 3], True),
        ("max(x - 2.1, 0)", "max(x - 2, 0)", [-3, 3], False),
    ],
)
def test_verdicts(formula, true, box, solved):
    assert solves(formula, true, box) is solved


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_every_scale_works_alike(scale):
    box = [scale, 5 * scale]
    assert solves("6.674e-11*x*y/z**2", "x*y/z**2", box)
    assert not solves("x*y/z**2*(1 + 0.01*x/y)", "x*y/z**2", box)


@pytest.mark.parametrize("rules", [STANDARD, SRBENCH_2022], ids=lambda rules: rules.name)
@pytest.mark.parametrize("count", [12, 3000])
def test_without_a_box_the_datasets_own_rows_are_the_near_points(rules, count):
    x = np.random.default_rng(0).uniform(1, 5, (count, 3))
    x[::2, :2] *= -1  # x and y share their sign, which a box around the rows would not know
    x[0, 2] = np.nan
    problem = Problem(XYZ, *split(x, x[:, 0], seed=0), task=Task.SOLUTION, true_formula="1e-11*x*y")
    scores = [
        score_answer(Answer(formula, test_predictions=problem.y_test), problem, rules).task_score
        for formula in ("1e-11*x*y", "abs(x*y)", "x*abs(y)", "min(x*y, 25)")
    ]
    assert scores == [1, 1, 0, 0]


def test_the_released_pair_of_functions_gives_the_same_verdicts():
    points, true = criteria.solution_points(parse("x*y", XYZ), XYZ, [1, 5])
    found = [evaluate(parse(text, XYZ), XYZ, points) for text in ("3*x*y", "min(x*y, 25)")]
    assert [criteria.is_solution(values, true) for values in found] == [True, False]


def srsd_rows(inputs, random):
    def column(draw, low, high, sign, **_):
        values = random.uniform(low, high, 1000)
        if draw == "log-uniform":
            values = np.exp(random.uniform(np.log(low), np.log(high), 1000))
        signs = random.choice({"positive": [1], "negative": [-1], "either": [-1, 1]}[sign], 1000)
        return signs * (np.round(values) if draw == "integer" else values)

    return np.column_stack([column(**spec) for spec in inputs])


def test_each_published_formula_solves_itself_and_not_with_a_variable_held_constant(shared):
    random = np.random.default_rng(0)
    problems = [
        p for name in ("feynman", "srsd") for p in json.loads((shared / f"data/{name}.json").read_text())
    ]
    assert len(problems) == 239
    for problem in problems:
        features = problem.get("features") or [spec["name"] for spec in problem["inputs"]]
        rows = [srsd_rows(problem["inputs"], random)] if "inputs" in problem else []
        truth = parse(problem["formula"], features)
        test = solution_test(truth, features, problem.get("box"), rows)
        assert test.is_passed_by(truth), problem["name"]
        for name in features_in(truth):
            held = number(test.points[0, features.index(name)])
            wrong = [held if step == (FEATURE, name) else step for step in truth]
            assert not test.is_passed_by(wrong), (problem["name"], name)
