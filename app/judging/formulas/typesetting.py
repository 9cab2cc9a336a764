"""A tree as MathML Core, which browsers draw by themselves. Numbers are shortened."""

import html
import re
from collections.abc import Sequence

from app.judging.formulas.printing import ATOM, POWER, PRODUCT, Piece, Printer
from app.judging.formulas.program import Program
from app.judging.formulas.tree import Tree
from app.judging.formulas.written import written_tree

MAX_TYPESET_NODES = 1_000
DIGITS = 4
SUBSCRIPTED = re.compile(r"([^\W\d_])_?([0-9]+)")
OPERATORS = {"neg": "−", "sub": "−", "add": "+", "lt": "<", "le": "≤", "gt": ">", "ge": "≥", "eq": "="}
OPERATORS |= {"ne": "≠", "and": "∧", "or": "∨"}  # noqa: RUF001
CONSTANTS = {"(pi)": "π", "(e)": "e", "(inf)": "∞", "(nan)": "NaN", "(true)": "true", "(false)": "false"}
FENCES = {"abs": "||", "floor": "⌊⌋", "ceil": "⌈⌉"}
FUNCTION_NAMES = {"log": "ln", "gamma": "Γ", "heaviside": "Heaviside"}


def mathml_of(tree: Tree) -> str | None:
    """Safe in a page as it is; None where it is too long.

    A sum is one `<math>` for each term, since lines break only between them.
    """
    if tree.size > MAX_TYPESET_NODES:
        return None
    printer = _MathML()
    if tree.head == "add":
        parts = printer.terms(tree, [printer.piece(term) for term in tree.args])
    else:
        parts = [printer.within(printer.piece(tree))]
    return "<wbr>".join(f'<math displaystyle="true">{part}</math>' for part in parts)


def mathml_as_written(program: Program) -> str | None:
    """In the formula's own variables, with no scaling put in and nothing simplified."""
    return mathml_of(written_tree(program))


def _token(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{html.escape(text)}</{tag}>"


def _group(tag: str, *children: str) -> str:
    return f"<{tag}>{''.join(children)}</{tag}>"


def _fenced(body: str, fences: str) -> str:
    return _group("mrow", _token("mo", fences[0]), _group("mrow", body), _token("mo", fences[1]))


class _MathML(Printer):
    def number(self, value: float) -> Piece:
        if not isinstance(value, float) and value < 10**12:
            return Piece(_token("mn", str(value)), ATOM)
        digits, _, exponent = f"{float(value):.{DIGITS}g}".partition("e")
        if not exponent:
            return Piece(_token("mn", digits), ATOM)
        power = _group("msup", _token("mn", "10"), _token("mn", str(int(exponent)).replace("-", "−")))
        return Piece(_group("mrow", _token("mn", digits), _token("mo", "×"), power), POWER)

    def name(self, name: str, is_feature: bool) -> str:
        if not is_feature:
            return _token("mi", CONSTANTS[name], ' mathvariant="normal"')
        if parts := SUBSCRIPTED.fullmatch(name):
            return _group("msub", _token("mi", parts[1]), _token("mn", parts[2]))
        return _token("mi", name)

    def operator(self, name: str) -> str:
        return _token("mo", OPERATORS[name], ' form="prefix"' if name == "neg" else ' form="infix"')

    def brackets(self, body: str) -> str:
        return _fenced(body, "()")

    def fraction(self, above: Sequence[Piece], below: Sequence[Piece]) -> Piece:
        def side(pieces: Sequence[Piece]) -> str:
            if len(pieces) == 1:
                return self._row(pieces[0])
            return _group("mrow", _token("mo", "·").join(self.within(piece, PRODUCT) for piece in pieces))

        if not below:
            return Piece(side(above) if len(above) > 1 else self.within(above[0], PRODUCT), PRODUCT)
        return Piece(_group("mfrac", side(above), side(below)), PRODUCT)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        below = self.within(base, ATOM)
        if below.startswith("<msub>"):  # a feature such as x1: the exponent stands above its subscript
            return Piece(
                _group("msubsup", below[len("<msub>") : -len("</msub>")], self._row(exponent)), POWER
            )
        return Piece(_group("msup", _group("mrow", below), self._row(exponent)), POWER)

    def call(self, head: str, args: Sequence[Piece]) -> Piece:
        rows = [self._row(arg) for arg in args]
        if head in FENCES:
            return Piece(_fenced(rows[0], FENCES[head]), ATOM)
        if head in ("sqrt", "cbrt"):
            root = _group("msqrt", *rows) if head == "sqrt" else _group("mroot", *rows, _token("mn", "3"))
            return Piece(root, POWER)
        if head == "(pair)":
            when = _token("mtext", "if\N{NO-BREAK SPACE}") + rows[1]
            when = _token("mtext", "otherwise") if args[1].body == self.name("(true)", False) else when
            return Piece(_group("mtr", _group("mtd", rows[0]), _group("mtd", when)), ATOM)
        if head == "piecewise":
            return Piece(_fenced(_group("mtable", *(arg.body for arg in args)), "{}"), ATOM)
        if head in OPERATORS:
            return Piece(self.brackets(self.operator(head).join(rows)), ATOM)
        name = _token("mi", FUNCTION_NAMES.get(head, head), ' mathvariant="normal"')
        return Piece(_group("mrow", name, self.brackets(_token("mo", ",").join(rows))), ATOM)

    def _row(self, piece: Piece) -> str:
        return _group("mrow", self.within(piece))
