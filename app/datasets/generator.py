"""Draws a dataset from its description."""

import math

import numpy as np

from app.datasets.generator_spec import GeneratorSpec, Inputs
from app.faults import Refusal
from app.judging.formulas.numeric import evaluate
from app.judging.formulas.program import Program, features_in
from app.judging.metrics import rms
from app.judging.problem import Floats, Problem
from app.judging.truth import read_organizers, refuse_irrelevant

MAX_WORK = 1_000_000_000  # steps of the formulas times rows


def generate(spec: GeneratorSpec, seed: int) -> Problem:
    """A problem with its true formula, box and irrelevant features. The task is the dataset's to set."""
    drawn, features = spec.input_names, spec.feature_names
    truth = read_organizers(spec.formula, drawn, "formula")
    stand_ins = [read_organizers(text, drawn, "stand_ins") for text in spec.stand_ins]
    if sum(map(len, [truth, *stand_ins])) * (spec.train_rows + spec.test_rows) > MAX_WORK:
        raise Refusal("These formulas are too long for so many rows.", field="formula")
    irrelevant = spec.irrelevant
    if irrelevant is None:
        used = features_in(truth)
        irrelevant = features[len(drawn) :] or [name for name in drawn if name not in used]
    refuse_irrelevant(truth, irrelevant)

    random = np.random.default_rng(seed)
    x = np.vstack([_inputs(spec.train, drawn, random), _inputs(spec.test_inputs, drawn, random)])
    y = _noisy(_values(truth, drawn, x, "formula"), spec.noise, random)
    further = [
        _noisy(_values(term, drawn, x, "stand_ins"), spec.stand_in_noise, random) for term in stand_ins
    ]
    x = np.column_stack([x, *further])

    rows = spec.train_rows
    box = [spec.train.range_of(name) for name in drawn]
    box += [(float(column[:rows].min()), float(column[:rows].max())) for column in further]
    return Problem(
        features,
        x[:rows],
        y[:rows],
        x[rows:],
        y[rows:],
        true_formula=spec.formula,
        box=box,
        irrelevant=tuple(irrelevant),
    )


def _inputs(inputs: Inputs, features: list[str], random: np.random.Generator) -> Floats:
    low, high = np.array([inputs.range_of(name) for name in features]).T
    if inputs.step is None:
        return random.uniform(low, high, (inputs.row_count(features), len(features)))
    counts = np.array([inputs.grid_points(name) for name in features])
    strides = counts.prod() // np.cumprod(counts)
    steps = np.arange(counts.prod())[:, None] // strides % counts
    # So that the grid holds 0 and 0.3, not 1e-16 and 0.30000000000000004.
    return np.round(low + steps * inputs.step, min(9 - math.floor(math.log10(inputs.step)), 300))


def _values(program: Program, features: list[str], x: Floats, field: str) -> Floats:
    values = evaluate(program, features, x)
    if len(undefined := np.flatnonzero(~np.isfinite(values))):
        used = features_in(program)
        point = [
            f"{name} = {value:.6g}"
            for name, value in zip(features, x[undefined[0]], strict=True)
            if name in used
        ]
        where = f" at {', '.join(point[:10])}" if point else ""
        raise Refusal(
            f"{field}: the value is not finite{where}. Change the formula or the ranges.", field=field
        )
    return values


def _noisy(clean: Floats, ratio: float, random: np.random.Generator) -> Floats:
    deviation = rms(clean - clean.mean()) * math.sqrt(ratio / (1 - ratio))
    return clean + random.normal(0, deviation, len(clean))
