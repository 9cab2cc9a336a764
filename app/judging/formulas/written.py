"""The tree of a formula as it is written: nothing is cancelled or dropped."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.judging.formulas.functions import FUNCTIONS
from app.judging.formulas.program import FEATURE, NUMBER, Program, interpret
from app.judging.formulas.tree import (
    HALF,
    MINUS_ONE,
    ONE,
    Tree,
    base_and_exponent,
    fold,
    is_whole,
    numeral,
    parts,
)

# The operators that continue a run of terms, factors or conditions.
_CHAINS = {"add": "add", "sub": "add", "mul": "mul", "div": "mul", "neg": "mul", "and": "and", "or": "or"}
_BY_CLASS = {entry.symbolic: name for name, entry in FUNCTIONS.items() if isinstance(entry.symbolic, str)}


def written_tree(program: Program) -> Tree:
    def leaf(kind: str, text: str) -> Tree | _Chain:
        if kind == FEATURE:
            return Tree(FEATURE, value=text)
        return numeral(int(text) if text.isdecimal() else float(text))

    return _closed(interpret(program, leaf, _apply))


def is_never_finite(tree: Tree) -> bool:
    """Whether a constant that is not finite is sure to reach the result, whatever the features are."""

    def visit(node: Tree, lost: list[bool]) -> bool:
        if node.head == "(pair)":
            return lost[0]
        if node.constant is not None:
            return not math.isfinite(node.constant)
        if node.head == "piecewise":
            return all(lost)
        if node.head in ("add", "mul"):
            return any(lost)
        if lost == [True]:
            with np.errstate(all="ignore"):
                return not np.isfinite(
                    FUNCTIONS[node.head].numeric(np.array([np.nan, np.inf, -np.inf]))
                ).any()
        return False

    return fold(tree, visit)


@dataclass
class _Chain:
    """A sum or product that is still growing. Making a tree at each step would take quadratic time."""

    head: str
    parts: list[Tree]


def _apply(name: str, arguments: Sequence[Tree | _Chain]) -> Tree | _Chain:
    if name not in _CHAINS:
        return _call(name, [_closed(argument) for argument in arguments])
    first, rest = arguments[0], [_closed(argument) for argument in arguments[1:]]
    if not (isinstance(first, _Chain) and first.head == _CHAINS[name]):
        first = _Chain(_CHAINS[name], [_closed(first)])
    if name == "neg":
        rest = [MINUS_ONE]
    elif name == "sub":
        rest = [_product([MINUS_ONE, *rest])]
    elif name == "div":
        rest = [_power(rest[0], MINUS_ONE)]
    first.parts += rest
    return first


def _closed(value: Tree | _Chain) -> Tree:
    if isinstance(value, Tree):
        return value
    if value.head == "mul":
        return _product(value.parts)
    found = [part for tree in value.parts for part in parts(value.head, tree)]
    if value.head == "add":
        found = _gathered(found, lambda term, times: _product([times, term]))
    return _joined(value.head, found)


def _gathered(trees: list[Tree], repeated: Callable[[Tree, Tree], Tree]) -> list[Tree]:
    """As in SymPy's trees, `x + x` is `2*x`, and `x*x` is `x**2`."""
    return [tree if times == 1 else repeated(tree, numeral(times)) for tree, times in Counter(trees).items()]


def _joined(head: str, args: list[Tree]) -> Tree:
    return args[0] if len(args) == 1 else Tree(head, args)


def _product(trees: list[Tree]) -> Tree:
    """A minus sign joins the first number, and the 1 of `1/x` is no node."""
    factors = [factor for tree in trees for factor in parts("mul", tree)]
    negative = factors.count(MINUS_ONE) % 2
    factors = _gathered([factor for factor in factors if factor not in (ONE, MINUS_ONE)], _power)
    if negative:
        at = next((at for at, factor in enumerate(factors) if factor.head == NUMBER), None)
        factors.insert(0, MINUS_ONE if at is None else _negative(factors.pop(at)))
    return _joined("mul", factors or [ONE])


def _negative(number: Tree) -> Tree:
    return numeral(-number.value or -0.0)  # the sign of a zero decides that of 1/0


def _power(base: Tree, exponent: Tree) -> Tree:
    """A whole exponent goes to each factor, as in SymPy's trees."""
    if base.head == "(e)":
        return Tree("exp", [exponent])
    if not is_whole(exponent):
        return Tree("pow", [base, exponent])
    if base.head == "mul":
        return _product([_power(factor, exponent) for factor in base.args])
    if base.head == NUMBER and base.value and exponent == MINUS_ONE:
        return numeral(1 / base.value)
    inner, power = base_and_exponent(base)
    if is_whole(power) or (power.head == NUMBER and exponent == MINUS_ONE):
        base, exponent = inner, numeral(power.value * exponent.value)
    return base if exponent == ONE else Tree("pow", [base, exponent])


def _call(name: str, args: list[Tree]) -> Tree:
    function = FUNCTIONS[name]
    if name == "pow":
        return _power(*args)
    if name == "log" and len(args) == 2:
        return _product([Tree("log", args[:1]), _power(Tree("log", args[1:]), MINUS_ONE)])
    if name == "heaviside":
        return Tree(name, [*args, HALF][:2])
    if isinstance(function.symbolic, str) or name in ("cbrt", "(pair)", "(pi)", "(e)"):
        return Tree(name, args)
    if not args:
        value = float(function.numeric())
        return numeral(int(value) if value.is_integer() else value)
    return function.symbolic(_Definitions(), *map(_Operand, args)).tree


def _operator(name: str, reflected: bool = False) -> Callable[..., "_Operand"]:
    return lambda *operands: _Operand.of(name, *(reversed(operands) if reflected else operands))


@dataclass
class _Operand:
    """With `_Definitions`, builds a function such as `aq` from its SymPy definition in FUNCTIONS."""

    tree: Tree

    @staticmethod
    def of(name: str, *operands: Any) -> "_Operand":
        def tree_of(operand: Any) -> Tree:
            if isinstance(operand, tuple):
                return _Operand.of("(pair)", *operand).tree
            return operand.tree if isinstance(operand, _Operand) else numeral(operand)

        return _Operand(_closed(_apply(name, [tree_of(operand) for operand in operands])))

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", reflected=True)
    __sub__, __mul__, __neg__ = _operator("sub"), _operator("mul"), _operator("neg")


class _Definitions:
    """Stands in for the `sympy` module."""

    pi, true = _Operand(Tree("(pi)")), _Operand(ONE)

    def sqrt(self, x: _Operand) -> _Operand:
        return x ** _Operand(HALF)

    def __getattr__(self, name: str) -> Callable[..., _Operand]:
        return _operator(_BY_CLASS[name])
