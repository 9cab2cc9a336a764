"""A formula's size, and the one expression that it is scored by."""

import hashlib
import json
import math
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import sympy

from app.judging.child import Exhausted, allow_cpu_seconds, giving_up_after, in_child
from app.judging.formulas.mathml import to_mathml
from app.judging.formulas.numeric import has_finite_constants
from app.judging.formulas.program import Program
from app.judging.formulas.symbolic import (
    NOT_FINITE,
    count_nodes,
    is_plain_linear,
    round_floats,
    to_program,
    to_sympy,
)
from app.judging.outcomes import InvalidFormula
from app.judging.rules import RuleSet
from app.judging.score import SizeCache

SIMPLIFY_SECONDS = 10.0
PRINT_SECONDS = 2.0
MAX_TYPESET_NODES = 1_000


@dataclass(frozen=True)
class Expression:
    """What leaves the child of a SymPy tree."""

    nodes: int
    features: list[str]
    program: Program  # empty for a rounded expression, which is counted but never evaluated
    text: str | None = None
    mathml: str | None = None


@dataclass(frozen=True)
class Sized:
    written: Expression
    scored: Expression
    simplified: bool
    program: Program  # what gives the values: the scored expression, unless that is a rounded one


def simplicity(nodes: int) -> float:
    return round(-math.log(nodes, 5), 1) + 0.0


def size_of(program: Program, rules: RuleSet, sizes: SizeCache | None = None) -> Sized:
    try:
        first = in_child(lambda: _read(program, rules), _reading_seconds(program))
    except Exhausted:
        unevaluated = _unevaluated(program)
        return Sized(unevaluated, unevaluated, False, program)
    written = Expression(**first["written"])
    unsimplified = Expression(**first["rounded"]) if first["rounded"] else written
    if first["final"]:
        return Sized(written, unsimplified, True, unsimplified.program or program)

    key = hashlib.sha256(json.dumps([rules.name, sympy.__version__, written.program]).encode()).hexdigest()
    outcome = sizes.get(key) if sizes is not None else None
    if outcome is None:
        try:
            outcome = in_child(lambda: _simplify(program, rules), 2 * _reading_seconds(program))
        except Exhausted:
            outcome = {"simplified": False, "scored": None}
        if sizes is not None:
            outcome = sizes.put(key, outcome)
    scored = Expression(**outcome["scored"]) if outcome["scored"] else unsimplified
    return Sized(written, scored, outcome["simplified"], scored.program or program)


def as_written(program: Program, rules: RuleSet) -> Expression:
    """The tree before simplifying."""
    try:
        return Expression(**in_child(lambda: _read(program, rules), _reading_seconds(program))["written"])
    except Exhausted:
        return _unevaluated(program)


def _reading_seconds(program: Program) -> float:
    return 3 + len(program) / 4_000


def _read(program: Program, rules: RuleSet) -> dict[str, Any]:
    tree = to_sympy(program, rules.real_variables)
    written = _described(tree, _checked_program(tree))
    rounded = _described(round_floats(tree), []) if rules.size == "simplified_and_rounded" else None
    return {"written": written, "rounded": rounded, "final": is_plain_linear(tree)}


def _unevaluated(program: Program) -> Expression:
    """Building some trees takes SymPy exponential time. That costs an entry its simplifying, not its run."""

    def read() -> dict[str, Any]:
        with sympy.evaluate(False):
            tree = to_sympy(program, real=False)
        return asdict(Expression(count_nodes(tree), _features(tree), _checked_program(tree)))

    try:
        return Expression(**in_child(read, _reading_seconds(program)))
    except Exhausted:
        raise InvalidFormula("The formula takes too much time or memory to read.") from None


def _simplify(program: Program, rules: RuleSet) -> dict[str, Any]:
    tree = to_sympy(program, rules.real_variables)
    allow_cpu_seconds(SIMPLIFY_SECONDS)
    try:
        simpler = sympy.simplify(tree)
    except Exception:  # SymPy fails on some valid formulas, with errors of any type
        return {"simplified": False, "scored": None}
    allow_cpu_seconds(_reading_seconds(program))
    scored = None
    if rules.size == "simplified_and_rounded":
        scored = _described(round_floats(simpler), [])
    elif count_nodes(simpler) < count_nodes(tree):
        with suppress(InvalidFormula):  # a form that needs complex numbers cannot be the scored one
            scored = _described(simpler, _checked_program(simpler))
    return {"simplified": True, "scored": scored}


def _checked_program(tree: sympy.Expr) -> Program:
    program = to_program(tree)
    if not has_finite_constants(program):
        raise InvalidFormula(NOT_FINITE)
    return program


def _features(tree: sympy.Expr) -> list[str]:
    return sorted(symbol.name for symbol in tree.atoms(sympy.Symbol))


def _described(tree: sympy.Expr, program: Program) -> dict[str, Any]:
    expression = Expression(count_nodes(tree), _features(tree), program)
    short = expression.nodes <= MAX_TYPESET_NODES
    # Printing is for show, so it neither uses up the allowance nor fails the formula.
    left = allow_cpu_seconds(5 * PRINT_SECONDS)
    with giving_up_after(PRINT_SECONDS), suppress(Exception):
        expression = replace(
            expression, text=sympy.sstr(tree, order=None if short else "none", full_prec=False)
        )
        expression = replace(expression, mathml=to_mathml(tree) if short else None)
    allow_cpu_seconds(left + 1)
    return vars(expression)
