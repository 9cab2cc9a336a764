"""A tree as LaTeX that needs only amsmath. Numbers are shortened."""

from collections.abc import Sequence

from app.judging.formulas.printing import ATOM, POWER, PRODUCT, Piece, Printer
from app.judging.formulas.tree import Tree
from app.judging.formulas.typesetting import DIGITS, GREEK, SUBSCRIPTED, shortened

_OPERATORS = {
    "neg": "-",
    "sub": " - ",
    "add": " + ",
    "lt": " < ",
    "le": r" \le ",
    "gt": " > ",
    "ge": r" \ge ",
}
_OPERATORS |= {"eq": " = ", "ne": r" \ne ", "and": r" \land ", "or": r" \lor "}
_CONSTANTS = {"(pi)": r"\pi ", "(e)": r"\mathrm{e}", "(inf)": r"\infty ", "(nan)": r"\mathrm{NaN}"}
_CONSTANTS |= {"(true)": r"\mathrm{true}", "(false)": r"\mathrm{false}"}
_FENCES = {"abs": ("|", "|"), "floor": (r"\lfloor ", r"\rfloor "), "ceil": (r"\lceil ", r"\rceil ")}


def latex_terms(tree: Tree, digits: int = DIGITS) -> list[str]:
    """Joined they are the formula, and a line may break between them."""
    printer = _LaTeX(digits)
    if tree.head == "add":
        return printer.terms(tree, [printer.piece(term) for term in tree.args])
    return [printer.within(printer.piece(tree))]


def _word(name: str) -> str:
    if (name := GREEK.get(name, name)) in GREEK.values():
        return f"\\{name} "
    letters = "".join(
        r"\_" if each == "_" else each if each.isascii() else f"u{ord(each):04x}" for each in name
    )
    return letters if len(letters) == 1 else rf"\mathit{{{letters}}}"


class _LaTeX(Printer):
    def __init__(self, digits: int) -> None:
        self._digits = digits

    def number(self, value: float) -> Piece:
        if not isinstance(value, float) and value < 10**12:
            return Piece(str(value), ATOM)
        digits, exponent = shortened(value, self._digits)
        return Piece(rf"{digits} \times 10^{{{exponent}}}", PRODUCT) if exponent else Piece(digits, ATOM)

    def name(self, name: str, is_feature: bool) -> str:
        if not is_feature:
            return _CONSTANTS[name]
        parts = SUBSCRIPTED.fullmatch(name)
        return f"{_word(parts[1])}_{{{parts[2]}}}" if parts else _word(name)

    def operator(self, name: str) -> str:
        return _OPERATORS[name]

    def brackets(self, body: str) -> str:
        return rf"\left({body}\right)"

    def fraction(self, above: Sequence[Piece], below: Sequence[Piece]) -> Piece:
        def product(pieces: Sequence[Piece]) -> str:
            return r" \cdot ".join(self.within(piece, PRODUCT) for piece in pieces)

        if not below:
            return Piece(product(above), PRODUCT)
        top, bottom = (self.within(side[0]) if len(side) == 1 else product(side) for side in (above, below))
        return Piece(rf"\frac{{{top}}}{{{bottom}}}", PRODUCT)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{self.within(base, ATOM)}^{{{self.within(exponent)}}}", POWER)

    def call(self, head: str, args: Sequence[Piece]) -> Piece:
        parts = [self.within(arg) for arg in args]
        if head in _FENCES:
            return Piece(rf"\left{_FENCES[head][0]}{parts[0]}\right{_FENCES[head][1]}", ATOM)
        if head in ("sqrt", "cbrt"):
            return Piece(rf"\sqrt{'[3]' * (head == 'cbrt')}{{{parts[0]}}}", POWER)
        if head == "(pair)":
            when = r"\text{otherwise}" if parts[1] == _CONSTANTS["(true)"] else rf"\text{{if }} {parts[1]}"
            return Piece(f"{parts[0]} & {when}", ATOM)
        if head == "piecewise":
            return Piece(r"{\begin{cases}" + r" \\ ".join(parts) + r"\end{cases}}", ATOM)
        if head in _OPERATORS:
            return Piece(self.brackets(self.operator(head).join(parts)), ATOM)
        name = "ln" if head == "log" else head.replace("_", r"\_")
        return Piece(rf"\operatorname{{{name}}}{self.brackets(', '.join(parts))}", ATOM)
