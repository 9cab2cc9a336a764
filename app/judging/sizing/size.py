"""A formula's size, and the one expression that is counted for it."""

from collections.abc import Collection

from app.judging.formulas.program import Program
from app.judging.formulas.text import text_of
from app.judging.formulas.tree import Tree, features_of
from app.judging.formulas.written import written_tree
from app.judging.rule_sets import RuleSet
from app.judging.score import SizeCache
from app.judging.sizing import size_2022
from app.judging.sizing.expression import Expression, Sized
from app.judging.sizing.sample import Sample, on_seeded_points
from app.judging.sizing.smallest import smallest_expression
from app.judging.sizing.typesetting import typeset_trees


def size_of(
    program: Program,
    rules: RuleSet,
    sizes: SizeCache | None = None,
    *,
    sample: Sample | None = None,
    simplify: bool = True,
    typeset: bool = True,
) -> Sized:
    """`sample` holds the program's values on the rows that it is scored on, where there are any."""
    sample = sample or on_seeded_points(program)
    smallest = smallest_expression(program, sample)
    if rules.size == "simplified_and_rounded" and (
        counted := size_2022.count(program, rules, sizes, simplify)
    ):
        return Sized(*counted, smallest.program)
    # These also stand in where SymPy cannot build the tree that the 2022 rules count.
    simplify = simplify and rules.size == "smaller"
    tree, smaller = (smallest.tree, smallest.program) if simplify else (smallest.written, program)
    markup = typeset_trees([smallest.written, tree]) if typeset else [None, None]
    return Sized(
        _described(smallest.written, program, sample.features, markup[0]),
        _described(tree, smaller, sample.features, markup[1]),
        simplify and smallest.simplified,
        smallest.program,
    )


def as_written(program: Program, rules: RuleSet) -> Expression:
    """The tree before simplifying."""
    if rules.size == "simplified_and_rounded" and (counted := size_2022.count(program, rules, None, False)):
        return counted[0]
    tree = written_tree(program)
    return _described(tree, program, features_of(tree), *typeset_trees([tree]))


def _described(tree: Tree, program: Program, features: Collection[str], mathml: str | None) -> Expression:
    return Expression(tree.size, features_of(tree), program, text_of(tree, features), mathml)
