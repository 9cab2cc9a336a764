"""A tree as text that the parser reads back, with every digit of its numbers."""

import math
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from app.judging.formulas.functions import FUNCTIONS, Kind
from app.judging.formulas.program import FEATURE, NUMBER
from app.judging.formulas.tree import HALF, Tree, fold

# Each level copies the text below it.
MAX_DEPTH = 1_000
# How tightly a text holds together.
CONDITION, SUM, PRODUCT, POWER, ATOM = range(5)
SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "and": "&", "or": "|"}
CONSTANTS = {"(pi)": "pi", "(e)": "E"}


class _Text(NamedTuple):
    text: str
    binding: int
    inverse: "_Text | None" = None  # for a negative power, what stands below the fraction bar

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def text_of(tree: Tree, features: Collection[str]) -> str | None:
    """None for a tree that is too deep."""

    def visit(node: Tree, args: list[_Text]) -> _Text:
        if node.head in CONSTANTS:
            return _Text(_constant(CONSTANTS[node.head], features), ATOM)
        if node.head == NUMBER and not math.isfinite(node.value):
            name = _constant("nan" if math.isnan(node.value) else "oo", features)
            return _Text(f"-{name}", PRODUCT) if node.value < 0 else _Text(name, ATOM)
        return _printed(node, args)

    if tree.depth > MAX_DEPTH:
        return None
    text = fold(tree, visit).text
    # A condition is a number only inside arithmetic.
    return f"1*({text})" if tree.args and FUNCTIONS[tree.head].gives == Kind.CONDITION else text


def _constant(name: str, features: Collection[str]) -> str:
    """Where a feature is called `pi` or `E`, the bare name means that feature."""
    return f"sympy.{name}" if name in features else name


def _printed(node: Tree, args: list[_Text]) -> _Text:
    if node.head == FEATURE:
        return _Text(node.value, ATOM)
    if node.head == NUMBER:
        return _number(node.value)
    if node.head == "add":
        return _sum(node, args)
    if node.head == "mul":
        return _product(node, args)
    if node.head == "pow":
        return _power(args[0], node.args[1], args[1])
    function = FUNCTIONS[node.head]
    for at, arg in enumerate(node.args):
        if function.kind_at(at) == Kind.CONDITION and arg.head == NUMBER:
            args[at] = _Text(f"{bool(arg.value)}", ATOM)
    if node.head in SIGNS:
        return _Text(f" {SIGNS[node.head]} ".join(arg.within(SUM) for arg in args), CONDITION)
    name = {"(pair)": "", "cbrt": "cbrt", "eq": "Eq", "ne": "Ne"}.get(node.head, function.symbolic)
    return _Text(f"{name}({', '.join(arg.text for arg in args)})", ATOM)


def _number(value: Fraction | float) -> _Text:
    text = str(value)
    return _Text(text, PRODUCT if text.startswith("-") or "/" in text else ATOM)


def _sum(node: Tree, args: list[_Text]) -> _Text:
    def order(pair: tuple[Tree, _Text]) -> tuple[bool, str]:
        return pair[0].constant is not None, pair[1].text.lstrip("-0123456789.*")

    first, *rest = [text.within(PRODUCT) for _, text in sorted(zip(node.args, args, strict=True), key=order)]
    return _Text(first + "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in rest), SUM)


def _product(node: Tree, args: list[_Text]) -> _Text:
    def order(pair: tuple[Tree, _Text]) -> tuple[bool, bool, str]:
        return pair[0].constant is None, pair[0].head != FEATURE, pair[1].text

    sign, above, below = "", [], []
    for factor, text in sorted(zip(node.args, args, strict=True), key=order):
        if factor.head == NUMBER and math.isfinite(factor.value):
            sign = "-" if (sign == "-") != text.text.startswith("-") else ""
            numerator, _, denominator = text.text.removeprefix("-").partition("/")
            above += [numerator] if numerator != "1" else []
            below += [denominator] if denominator else []
        elif text.inverse:
            below.append(text.inverse.within(POWER))
        else:
            above.append(text.within(POWER))
    divisor = f"({'*'.join(below)})" if len(below) > 1 else "".join(below)
    return _Text(f"{sign}{'*'.join(above) or '1'}{'/' if below else ''}{divisor}", PRODUCT)


def _power(base: _Text, exponent: Tree, printed: _Text) -> _Text:
    if exponent.head != NUMBER or not math.isfinite(exponent.value):
        return _Text(f"{base.within(ATOM)}**{printed.within(ATOM)}", POWER)
    size = abs(exponent.value)
    if size == 1:
        positive = base
    elif size == HALF.value:
        positive = _Text(f"sqrt({base.text})", ATOM)
    else:
        positive = _Text(f"{base.within(ATOM)}**{_number(size).within(ATOM)}", POWER)
    return positive if exponent.value >= 0 else _Text(f"1/{positive.within(POWER)}", PRODUCT, positive)
