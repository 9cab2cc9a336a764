"""MathML for a formula's trees. It is for show: where it fails or takes long, a page shows the text."""

from collections.abc import Sequence
from contextlib import suppress

from app.judging.formulas.mathml import to_mathml
from app.judging.formulas.symbolic import unevaluated
from app.judging.formulas.tree import Tree
from app.judging.sizing.child import Exhausted, giving_up_after, in_child

PRINT_SECONDS = 2.0
MAX_TYPESET_NODES = 1_000


def typeset_trees(trees: Sequence[Tree]) -> list[str | None]:
    short = [tree for tree in dict.fromkeys(trees) if tree.size <= MAX_TYPESET_NODES]
    markup: list[str | None] = []
    if short:
        with suppress(Exhausted):
            markup = in_child(lambda: [_typeset(tree) for tree in short], 2 * PRINT_SECONDS * len(short))
    found = dict(zip(short, markup, strict=False))
    return [found.get(tree) for tree in trees]


def _typeset(tree: Tree) -> str | None:
    with giving_up_after(PRINT_SECONDS), suppress(Exception):
        return to_mathml(unevaluated(tree))
    return None
